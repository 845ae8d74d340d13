"""The `replay` command."""

import inspect
from argparse import Namespace
from pathlib import Path
from typing import Any

from delayed_bandit_env.cli.options import add_agents, add_jobs, value
from delayed_bandit_env.cli.output import save_plot, show_result


def add_arguments(parser: Any) -> None:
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
    add_agents(parser)
    parser.add_argument("--method", default="queue", choices=["queue", "rejection", "resample"])
    parser.add_argument("--delay", type=value, help="a delay process, in place of the log's delays")
    parser.add_argument("--update-every", type=value, default=1, metavar="N,N", help="such as 1,100,1000")
    parser.add_argument("--horizon", type=value, help="default: the number of rows")
    parser.add_argument("--runs", type=int, help="default: 200, or fewer for a long log")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save reward over time, and the runs at each step")
    add_jobs(parser)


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
    save_plot(args, report)
