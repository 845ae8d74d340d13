"""The `replay` command."""

import argparse
import inspect
from argparse import Namespace
from pathlib import Path
from typing import Any

from delayed_bandit_env.cli.options import add_agents, add_jobs, value
from delayed_bandit_env.cli.output import show_result
from delayed_bandit_env.cli.pictures import add_looks, draw


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", type=Path, help="a CSV, TSV or JSON Lines file, also gzipped; or Excel or Parquet")
    _meaning(parser.add_argument_group("what the log holds"))
    _rows(parser.add_argument_group("which rows make a pull, and which to use"))
    _spelling(parser.add_argument_group("how the file is written"))
    add_agents(parser)
    parser.add_argument("--method", default="queue", choices=["queue", "rejection", "resample"])
    parser.add_argument("--delay", type=value, help="a delay process, in place of the log's delays")
    parser.add_argument(
        "--update-every", type=value, default=1, metavar="N,N", help="steps or times, such as 1,1000,1h,1d"
    )
    parser.add_argument("--horizon", type=value, help="default: the number of rows")
    parser.add_argument("--runs", type=int, help="default: 200, or fewer for a long log")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save reward over time, and the runs at each step")
    add_looks(parser)
    add_jobs(parser)


def _meaning(group: Any) -> None:
    add = group.add_argument
    add("--arm", required=True, metavar="COLUMN")
    add("--reward", dest="reward_column", metavar="COLUMN", help="leave out for a conversion log")
    add("--delay-column", metavar="COLUMN", help="time to the outcome; empty if none came")
    add("--pull-time", metavar="COLUMN")
    add("--outcome-time", metavar="COLUMN")
    add(
        "--window",
        type=value,
        metavar="UNITS",
        help="how long an outcome may take, such as 3 or 36h; then a row pays 0",
    )
    add("--per-unit", type=float, metavar="N", help="decisions in one unit of time (default: from the pull times)")
    add("--unit", help="of time: second, minute, hour, day (default) or week")
    add("--exported", metavar="DATE", help="when the log was taken (default: its latest time)")
    add("--lower-is-better", action="store_const", const=True, help="the rewards are costs")
    add("--higher-is-better", dest="lower_is_better", action="store_const", const=False, help="whatever their name")
    add("--success", action="append", metavar="WORD", help="the reward that pays 1; any other pays 0")
    add("--no-outcome", action="append", metavar="VALUE", help="what stands for no outcome, such as -1")
    add("--missing-reward", type=float, metavar="VALUE", help="what an empty reward means")
    add("--cap", type=float, metavar="VALUE", help="larger rewards count as this")


def _rows(group: Any) -> None:
    add = group.add_argument
    add("--id", action="append", metavar="COLUMN", help="rows that share it are one pull; may be repeated")
    add("--outcomes", type=Path, metavar="FILE", help="a second file with the outcomes, joined on --id")
    add("--outcome-id", action="append", metavar="COLUMN", help="the id's name there, if it differs")
    add("--equal-outcomes", choices=["once", "add"], help="for a pull's outcomes of one time and amount")
    add("--pulls", metavar="COLUMN", help="each row totals so many pulls, and --reward counts their successes")
    add("--where", action="append", metavar="CONDITION", help="such as device=mobile or 'shown_at>=2026-03-11'")
    add("--void", action="append", metavar="CONDITION", help="such as status=cancelled: a pull with no outcome")
    add("--subtract", action="append", metavar="CONDITION", help="such as type=refund: the amount is negative")
    add("--min-rows", type=int, default=1, metavar="N", help="leave out arms with fewer rows")
    add("--propensity", metavar="COLUMN", help="the chance that the row's arm had of being chosen")
    add("--adjust", action="append", metavar="NAME", help="even out a column of few values, or hour, weekday or period")
    add("--ignore", action="append", metavar="NAME", help="set aside a column, or a doubt that the report names")


def _spelling(group: Any) -> None:
    add = group.add_argument
    add("--no-header", dest="header", action="store_false", help="columns are then numbered from 1")
    add("--sheet", metavar="NAME", help="of a workbook, if several have the columns")
    add("--decimal", choices=[".", ","], metavar="MARK", help="if numbers are ambiguous: . or ,")
    add("--date-order", choices=["day-first", "month-first", "year-first"], help="if dates are ambiguous")
    add("--time-format", metavar="FORM", help="such as '%%d%%b%%Y %%H:%%M', or 'number'")
    add("--timezone", metavar="ZONE", help="of time stamps without one, such as UTC or Europe/Berlin")
    add("--exact-labels", action="store_true", help="A and a, or 1 and 1.0, are different arms or ids")


def replay(args: Namespace) -> None:
    """Ask a log which agent, updated how often, would have done best."""
    from delayed_bandit_env.replay import comparison, read_log

    columns = list(inspect.signature(read_log).parameters)[1:]
    log = read_log(args.log, **{name: getattr(args, name) for name in columns})
    options = {
        name: getattr(args, name) for name in ("method", "delay", "update_every", "horizon", "runs", "seed", "jobs")
    }
    report = comparison.replay(log, args.agent or comparison.DEFAULT_AGENTS, **options)
    show_result(args, report.to_dict(), report)
    draw(args, report.plot)
