"""A board as a table for people: text, Markdown or LaTeX. In each, an agent's name stays text."""

from typing import NamedTuple

from tabulate import tabulate

from delayed_bandit_env import checks
from delayed_bandit_env.leaderboard import exports
from delayed_bandit_env.leaderboard.ranking import GROUPS, OVERALL
from delayed_bandit_env.leaderboard.selection import Selection
from delayed_bandit_env.reporting.escapes import as_latex, as_markdown, one_line
from delayed_bandit_env.reporting.statistics import estimate, show_rank

SUFFIXES = {"text": "txt", "csv": "csv", "markdown": "md", "latex": "tex"}
_INFORMED = "informed agents:"


class Row(NamedTuple):
    agent: str
    rank: str
    cells: list[str]


def render(shown: Selection, form: str) -> str:
    if checks.one_of("table format", form, SUFFIXES) == "csv":
        return exports.tidy_csv(shown)
    board = shown.board
    columns = shown.columns or [OVERALL, *(board.tasks if len(board.families) == 1 else board.families)]
    score = "preview score" if board.preview else "score"
    headers = ["rank", "agent", *(score if column == OVERALL else column for column in columns)]
    groups = {group: rows for group in GROUPS if (rows := _rows(shown, columns, group))}
    if form == "latex":
        return _latex(shown, columns, headers, groups)
    lines = [headers]
    for group, rows in groups.items():
        lines += [["", _INFORMED, *[""] * len(columns)]] * (group == "informed")
        lines += [[row.rank, shown.label(row.agent), *row.cells] for row in rows]
    escape, style, gap = (one_line, "simple", "\n") if form == "text" else (as_markdown, "github", "\n\n")
    head, *body = [[*map(escape, line)] for line in lines]
    table = tabulate(body, head, tablefmt=style, disable_numparse=True)
    return "\n\n".join([escape(board.title), table, gap.join(map(escape, _notes(shown, columns)))]) + "\n"


def _rows(shown: Selection, columns: list[str], group: str) -> list[Row]:
    """In the order of the first column."""
    board = shown.board

    def cell(agent: str, scope: str) -> str:
        values = (board.regrets if scope in board.tasks else board.scores)(agent, scope)
        if values is None:
            return board.failure(agent, scope).status
        return format(estimate(values), ".1f" if scope in board.tasks else ".3f")

    return [
        Row(row.agent, show_rank(row.rank) if row.rank else "-", [cell(row.agent, scope) for scope in columns])
        for row in shown.standings(columns[0])
        if row.group == group
    ]


def _notes(shown: Selection, columns: list[str]) -> list[str]:
    board, agents = shown.board, [row.agent for row in shown.standings(columns[0])]
    notes = []
    if set(columns) - set(board.tasks):
        notes.append(f"Score: {shown.score}, with its 95% interval. Lower is better.")
    if set(columns) & set(board.tasks):
        notes.append(f"Each task's column is the mean {board.measure} itself, with its 95% interval.")
    if not board.preview:
        notes.append("A range of ranks is a tie: the paired difference is not significant.")
        if shown.labels is not None or columns[0] != OVERALL:
            notes.append(f"Ranks are {'overall' if columns[0] == OVERALL else f'on {columns[0]}'}, on the whole board.")
    notes += shown.marks(agents) + shown.hidden_note
    for agent in agents:
        if failed := [scope for scope in columns if board.scores(agent, scope) is None]:
            failure = board.failure(agent, failed[0])
            notes.append(f"{agent}: {failure.status}: {failure.reason:.300}")
    return notes


def _latex(shown: Selection, columns: list[str], headers: list[str], groups: dict[str, list[Row]]) -> str:
    """A `tabular` alone, so that the paper decides on its float, caption and size."""
    board = shown.board

    def across(text: str, size: str) -> str:
        return rf"\multicolumn{{{len(headers)}}}{{@{{}}l}}{{{size} {as_latex(text)}}} \\"

    bold = "Bold: the lowest in its column and group. Underlined: not significantly worse, by a paired t-test at 5%."
    agents = [row.agent for rows in groups.values() for row in rows]
    labels = {agent: shown.label(agent, short=True) for agent in agents}
    shortened = [f"{label} is {agent}" for agent, label in labels.items() if label != shown.label(agent)]
    comments = [board.title, *_notes(shown, columns), bold, *shortened]
    lines = [f"% {one_line(line).replace('^^', '^ ^')}" for line in comments]  # TeX can read ^^M as a line's end
    lines += [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{@{{}}ll{'r' * len(columns)}@{{}}}}", r"\toprule"]
    lines.append(" & ".join(map(as_latex, headers)) + r" \\")
    for group, rows in groups.items():
        lines += [r"\midrule", *[across(_INFORMED, r"\itshape")] * (group == "informed")]
        stresses = [_stresses(shown, [row.agent for row in rows], scope) for scope in columns]
        for row in rows:
            cells = [_latex_cell(cell, own.get(row.agent)) for cell, own in zip(row.cells, stresses, strict=True)]
            lines.append(" & ".join([row.rank.replace("-", "--"), as_latex(labels[row.agent]), *cells]) + r" \\")
    # What a reader must not miss is printed, and not left to a comment.
    feet = [f"Preview on {board.runs:,} of {board.suite.runs:,} runs."] * board.preview
    feet += shown.marks(agents)
    lines += [r"\bottomrule", *(across(foot, r"\footnotesize") for foot in feet), r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _stresses(shown: Selection, agents: list[str], scope: str) -> dict[str, str]:
    """The command that sets off the best of these agents, and each that ties with it."""
    scores = {agent: own for agent in agents if (own := shown.board.scores(agent, scope)) is not None}
    if len(agents) < 2 or not scores:
        return {}
    best = min(scores.values(), key=lambda own: own.mean())
    gaps = {agent: estimate(own - best) for agent, own in scores.items()}
    return {
        agent: r"\underline" if gap.mean > 1e-12 else r"\textbf"
        for agent, gap in gaps.items()
        if gap.mean <= 1e-12 or not gap.excludes_zero
    }


def _latex_cell(cell: str, stress: str | None) -> str:
    mean, _, margin = cell.replace("-", "$-$").partition(" ± ")
    return (f"{stress}{{{mean}}}" if stress else mean) + (rf"\,{{\scriptsize$\pm${margin}}}" if margin else "")
