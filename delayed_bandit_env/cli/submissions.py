"""The `submissions` command."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.leaderboard import write_reports
from delayed_bandit_env.cli.options import add_jobs, suite_named
from delayed_bandit_env.cli.output import show_result
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.reporting.escapes import as_csv, one_line

if TYPE_CHECKING:
    from delayed_bandit_env.leaderboard.submissions import Submission


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--folder", type=Path, default=Path("submissions"), help="of all entries (default: %(default)s)")
    which.add_argument(
        "--verify", nargs="+", type=Path, metavar="ENTRY", help="play these entries again; this RUNS THEIR CODE"
    )
    parser.add_argument("--sample", type=int, metavar="N", help="verify only N random runs of each task")
    parser.add_argument("--no-fresh", action="store_true", help="only compare the result, and play no fresh runs")
    parser.add_argument("--all", action="store_true", help="show each algorithm both as published and tuned")
    parser.add_argument("--suite", default="core-v2", help="default: %(default)s")
    parser.add_argument("--out", type=Path, default=Path("results/submissions"), help="default: %(default)s")
    add_jobs(parser)


def submissions(args: Namespace) -> int:
    """Build the page and tables from all submitted entries, running none of their code; or verify some."""
    return _verify(args) if args.verify else _build(args)


def _build(args: Namespace) -> int:
    from delayed_bandit_env.leaderboard import leaderboard
    from delayed_bandit_env.leaderboard.submissions import entry_folders, read_submissions

    if args.sample is not None:
        raise InputError("--sample needs --verify")
    suite = suite_named(args.suite)
    found = read_submissions(entry_folders(args.folder), suite)
    board = leaderboard(suite, results=[own.entry for own in found], all_settings=args.all, jobs=args.jobs)
    rows = [[own.entry.agent.name, own.manifest.agent, own.manifest.authors, own.manifest.about] for own in found]
    write_atomically(args.out / "entries.csv", as_csv([["agent", "source", "authors", "about"], *rows]))
    write_reports(board, args.out / "leaderboard")
    show_result(args, board.to_dict(), board.table())
    return 0


def _verify(args: Namespace) -> int:
    from delayed_bandit_env import checks
    from delayed_bandit_env.leaderboard.submissions import read_submissions

    if args.sample is not None:
        checks.whole("sample", args.sample, 1)
    folders = [Path(os.path.abspath(folder)) for folder in args.verify]  # without any .., but a link stays a link
    verdicts, lines = [], []
    for submission in read_submissions(folders, suite_named(args.suite)):  # all are read before any code runs
        name = submission.folder.name
        print(f"importing and running the code in {submission.folder}, with your rights", file=sys.stderr, flush=True)
        differences = _play_again(submission, args)
        verdicts.append({"entry": name, "matches": not differences, "differences": differences})
        scope = "every run" if args.sample is None else "a sample of its runs"
        fresh = "" if args.no_fresh else ", and its score holds up on fresh runs"
        lines.append(f"{name} does NOT pass:" if differences else f"{name} matches on {scope}{fresh}")
        lines += [f"  {one_line(difference)}" for difference in differences]
    show_result(args, verdicts, "\n".join(lines))
    return 0 if all(verdict["matches"] for verdict in verdicts) else 1


def _play_again(submission: "Submission", args: Namespace) -> list[str]:
    """The differences, from `verify` in a process of its own, where one entry's modules meet no other's."""
    from delayed_bandit_env.leaderboard.submissions import LEFTOVERS, RESULT

    # A safe path keeps the entry's files from standing in for this package or a library, in workers too.
    paths = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path] + ["."] * (":" in args.suite)
    environment = {**os.environ, "PYTHONSAFEPATH": "1", "PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths))}
    with tempfile.TemporaryDirectory() as scratch:
        code, claim = Path(scratch, "code"), Path(scratch, RESULT)
        shutil.copytree(submission.folder, code, ignore=shutil.ignore_patterns(LEFTOVERS))
        (code / RESULT).unlink()
        claim.write_text(submission.result.text(), encoding="utf-8")
        options = {"agent": submission.manifest.agent, "suite": args.suite, "sample": args.sample, "jobs": args.jobs}
        command = [sys.executable, "-m", "delayed_bandit_env", "verify", str(claim), "--json"]
        command += ["--no-fresh"] * args.no_fresh
        command += [f"--{name}={value}" for name, value in options.items() if value is not None]
        done = subprocess.run(command, cwd=code, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    try:  # a status of 0 is not enough, because the entry's code can end the process
        verdict = json.loads(done.stdout)
        if done.returncode == 0 and verdict["matches"] is True:
            return []
        seed = [f"the fresh runs had the seed {verdict['fresh']['seed']}"] if verdict.get("fresh") else []
        return [*map(str, verdict["differences"]), *seed] or [f"the check ended with status {done.returncode}"]
    except (ValueError, KeyError, TypeError, AttributeError):
        return [f"the check ended without a verdict, with status {done.returncode}"]
