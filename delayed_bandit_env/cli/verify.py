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
    add_workers(parser)


def verify(args: Namespace) -> int:
    """Play a result file's agent again, and say whether the file matches."""
    from delayed_bandit_env.leaderboard import verify

    with workers_for(args) as workers:
        verdict = verify(
            args.file, args.agent, suite=args.suite and suite_named(args.suite), sample=args.sample, **workers
        )
    scope = f"a sample of {verdict.runs_checked:,} runs" if args.sample else f"all {verdict.runs_checked:,} runs"
    text = f"{args.file} matches on {scope}" if verdict.matches else f"{args.file} does NOT match:"
    show_result(args, {"matches": verdict.matches, **verdict._asdict()}, "\n  ".join([text, *verdict.differences]))
    return 0 if verdict.matches else 1
