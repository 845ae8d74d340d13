"""A board as a picture and as a web page."""

from itertools import combinations
from pathlib import Path
from typing import Any

import jinja2

from delayed_bandit_env.leaderboard.entries import Played
from delayed_bandit_env.leaderboard.ranking import Ranking
from delayed_bandit_env.reporting.statistics import estimate, show_rank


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


def render_page(board: Ranking) -> str:
    loader = jinja2.PackageLoader("delayed_bandit_env.leaderboard", "page")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("report.html")
    standings = {scope: board.standings(scope) for scope in board.scopes}
    agents = [standing.agent for standing in board.standings()]
    curves = {
        task: [
            result.curve.model_dump() if isinstance(result := board.entries[agent].results[task], Played) else None
            for agent in agents
        ]
        for task in board.tasks
    }
    return template.render(
        board=board,
        agents=agents,
        standings=standings,
        cells={scope: {row.agent: row for row in rows} for scope, rows in standings.items()},
        show_rank=show_rank,
        data={
            "agents": agents,
            "curves": [curves[task] for task in board.tasks],
            "scopes": board.scopes,
            "differences": [_differences(board, agents, scope) for scope in board.scopes],
        },
    )


def _differences(board: Ranking, agents: list[str], scope: str) -> dict[str, list[Any]]:
    """For each pair of agents' positions, their paired difference, its margin and whether it is significant."""
    scores = [(index, own) for index, agent in enumerate(agents) if (own := board.scores(agent, scope)) is not None]
    gaps = {f"{i},{j}": estimate(one - other) for (i, one), (j, other) in combinations(scores, 2)}
    return {pair: [round(gap.mean, 5), round(gap.margin, 5), gap.excludes_zero] for pair, gap in gaps.items()}
