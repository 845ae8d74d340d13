"""A board as a web page. Every score is worked out and rounded here; the scripts in `page/` only lay them out."""

from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from delayed_bandit_env.leaderboard.descriptions import FamilyDescription, counted, describe_families
from delayed_bandit_env.leaderboard.entries import Played
from delayed_bandit_env.leaderboard.lineup import lineup
from delayed_bandit_env.leaderboard.ranking import OVERALL, Ranking, Standing
from delayed_bandit_env.leaderboard.shares import SHIFT
from delayed_bandit_env.reporting.statistics import Estimate, estimate, show_rank
from delayed_bandit_env.suites import SUITES

PAGE = Path(__file__).with_name("page")
LONGEST_REASON = 300


def render_page(board: Ranking) -> str:
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(PAGE), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["counted"] = counted
    families = describe_families(board)
    return environment.get_template("report.html").render(
        board=board,
        families=families,
        data=_data(board, families),
        shift=SHIFT,
        longer_curves=any(entry.runs > board.runs for entry in board.entries.values()),
        # Not `include`, which would read a script's braces as the template's.
        source=lambda name: (PAGE / name).read_text(encoding="utf-8"),
    )


def _data(board: Ranking, families: list[FamilyDescription]) -> dict[str, Any]:
    names = [standing.agent for standing in board.standings()]
    steps: list[list[int]] = []
    about = _about(board, families)
    scopes = [
        {
            "name": scope,
            **about[scope],
            "rows": [_row(board, scope, row, names.index(row.agent), steps) for row in board.standings(scope)],
            "gaps": _gaps(board, scope, names),
        }
        for scope in board.scopes
    ]
    return {
        "suite": board.suite.name,
        "title": board.title,
        "preview": board.preview,
        "measure": board.measure,
        "agents": _agents(board),
        "steps": steps,
        "scopes": scopes,
    }


def _agents(board: Ranking) -> list[dict[str, Any]]:
    # Results do not say which agents a user's own suite has for reference. There, any built-in suite's count.
    known = board.references or {name: own for suite in SUITES for name, own in lineup(suite).items()}
    return [
        {
            "name": row.agent,
            "group": row.group,
            "yours": (reference := known.get(row.agent)) is None,
            "tuned": reference is not None and reference.tuned,
            "unchecked": reference is not None and not reference.checked,
        }
        for row in board.standings()
    ]


def _about(board: Ranking, families: list[FamilyDescription]) -> dict[str, dict[str, Any]]:
    about: dict[str, dict[str, Any]] = {}
    horizons = {task.name: task.horizon for task in board.suite.tasks}
    for family in families:
        tasks = ", ".join(task.name for task in family.tasks)
        about[family.name] = {"kind": "family", "about": f"{family.about} Its tasks: {tasks}.".lstrip()}
        for task in family.tasks:
            own = {"about": task.summary, "family": family.name, "horizon": horizons[task.name]}
            about[task.name] = {"kind": "task", **own}
    mean = "geometric mean" if board.suite.scoring == "geometric" else "mean"
    weights = f", in which the families count alike: {', '.join(board.families)}" * (len(families) > 1)
    about[OVERALL] = {"kind": "overall", "about": f"A {mean} over {counted(len(board.tasks), 'task')}{weights}."}
    return about


def _row(board: Ranking, scope: str, standing: Standing, position: int, steps: list[list[int]]) -> dict[str, Any]:
    """A curve points into `steps`, which grows as needed: most curves share theirs."""
    rank = show_rank(standing.rank) if standing.rank else ""
    row: dict[str, Any] = {"agent": position, "status": standing.status, "rank": rank}
    entry = board.entries[standing.agent]
    if standing.score is None:
        failure = board.failure(standing.agent, scope)
        tasks = board.tasks if scope == OVERALL else board.families.get(scope, [])
        reason = next((f"on {task}, " for task in tasks if entry.results[task] == failure), "") + failure.reason
        return {**row, "reason": reason[:LONGEST_REASON] + "…" * (len(reason) > LONGEST_REASON)}
    row["score"] = _figure(standing.score, decimals=3)
    result = entry.results.get(scope)
    if isinstance(result, Played) and (regrets := board.regrets(standing.agent, scope)) is not None:
        if result.curve.steps not in steps:
            steps.append(result.curve.steps)
        row["regret"] = _figure(estimate(regrets), decimals=1)
        row["curve"] = {**result.curve.model_dump(), "steps": steps.index(result.curve.steps)}
        if entry.runs == board.runs:  # a stored curve is rounded already, and its end must read as the tables do
            row["curve"]["end"] = row["regret"]["text"]
    return row


def _figure(figure: Estimate, decimals: int) -> dict[str, Any]:
    return {
        "mean": round(float(figure.mean), 6),
        "margin": round(float(figure.margin), 6),
        "text": f"{figure:,.{decimals}f}",
        "short": f"{figure.mean:,.{decimals - 1}f}",
    }


def _gaps(board: Ranking, scope: str, names: list[str]) -> list[list[list[int] | None]]:
    """At `[i][j]`, for j < i, agent i's score less agent j's."""
    scores = [board.scores(name, scope) for name in names]
    return [
        [None if one is None or other is None else _gap(estimate(one - other)) for other in scores[:position]]
        for position, one in enumerate(scores)
    ]


def _gap(gap: Estimate) -> list[int]:
    """The digits that `--compare` prints for its size and margin, and its sign, doubled if it is significant."""
    size, margin = (int(f"{abs(part):.4f}".replace(".", "")) for part in gap)
    return [size, margin, int(np.sign(gap.mean)) * (1 + gap.excludes_zero)]
