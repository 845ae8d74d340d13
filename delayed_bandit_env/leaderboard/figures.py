"""A board as a picture."""

from pathlib import Path
from typing import Any

from delayed_bandit_env.leaderboard.ranking import Ranking


def draw_scores(board: Ranking, path: str | Path | None) -> Any:
    from delayed_bandit_env.reporting import plots

    standings = board.standings()
    figure, (ax,) = plots.grid(1, 1, size=(8.5, 1.2 + 0.27 * len(standings)))
    for row, (_, group, _, score, status) in enumerate(standings):
        if score:
            ax.barh(row, score.mean, xerr=score.margin, color=plots.COLOURS[0 if group == "online" else 4])
        place = (max(score.high, 0) if score else 0, row)
        ax.annotate(f" {score.mean:.3f}" if score else f" {status}", place, va="center", fontsize=8)
    names = [row.agent[:60] + (" (informed)" if row.group == "informed" else "") for row in standings]
    ax.set_yticks(range(len(names)), map(plots.literal, names), fontsize=9)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.margins(x=0.08)
    plots.label(ax, board.title, "regret as a share of uniform play's, 95% interval", "")
    if path is not None:
        plots.save(figure, path)
    return figure
