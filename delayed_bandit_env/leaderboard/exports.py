"""A board for programs: CSV and plain data. Here an agent goes by its own name, without a label or a mark."""

from typing import Any

from delayed_bandit_env.evaluation.regrets import field_of
from delayed_bandit_env.leaderboard.selection import Selection
from delayed_bandit_env.reporting.escapes import as_csv
from delayed_bandit_env.reporting.statistics import estimate

_HEADER = "suite preview scope group agent status best_rank worst_rank score margin_95 measure scoring tuned checked"


def tidy_csv(shown: Selection) -> str:
    board = shown.board
    rows: list[list[Any]] = [_HEADER.split()]
    for scope in shown.columns or board.scopes:
        for agent, group, rank, score, status in shown.standings(scope):
            figures = [round(float(figure), 6) for figure in score] if score else [None, None]
            reference = shown.reference(agent)
            about = [board.measure, board.suite.scoring, reference.tuned, reference.checked]
            place = [board.suite.name, board.preview, scope, group]
            rows.append([*place, agent, status, *(rank or [None, None]), *figures, *about])
    return as_csv(rows)


def as_data(shown: Selection) -> dict[str, Any]:
    board = shown.board
    regret = field_of(board.measure)

    def rows(scope: str) -> list[dict[str, Any]]:
        found = []
        for standing in shown.standings(scope):
            reference = shown.reference(standing.agent)
            row = {**standing._asdict(), "tuned": reference.tuned, "checked": reference.checked}
            row["score"] = standing.score and standing.score.to_dict()
            if standing.score is None:
                row["reason"] = board.failure(standing.agent, scope).reason
            elif scope in board.tasks and (regrets := board.regrets(standing.agent, scope)) is not None:
                row[regret] = estimate(regrets).to_dict()
            found.append(row)
        return found

    return {
        "suite": board.suite.name,
        "runs": board.runs,
        "preview": board.preview,
        "measure": board.measure,
        "scoring": board.suite.scoring,
        "hidden": sorted(board.hidden),
        "families": board.families,
        "standings": {scope: rows(scope) for scope in shown.columns or board.scopes},
    }
