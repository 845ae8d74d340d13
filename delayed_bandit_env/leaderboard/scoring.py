"""Plays agents through a suite."""

import importlib.metadata
import platform
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import CannotPlay
from delayed_bandit_env.evaluation import evaluate, scheduling
from delayed_bandit_env.evaluation.evaluate import even_checkpoints
from delayed_bandit_env.leaderboard.board import Board, distinct
from delayed_bandit_env.leaderboard.entries import (
    AgentRecord,
    Curve,
    Entry,
    Failed,
    Played,
    file_name,
    load_entry,
)
from delayed_bandit_env.leaderboard.fingerprints import describe_suite
from delayed_bandit_env.leaderboard.resuming import Progress
from delayed_bandit_env.suites import SUITES, Suite, Task, as_suite
from delayed_bandit_env.wrappers.names import as_player, name_of, settings_of, source_of

REFERENCE = Path(__file__).with_name("reference")
CURVE_POINTS = 40
DECIMALS = 4


def reference_entries(suite: str | Suite) -> list[Entry]:
    """The results that ship with the package for this suite, if any."""
    suite = as_suite(suite)
    if suite is not SUITES.get(suite.name):
        return []
    return [load_entry(path) for path in sorted((REFERENCE / suite.name).glob("*.json"))]


def leaderboard(
    suite: str | Suite = "core-v1",
    agents: Sequence[Any] = (),
    *,
    results: Sequence[str | Path | Entry] = (),
    runs: int | None = None,
    out: str | Path | None = None,
    rerun: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Board:
    """Score `agents`, and rank them among the suite's reference agents and any stored `results`.

    Args:
        runs: fewer than the suite's gives a preview, which is not ranked.
        out: a folder for the result files. An interrupted call with the same folder resumes.
        rerun: play the reference agents again even if their results ship with the package.
    """
    suite = as_suite(suite)
    runs = suite.runs if runs is None else checks.whole("runs", runs, 2, suite.runs)
    scheduling.count_jobs(jobs)
    record = describe_suite(suite)
    shipped = [] if rerun else reference_entries(suite)
    stored = shipped + [entry if isinstance(entry, Entry) else load_entry(entry) for entry in results]
    for entry in stored:
        Board.require_same_suite(entry, record)

    sources = [*([] if shipped else suite.reference), *([agents] if isinstance(agents, str) else agents)]
    players = _players(sources)
    folder = None if out is None else Path(out) / file_name(suite.name)
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    entries, resumable = [], []
    with scheduling.progress_bar(len(players) * runs * sum(task.horizon for task in suite.tasks), progress) as tick:
        for agent, player in players:
            if saved := folder and Progress(folder, agent.name, player, record, runs):
                resumable.append(saved)
            outcomes: dict[str, Played | Failed] = dict(saved.saved.results) if saved else {}
            tick(runs * sum(task.horizon for task in suite.tasks if task.name in outcomes))
            for task in suite.tasks:
                if task.name not in outcomes:
                    options = {"jobs": jobs, "executor": executor, "progress": tick}
                    outcome = outcomes[task.name] = play_task(player, task, runs, suite.seed, **options)
                    if saved and isinstance(outcome, Played):
                        saved.record(task.name, outcome)
            in_order = {task.name: outcomes[task.name] for task in suite.tasks}
            entries.append(
                Entry(
                    agent=agent,
                    suite=record,
                    runs=runs,
                    preview=runs < suite.runs,
                    versions=_versions(),
                    results=in_order,
                )
            )
            if folder:
                entries[-1].save(folder)
    for saved in resumable:
        saved.clear()
    return Board([*stored, *entries])


def describe_agent(player: Any, source: Any = None) -> AgentRecord:
    return AgentRecord(
        name=name_of(player),
        source=source if isinstance(source, str) else source_of(player),
        settings=settings_of(player),
        informed=bool(getattr(player, "informed", False)),
    )


def play_task(player: Any, task: Task, runs: int | list[int], seed: int, **options: Any) -> Played | Failed:
    try:
        steps = even_checkpoints(task.horizon, CURVE_POINTS)
        result = evaluate(player, task, runs, seed, checkpoints=steps, **options)
    except CannotPlay as error:
        return Failed(status="cannot play", reason=str(error))
    except Exception as error:  # one agent's fault must not cost the others their results
        return Failed(status="crashed", reason=f"{type(error).__name__}: {error}")
    mean, margin = np.nan_to_num(result.curve).round(3).tolist()
    uniform = result.uniform_regret.round(DECIMALS).tolist()
    return Played(
        pseudo_regret=result.pseudo_regret.round(DECIMALS).tolist(),
        uniform_regret=uniform if len(set(uniform)) > 1 else uniform[:1],
        curve=Curve(steps=result.checkpoints.tolist(), mean=mean, margin=margin),
    )


def _players(sources: list[Any]) -> list[tuple[AgentRecord, Any]]:
    """Each built-in agent once, and a different name for every agent."""
    players: list[tuple[AgentRecord, Any]] = []
    built_in = set()
    for source in sources:
        player = as_player(source)
        agent, text = describe_agent(player, source), source_of(player)
        if text is None or text not in built_in:
            built_in.add(text)
            name = distinct(agent.name, [other.name for other, _ in players])
            players.append((agent.model_copy(update={"name": name}), player))
    return players


def _versions() -> dict[str, str]:
    from delayed_bandit_env import __version__

    libraries = {name: importlib.metadata.version(name) for name in ("gymnasium", "numba", "numpy", "scipy")}
    return {"delayed-bandit-env": __version__, "python": platform.python_version(), **libraries}
