"""The `leaderboard` command."""

import argparse
from argparse import Namespace
from pathlib import Path

from delayed_bandit_env.cli.options import add_agents, add_workers, suite_named, workers_for
from delayed_bandit_env.cli.output import save_plot, saved, show_result
from delayed_bandit_env.files import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suite", default="core-v2", help="core-v2 (default), core-v1, thesis-v1 or my_module:MY_SUITE"
    )
    add_agents(parser)
    parser.add_argument("--results", nargs="+", type=Path, default=[], metavar="FILE", help="rank these too")
    parser.add_argument("--runs", type=int, help="fewer than the suite's gives an unranked preview")
    parser.add_argument("--rerun", action="store_true", help="play the reference agents again")
    parser.add_argument("--all", action="store_true", help="show each algorithm both as published and tuned")
    parser.add_argument("--compare", nargs=2, metavar="AGENT", help="print two agents' paired differences")
    parser.add_argument("--format", default="text", choices=["text", "csv", "markdown", "latex"])
    parser.add_argument("--plot", type=Path, metavar="FILE", help="save a plot (.png, .svg or .pdf)")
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
    from delayed_bandit_env.leaderboard.entries import file_name
    from delayed_bandit_env.leaderboard.tables import SUFFIXES

    with workers_for(args) as workers:
        options = {
            "results": args.results,
            "runs": args.runs,
            "out": args.out,
            "rerun": args.rerun,
            "all_settings": args.all,
            **workers,
        }
        board = leaderboard(suite_named(args.suite), args.agent, **options)
    data, text = board.to_dict(), board.table(args.format)
    if args.compare:
        gaps = {scope: board.difference(args.compare[0], args.compare[1], scope) for scope in board.scopes}
        data["differences"] = {scope: gap.to_dict() for scope, gap in gaps.items()}
        text += "\nScore of {} less that of {}:\n".format(*args.compare)
        text += "".join(
            f"{scope:>16}  {gap: .4f}{'' if gap.excludes_zero else '  (a tie)'}\n" for scope, gap in gaps.items()
        )
    show_result(args, data, text)
    stem = args.out / file_name(board.suite.name) / ("preview" if board.preview else "leaderboard")
    for form in ("csv", "markdown", "latex"):
        write_atomically(stem.with_suffix(f".{SUFFIXES[form]}"), board.table(form))
    write_atomically(stem.with_suffix(".html"), board.html())
    saved(stem.with_suffix(".html"))
    save_plot(args, board)
