"""The `verify` command."""

import argparse
from argparse import Namespace
from pathlib import Path

from delayed_bandit_env.cli.options import add_workers, suite_named, workers_for
from delayed_bandit_env.cli.output import show_result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--agent", help="needed for an agent that is not built in; this imports its code")
    parser.add_argument("--suite", help="my_module:MY_SUITE, for a suite with processes of its own")
    parser.add_argument("--sample", type=int, metavar="N", help="check only N random runs of each task")
    parser.add_argument("--no-fresh", action="store_true", help="only compare the file, and play no fresh runs")
    parser.add_argument("--seed", type=int, help="repeat the fresh runs of an earlier check (default: new ones)")
    add_workers(parser)


def verify(args: Namespace) -> int:
    """Check that a result file is true, and that its score holds up on fresh runs."""
    from delayed_bandit_env.leaderboard import verify

    options = {"suite": args.suite and suite_named(args.suite), "sample": args.sample, "seed": args.seed}
    with workers_for(args) as workers:
        verdict = verify(args.file, args.agent, fresh=not args.no_fresh, **options, **workers)
    scope = f"a sample of {verdict.runs_checked:,} runs" if args.sample else f"all {verdict.runs_checked:,} runs"
    lines = [f"{args.file} matches on {scope}" if verdict.matches or verdict.fresh else f"{args.file} does NOT match:"]
    if fresh := verdict.fresh:
        finding = "holds up" if verdict.matches else "does NOT hold up"
        lines.append(f"Its score {finding} on {fresh.runs:,} or more fresh runs a task (--seed {fresh.seed}):")
        lines += [f"  {kind:<18} {score:.4f}" for kind, score in fresh.scores.items()]
    data = {"matches": verdict.matches, **verdict._asdict(), "fresh": fresh and fresh._asdict()}
    show_result(args, data, "\n".join([*lines, *(f"  {difference}" for difference in verdict.differences)]))
    return 0 if verdict.matches else 1
