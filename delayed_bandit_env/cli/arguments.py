"""The commands' arguments."""

import argparse
from pathlib import Path

from delayed_bandit_env import __version__
from delayed_bandit_env.cli import commands, compare, leaderboard, listing, replay, submissions, train, tune, verify
from delayed_bandit_env.cli.options import add_agents, add_jobs, add_workers, setting, value
from delayed_bandit_env.cli.pictures import add_looks, add_width
from delayed_bandit_env.evaluation.regrets import CURVES


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="delayed-bandit", description="A benchmark for bandits with delayed feedback."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command, add_arguments in [
        ("list", listing.show, _list),
        ("evaluate", commands.evaluate, _evaluate),
        ("compare", compare.compare, compare.add_arguments),
        ("leaderboard", leaderboard.leaderboard, leaderboard.add_arguments),
        ("submissions", submissions.submissions, submissions.add_arguments),
        ("verify", verify.verify, verify.add_arguments),
        ("sweep", commands.sweep, _sweep),
        ("tune", tune.tune, tune.add_arguments),
        ("replay", replay.replay, replay.add_arguments),
        ("train", train.train, train.add_arguments),
        ("reproduce", commands.reproduce, _reproduce),
    ]:
        own = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        add_arguments(own)
        own.add_argument("--json", action="store_true", help="print JSON, for programs")
        own.add_argument("--debug", action="store_true", help="show the traceback of an error")
        own.set_defaults(command=command)
    return parser


def _experiment(parser: argparse.ArgumentParser) -> None:
    add_agents(parser, required=True)
    parser.add_argument("--env", default="DelayedBernoulli-v0", help="default: %(default)s")
    parser.add_argument("--means", type=value, help="such as 0.1,0.3,0.2")
    parser.add_argument("--delay", type=value, help="such as 75 or 'exponential(75)'")
    parser.add_argument("--horizon", type=value, help="steps in a run")
    parser.add_argument(
        "--set",
        type=setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other argument of the environment",
    )
    parser.add_argument("--runs", type=int, default=1000, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save a plot (.png, .svg or .pdf)")
    add_looks(parser)
    add_workers(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    _experiment(parser)
    parser.add_argument("--regret", default="pseudo_regret", choices=CURVES, help="to plot (default: %(default)s)")
    parser.add_argument("--no-quantiles", action="store_true", help="plot no dotted lines at 5%% and 95%% of runs")
    parser.add_argument(
        "--save", type=Path, metavar="PATH", help="a .npz file for one agent's result, or a folder for a file each"
    )


def _list(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("topic", nargs="?", choices=listing.TOPICS, help="default: all")


def _sweep(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--over",
        required=True,
        metavar="NAME",
        help="an argument of the environment, or a {NAME} in an agent or a delay",
    )
    parser.add_argument("--values", required=True, nargs="+", type=value)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="save the table")
    _experiment(parser)


def _reproduce(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("results/figures"), help="default: %(default)s")
    parser.add_argument("--only", choices=["thesis", "future-work", "queue-method"])
    parser.add_argument("--format", default="png", choices=["png", "pdf", "svg"], help="default: %(default)s")
    add_width(parser)
    add_jobs(parser)
