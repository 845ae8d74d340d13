"""The commands' arguments."""

import argparse
from pathlib import Path
from typing import Any

from delayed_bandit_env import __version__
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli import commands, listing
from delayed_bandit_env.text import parse


def value(text: str) -> Any:
    """A number, list or true/false where the text is one; otherwise the text, for its reader to parse."""

    def no_names(name: str) -> Any:
        raise InputError(name)

    for form in (text, f"[{text}]"):
        try:
            return parse(form, no_names)
        except InputError:
            continue
    return text


def setting(text: str) -> tuple[str, Any]:
    name, equals, given = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip().replace("-", "_"), value(given)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="delayed-bandit", description="A benchmark for bandits with delayed feedback."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command, add_arguments in [
        ("list", listing.show, _list),
        ("evaluate", commands.evaluate, _experiment),
        ("leaderboard", commands.leaderboard, _leaderboard),
        ("verify", commands.verify, _verify),
        ("sweep", commands.sweep, _sweep),
        ("replay", commands.replay, _replay),
        ("train", commands.train, _train),
        ("reproduce", commands.reproduce, _reproduce),
    ]:
        own = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__, allow_abbrev=False)
        add_arguments(own)
        own.add_argument("--json", action="store_true", help="print JSON, for programs")
        own.add_argument("--debug", action="store_true", help="show the traceback of an error")
        own.set_defaults(command=command)
    return parser


def _agents(parser: Any, **options: Any) -> None:
    about = "such as 'sbbd(klucb(c=0))', my_module:MyAgent or sb3:ppo:model.zip; may be repeated"
    parser.add_argument("--agent", action="append", default=[], help=about, **options)


def _jobs(parser: Any) -> None:
    parser.add_argument("--jobs", type=int, help="how many cores to use (default: all)")


def _workers(parser: Any) -> None:
    _jobs(parser)
    parser.add_argument("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def _experiment(parser: Any) -> None:
    _agents(parser, required=True)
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
    _workers(parser)


def _list(parser: Any) -> None:
    parser.add_argument("topic", nargs="?", choices=listing.TOPICS, help="default: all")


def _sweep(parser: Any) -> None:
    parser.add_argument(
        "--over",
        required=True,
        metavar="NAME",
        help="an argument of the environment, or a {NAME} in an agent or a delay",
    )
    parser.add_argument("--values", required=True, nargs="+", type=value)
    parser.add_argument("--csv", type=Path, metavar="FILE", help="save the table")
    _experiment(parser)


def _leaderboard(parser: Any) -> None:
    parser.add_argument("--suite", default="core-v1", help="core-v1 (default), thesis-v1 or my_module:MY_SUITE")
    _agents(parser)
    parser.add_argument("--results", nargs="+", type=Path, default=[], metavar="FILE", help="rank these too")
    parser.add_argument("--runs", type=int, help="fewer than the suite's gives an unranked preview")
    parser.add_argument("--rerun", action="store_true", help="play the reference agents again")
    parser.add_argument("--compare", nargs=2, metavar="AGENT", help="print two agents' paired differences")
    parser.add_argument("--format", default="text", choices=["text", "csv", "markdown", "latex"])
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save a plot (.png, .svg or .pdf)")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        help="folder for result files, report and tables (default: results)",
    )
    _workers(parser)


def _verify(parser: Any) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--agent", help="needed for an agent that is not built in; this imports its code")
    parser.add_argument("--suite", help="my_module:MY_SUITE, for a suite with processes of its own")
    parser.add_argument("--sample", type=int, metavar="N", help="check only N random runs of each task")
    _workers(parser)


def _replay(parser: Any) -> None:
    parser.add_argument("log", type=Path, help="a CSV, TSV or Parquet file")
    log = parser.add_argument_group("reading the log")
    log.add_argument("--arm", required=True, metavar="COLUMN")
    log.add_argument("--reward", dest="reward_column", metavar="COLUMN", help="leave out for a conversion log")
    log.add_argument("--delay-column", metavar="COLUMN", help="time to feedback; empty if none came")
    log.add_argument("--pull-time", metavar="COLUMN")
    log.add_argument("--outcome-time", metavar="COLUMN")
    log.add_argument("--per-unit", type=float, metavar="N", help="decisions in one unit of time")
    log.add_argument("--unit", default="day", help="for time stamps: second, minute, hour, day (default) or week")
    log.add_argument("--window", type=float, metavar="UNITS", help="how long an outcome may take")
    log.add_argument("--exported", metavar="DATE", help="when the log was taken (default: its latest time)")
    log.add_argument("--missing-reward", type=float, metavar="VALUE", help="what an empty reward means")
    log.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="if numbers are ambiguous: . or ,")
    log.add_argument("--date-order", choices=["day-first", "month-first"], help="if dates are ambiguous")
    log.add_argument("--exact-labels", action="store_true", help="A and a are different arms")
    _agents(parser)
    parser.add_argument("--method", default="queue", choices=["queue", "rejection", "resample"])
    parser.add_argument("--delay", type=value, help="a delay process, in place of the log's delays")
    parser.add_argument("--update-every", type=value, default=1, metavar="N,N", help="such as 1,100,1000")
    parser.add_argument("--horizon", type=value, help="default: the number of rows")
    parser.add_argument("--runs", type=int, help="default: 200, or fewer for a long log")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save reward over time, and the runs at each step")
    _jobs(parser)


def _train(parser: Any) -> None:
    parser.add_argument("--suite", default="core-v1")
    parser.add_argument("--task", default="two-arms", help="default: %(default)s")
    parser.add_argument("--steps", type=value, default=6_000_000, help="default: %(default)s")
    parser.add_argument("--reward", default="immediate", choices=["immediate", "delayed"], help="the training signal")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: results/ppo-TASK.zip")


def _reproduce(parser: Any) -> None:
    parser.add_argument("--out", type=Path, default=Path("results/figures"), help="default: %(default)s")
    parser.add_argument("--only", choices=["thesis", "future-work", "queue-method"])
    _jobs(parser)
