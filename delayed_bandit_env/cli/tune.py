"""The `tune` command."""

import argparse
import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from delayed_bandit_env.baselines import BASELINES
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.options import add_workers, suite_named, workers_for
from delayed_bandit_env.cli.output import saved, show_result
from delayed_bandit_env.files import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group(required=True)
    who.add_argument("--agent", help="such as my_module:MyAgent, or with slots: 'sbbd(ucb1(bonus={bonus}))'")
    who.add_argument("--baselines", action="store_true", help="tune every published algorithm, as for core-v2")
    parser.add_argument(
        "--range",
        action="append",
        default=[],
        metavar="NAME=RANGE",
        help="such as 'bonus=log(0.01, 2)'; also between(low, high), whole(low, high) or a [list]; may be repeated",
    )
    parser.add_argument(
        "--suite", help="tune on its tasks, with seeds that are not scored (default: the random family)"
    )
    parser.add_argument("--budget", type=int, help="how many settings to try (default: 12)")
    parser.add_argument("--tasks", type=int, help="how many of the random family (default: 90)")
    parser.add_argument("--runs", type=int, help="of each task (default: 4, or 20 on a suite)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, metavar="FILE", help="save the outcome as JSON")
    add_workers(parser)


def tune(args: Namespace) -> None:
    """Choose an agent's parameters, on runs that are never scored."""
    from delayed_bandit_env.tuning import tune

    given = {name: getattr(args, name) for name in ("budget", "tasks", "runs", "seed")}
    options = {name: own for name, own in given.items() if own is not None}
    suite, data = args.suite and suite_named(args.suite), dict[str, Any]()
    with workers_for(args) as workers:
        if args.baselines:
            if args.range:
                raise InputError("the baselines have their own ranges: leave out --range")
            for name, baseline in BASELINES.items():
                tuning = tune(baseline.template, baseline.ranges, suite, **options, **workers)
                print(f"{name}: {tuning.agent}", *tuning.notes, file=sys.stderr)
                data[name] = tuning.to_dict()
            text = "\n".join(f"{own['held_out']['mean']:.4f}  {own['agent']}" for own in data.values())
        else:
            tuning = tune(args.agent, _ranges(args.range), suite, **options, **workers)
            data, text = tuning.to_dict(), str(tuning)
    show_result(args, data, text)
    if args.out:
        write_atomically(args.out, json.dumps(data, indent=1) + "\n")
        saved(args.out)


def _ranges(texts: list[str]) -> dict[str, str]:
    ranges: dict[str, str] = {}
    for text in texts:
        name, equals, span = (part.strip() for part in text.partition("="))
        if not (equals and name.isidentifier()) or name in ranges:
            raise InputError(
                f"--range takes NAME=RANGE, once for each name, such as 'bonus=log(0.01, 2)', not {text!r}"
            )
        ranges[name] = span
    return ranges
