"""A board as text, CSV, Markdown, LaTeX or plain data. In each, an agent's name stays text."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

from tabulate import tabulate

from delayed_bandit_env import checks
from delayed_bandit_env.leaderboard.ranking import Ranking
from delayed_bandit_env.reporting.statistics import estimate, show_rank

SUFFIXES = {"text": "txt", "csv": "csv", "markdown": "md", "latex": "tex"}
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\textasciitilde{}", "|": r"\textbar{}", "±": r"$\pm$"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}"},
}


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_csv(rows: list[list[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    stream = io.StringIO()
    for row in rows:
        cells = [re.sub(r"^(?=\s*[-=+@])", "'", one_line(cell)) if isinstance(cell, str) else cell for cell in row]
        csv.writer(stream, lineterminator="\n").writerow(cells)
    return stream.getvalue()


def render(board: Ranking, form: str) -> str:
    if checks.one_of("table format", form, SUFFIXES) == "csv":
        return _tidy_csv(board)
    escapes: dict[str, Callable[[str], str]] = {
        "text": str,
        "markdown": lambda text: re.sub(r"[\\`*_\[\]<>|&~$!#@]|:(?=/)|(?<=www)\.", r"\\\g<0>", text),
        "latex": lambda text: text.translate(str.maketrans(_LATEX)),
    }
    escape = escapes[form]
    headers, *rows = [[escape(one_line(cell)) for cell in row] for row in _cells(board)]
    style = {"text": "simple", "markdown": "github", "latex": "latex_raw"}[form]
    table = tabulate(rows, headers, tablefmt=style, disable_numparse=True)
    title, *notes = [escape(one_line(line)) for line in [board.title, *_notes(board)]]
    if form == "latex":
        return "\n".join([*(f"% {line}" for line in [title, *notes]), table]) + "\n"
    return "\n\n".join([title, table, ("\n" if form == "text" else "\n\n").join(notes)]) + "\n"


def _cells(board: Ranking) -> list[list[str]]:
    """With one family, a column for each task, in pseudo-regret. With several, one for each family's score."""
    by_task = len(board.families) == 1
    columns = board.tasks if by_task else list(board.families)
    rows = [["rank", "agent", "preview score" if board.preview else "score", *columns]]
    for standing in board.standings():
        if standing.group == "informed" and not any(row[1] == "informed agents:" for row in rows):
            rows.append(["", "informed agents:", *[""] * (len(columns) + 1)])
        row = [show_rank(standing.rank) if standing.rank else "-", standing.agent]
        row.append(f"{standing.score:.3f}" if standing.score else standing.status)
        for scope in columns:
            values = (board.regrets if by_task else board.scores)(standing.agent, scope)
            shown = None if values is None else format(estimate(values), ".1f" if by_task else ".3f")
            row.append(shown or board.failure(standing.agent, scope).status)
        rows.append(row)
    return rows


def _notes(board: Ranking) -> list[str]:
    notes = ["Score: pseudo-regret as a share of uniform play's, with its 95% interval. Lower is better."]
    if len(board.families) == 1:
        notes.append("Each task's column is the mean pseudo-regret itself.")
    if not board.preview:
        notes.append("A range of ranks is a tie: the paired difference is not significant.")
    failed = [standing.agent for standing in board.standings() if standing.score is None]
    return notes + [f"{name}: {board.failure(name).status}: {board.failure(name).reason:.300}" for name in failed]


def _tidy_csv(board: Ranking) -> str:
    rows: list[list[Any]] = [
        [
            "suite",
            "preview",
            "scope",
            "group",
            "agent",
            "status",
            "best_rank",
            "worst_rank",
            "score",
            "margin_95",
        ]
    ]
    for scope in board.scopes:
        for agent, group, rank, score, status in board.standings(scope):
            figures = [round(float(figure), 6) for figure in score] if score else [None, None]
            rows.append(
                [
                    board.suite.name,
                    board.preview,
                    scope,
                    group,
                    agent,
                    status,
                    *(rank or [None, None]),
                    *figures,
                ]
            )
    return as_csv(rows)


def as_data(board: Ranking) -> dict[str, Any]:
    def rows(scope: str) -> list[dict[str, Any]]:
        found = []
        for standing in board.standings(scope):
            found.append({**standing._asdict(), "score": standing.score and standing.score.to_dict()})
            if standing.score is None:
                found[-1]["reason"] = board.failure(standing.agent, scope).reason
            elif scope in board.tasks and (regrets := board.regrets(standing.agent, scope)) is not None:
                found[-1]["pseudo_regret"] = estimate(regrets).to_dict()
        return found

    return {
        "suite": board.suite.name,
        "runs": board.runs,
        "preview": board.preview,
        "families": board.families,
        "standings": {scope: rows(scope) for scope in board.scopes},
    }
