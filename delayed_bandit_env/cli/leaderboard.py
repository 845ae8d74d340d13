"""The `leaderboard` command."""

import argparse
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.options import add_agents, add_workers, suite_named, workers_for
from delayed_bandit_env.cli.output import saved, show_result
from delayed_bandit_env.cli.pictures import add_looks, draw
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.reporting.escapes import one_line

if TYPE_CHECKING:
    from delayed_bandit_env.leaderboard import Board


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suite", help="core-v2, core-v1, thesis-v1 or my_module:MY_SUITE (default: that of --results, else core-v2)"
    )
    add_agents(parser)
    parser.add_argument("--results", nargs="+", type=Path, default=[], metavar="FILE", help="rank these too")
    parser.add_argument("--runs", type=int, help="fewer than the suite's gives an unranked preview")
    parser.add_argument("--rerun", action="store_true", help="play the reference agents again")
    parser.add_argument("--all", action="store_true", help="show each algorithm both as published and tuned")
    parser.add_argument("--compare", nargs=2, metavar="AGENT", help="print two agents' paired differences")
    parser.add_argument("--format", default="text", choices=["text", "csv", "markdown", "latex"])
    parser.add_argument("--show", nargs="+", action="extend", metavar="AGENT", help="print and plot only these")
    parser.add_argument("--columns", nargs="+", action="extend", metavar="NAME", help="overall, families or tasks")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save a plot (.png, .svg or .pdf)")
    parser.add_argument("--curves", metavar="TASK", help="plot this task's regret curves, in place of the scores")
    add_looks(parser)
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("results"),
        help="folder for result files, report and tables (default: results)",
    )
    add_workers(parser)


def leaderboard(args: Namespace) -> None:
    """Rank agents on a suite, among its reference agents."""
    from delayed_bandit_env.leaderboard import leaderboard
    from delayed_bandit_env.leaderboard.entries import file_name, load_entry
    from delayed_bandit_env.leaderboard.scoring import default_suite

    results = [*map(load_entry, args.results)]
    suite = suite_named(args.suite or default_suite(results))
    scopes = dict.fromkeys(["overall", *(task.family for task in suite.tasks), *(task.name for task in suite.tasks)])
    for column in args.columns or ():  # before the work, not after it
        checks.one_of("column", column, scopes)
    if args.curves is not None:
        suite.task(args.curves)
        if not args.plot:
            raise InputError("--curves needs --plot, which names the file")
    with workers_for(args) as workers:
        options = {
            "results": results,
            "runs": args.runs,
            "out": args.out,
            "rerun": args.rerun,
            "all_settings": args.all,
            **workers,
        }
        board = leaderboard(suite, args.agent, **options)
    write_reports(board, args.out / file_name(board.suite.name) / ("preview" if board.preview else "leaderboard"))
    choice = {"agents": args.show, "columns": args.columns}
    data, text = board.to_dict(**choice), board.table(args.format, **choice)
    if args.compare:
        one, other = args.compare
        gaps = {scope: board.difference(one, other, scope) for scope in args.columns or board.scopes}
        data["differences"] = {scope: gap.to_dict() for scope, gap in gaps.items()}
        lines = [f"Score of {one} less that of {other}:"]
        lines += [f"{scope:>16}  {gap: .4f}{'' if gap.excludes_zero else '  (a tie)'}" for scope, gap in gaps.items()]
        lines += board.better_settings(args.compare)
        if args.format == "csv":
            print(*map(one_line, lines), sep="\n", file=sys.stderr)
        else:
            text += "".join(f"\n{'% ' * (args.format == 'latex')}{one_line(line)}" for line in lines)
    show_result(args, data, text)
    if args.format == "csv" and board.hidden and not args.show:  # CSV has no place for a note
        print("the worse of an algorithm's published and tuned settings is hidden: --all shows both", file=sys.stderr)
    if args.curves is None:
        draw(args, board.plot, **choice)
    else:
        draw(args, partial(board.plot_curves, args.curves), agents=args.show)


def write_reports(board: "Board", stem: Path) -> None:
    """The page and the tables, of the whole board."""
    from delayed_bandit_env.leaderboard.tables import SUFFIXES

    for form in ("csv", "markdown", "latex"):
        write_atomically(stem.with_suffix(f".{SUFFIXES[form]}"), board.table(form))
    write_atomically(stem.with_suffix(".html"), board.html())
    saved(stem.with_suffix(".html"))
