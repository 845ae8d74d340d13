"""The `compare` command."""

import argparse
from argparse import Namespace
from pathlib import Path

from delayed_bandit_env.cli.output import show_result
from delayed_bandit_env.evaluation import Result
from delayed_bandit_env.evaluation.regrets import REGRETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs=2, type=Path, metavar="FILE", help="from evaluate --save")
    parser.add_argument("--regret", default="pseudo_regret", choices=REGRETS, help="default: %(default)s")


def compare(args: Namespace) -> None:
    """Say which of two saved results is ahead, by a paired test."""
    one, other = map(Result.load, args.files)
    comparison = one.compare(other, args.regret)
    show_result(args, comparison.to_dict(), comparison)
