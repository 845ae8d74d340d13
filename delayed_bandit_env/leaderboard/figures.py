"""A board as a picture. Importing this loads matplotlib."""

from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.leaderboard.entries import Played
from delayed_bandit_env.leaderboard.ranking import OVERALL, Standing
from delayed_bandit_env.leaderboard.selection import Selection
from delayed_bandit_env.reporting import plots
from delayed_bandit_env.reporting.lettering import fitted
from delayed_bandit_env.reporting.statistics import Estimate, estimate
from delayed_bandit_env.reporting.widths import Width, inches

_LINE, _BAR, _GAP = 0.115, 0.05, 0.025
"""In inches: a line of text, a bar, and the space under an agent's bars."""


def draw_scores(shown: Selection, path: str | Path | None, width: Width, title: str | None) -> Any:
    """Each name stands above its bars, because a column has no room for a long one beside them."""
    board, columns, room = shown.board, shown.columns or [OVERALL], inches(width) - 0.2
    standings = shown.standings(columns[0])
    names = [fitted(_name(shown, row), room - 0.6, plots.SMALL) for row in standings]
    heights = [_LINE * (name.count("\n") + 1) + _BAR * len(columns) + _GAP for name in names]
    # A task's score is its share, whatever the mean over tasks.
    meaning = shown.score if set(columns) - set(board.tasks) else f"{board.measure} as a share of uniform play's"
    scope = f"{columns[0]}: " if len(columns) == 1 and columns != [OVERALL] else ""
    title, measure = board.title if title is None else title, f"{scope}{meaning}, 95% interval"
    figure, (ax,) = plots.grid(1, 1, width)
    plots.label(ax, title, measure, "")
    lines = sum(len(text.splitlines()) for text in (ax.get_title(), ax.get_xlabel()))
    figure.set_figheight(sum(heights) + 0.35 + 0.135 * lines)

    floors = np.cumsum(heights) - _BAR * len(columns) - _GAP
    for place, (column, colour) in enumerate(zip(columns, cycle(plots.COLOURS))):
        scores = [board.scores(row.agent, column) for row in standings]
        means, margins = np.array([(0, np.nan) if own is None else estimate(own) for own in scores]).T
        style = {"color": colour, "label": fitted(column, room - 0.5, plots.SMALL), "error_kw": {"linewidth": 0.7}}
        hatch = (None, "////", "xxxx")[place // len(plots.COLOURS) % 3]
        ax.barh(floors + _BAR * (place + 0.5), means, _BAR, xerr=margins, hatch=hatch, **style)
    words = {"transform": ax.get_yaxis_transform(), "fontsize": plots.SMALL, "va": "bottom", "in_layout": False}
    for row, name, floor in zip(standings, names, floors, strict=True):
        ax.text(0.005, floor, name, **words)
        failed = [own for own in columns if board.scores(row.agent, own) is None]
        if failed or (row.score and len(columns) == 1):
            figures = (
                f"{row.score.mean:.3f}" if row.score and not failed else board.failure(row.agent, failed[0]).status
            )
            ax.text(1, floor, figures, ha="right", **words)
    ax.set(ylim=(sum(heights), 0), yticks=[], axisbelow=True)
    ax.spines["left"].set_visible(False)
    if len(columns) > 1:
        plots.legend(ax)
    plots.footnotes(ax, _notes(shown, standings, title) + shown.hidden_note)
    plots.save(figure, path)
    return figure


def draw_curves(shown: Selection, task: str, path: str | Path | None, width: Width, title: str | None) -> Any:
    board = shown.board
    standings = shown.standings(checks.one_of("task", task, board.tasks))
    if unplayed := [row for row in standings if not row.score and shown.labels is not None]:
        raise InputError(f"{unplayed[0].agent} has no curve on {task}: {unplayed[0].status}")
    played = sorted((row for row in standings if row.score), key=lambda row: row.score.mean if row.score else 0)
    if not played:
        raise InputError(f"no agent finished {task}")
    drawn = played if shown.labels else played[: len(plots.COLOURS)]
    figure, (ax,) = plots.grid(1, 1, width)
    for row in drawn:
        result = board.entries[row.agent].results[task]
        assert isinstance(result, Played)
        curve = Estimate(np.array(result.curve.mean), np.array(result.curve.margin))
        plots.draw_band(ax, result.curve.steps, curve, _name(shown, row))
    some = f": the best {len(drawn)} of {len(played)} agents" if len(drawn) < len(played) else ""
    title = f"{board.suite.name}, {task}{some}" if title is None else title
    plots.label(ax, title, "step", f"{board.measure}, 95% band")
    plots.legend(ax)
    plots.footnotes(ax, _notes(shown, drawn, title))
    plots.save(figure, path)
    return figure


def _name(shown: Selection, row: Standing) -> str:
    return shown.label(row.agent) + " (informed)" * (row.group == "informed")


def _notes(shown: Selection, rows: list[Standing], title: str) -> list[str]:
    """A preview says so under any title."""
    board = shown.board
    return [board.title] * (board.preview and title != board.title) + shown.marks([row.agent for row in rows])
