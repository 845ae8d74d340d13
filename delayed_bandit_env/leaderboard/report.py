"""A board as a web page."""

from itertools import combinations
from typing import Any

import jinja2

from delayed_bandit_env.leaderboard.entries import Played
from delayed_bandit_env.leaderboard.ranking import Ranking
from delayed_bandit_env.reporting.statistics import estimate, show_rank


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
