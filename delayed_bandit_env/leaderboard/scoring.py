"""Plays agents through a suite."""

import importlib.metadata
import platform
from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import explain
from delayed_bandit_env.evaluation import evaluate, scheduling
from delayed_bandit_env.evaluation.evaluate import even_checkpoints
from delayed_bandit_env.evaluation.job import Tick
from delayed_bandit_env.evaluation.runs import MEMORISED, UNREPEATABLE_MARK
from delayed_bandit_env.evaluation.workers import ExecutorError
from delayed_bandit_env.leaderboard.board import Board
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
from delayed_bandit_env.leaderboard.ranking import distinct
from delayed_bandit_env.leaderboard.resuming import Progress
from delayed_bandit_env.leaderboard.storing import store
from delayed_bandit_env.needs import CannotPlay
from delayed_bandit_env.players import Player, as_player
from delayed_bandit_env.players.record import AgentLike
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.reporting.statistics import estimate
from delayed_bandit_env.suites import SUITES, Scoring, Suite, Task, as_suite

REFERENCE = Path(__file__).with_name("reference")
CURVE_POINTS = 40
DECIMALS = 4


class Unrepeatable(Played):
    """By a policy that would play it otherwise another time. A file says that in the agent's name."""


def reference_entries(suite: str | Suite) -> list[Entry]:
    """The results that ship with the package for this suite, if any."""
    suite = as_suite(suite)
    if suite is not SUITES.get(suite.name):
        return []
    return [load_entry(path) for path in sorted((REFERENCE / suite.name).glob("*.json"))]


def default_suite(results: Sequence[Entry]) -> str:
    """A file may choose only a built-in suite, because any other name would import code."""
    return next((entry.suite.name for entry in results if entry.suite.name in SUITES), "core-v2")


def leaderboard(
    suite: str | Suite | None = None,
    agents: Sequence[AgentLike] = (),
    *,
    results: Sequence[str | Path | Entry] = (),
    runs: int | None = None,
    out: str | Path | None = None,
    rerun: bool = False,
    all_settings: bool = False,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Board:
    """Score `agents`, and rank them among the suite's reference agents and any stored `results`.

    Args:
        suite: by default `core-v2`, or the built-in suite that `results` were scored on.
        runs: fewer than the suite's gives a preview, which is not ranked.
        out: a folder for the result files. An interrupted call with the same folder resumes.
        rerun: play the reference agents again even if their results ship with the package.
        all_settings: show each published algorithm both as published and tuned, and not only the better.
    """
    given = [entry if isinstance(entry, Entry) else load_entry(entry) for entry in results]
    suite = as_suite(suite or default_suite(given))
    runs = suite.runs if runs is None else checks.whole("runs", runs, 2, suite.runs)
    scheduling.count_jobs(jobs)
    record = describe_suite(suite)
    shipped = [] if rerun else reference_entries(suite)
    stored = shipped + given
    for entry in stored:
        Board.require_same_suite(entry, record)

    folder = None if out is None else Path(out).absolute() / file_name(suite.name)  # an agent may change directory
    own = [*map(as_player, [agents] if isinstance(agents, str) else agents)]
    players = _players([*([] if shipped else suite.reference), *own])
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    # Every identity is taken before anything plays.
    saved = {name: Progress(folder, name, player, record, runs) for name, player in players.items() if folder}
    entries = []
    with scheduling.progress_bar(len(players) * runs * sum(task.horizon for task in suite.tasks), progress) as tick:
        for name, player in players.items():
            outcomes = _play_suite(player, suite, runs, saved.get(name), tick, jobs=jobs, executor=executor)
            mark = UNREPEATABLE_MARK * any(isinstance(own, Unrepeatable) for own in outcomes.values())
            agent = describe_agent(player).model_copy(update={"name": name + mark})
            preview = runs < suite.runs
            entries.append(
                Entry(agent=agent, suite=record, runs=runs, preview=preview, versions=_versions(), results=outcomes)
            )
            if folder:
                store(entries[-1], folder)
    for finished in saved.values():
        finished.clear()
    return Board([*stored, *entries], all_settings, keep=[player.name for player in own])


def _play_suite(
    player: Player, suite: Suite, runs: int, saved: Progress | None, tick: Tick, **options: object
) -> dict[str, Played | Failed]:
    def play_again(task: str, which: list[int]) -> Played | Failed:
        return play_task(player, suite, task, which, progress=False, **options)

    untold = 0

    def count(steps: int) -> None:
        nonlocal untold
        untold -= steps
        tick(steps)

    finished = saved.resume(play_again) if saved else {}
    outcomes: dict[str, Played | Failed] = {}
    for task in suite.tasks:
        untold = runs * task.horizon
        outcome = finished.get(task.name) or play_task(player, suite, task.name, runs, progress=count, **options)
        tick(untold)  # of a task that was resumed, refused or cut short
        if saved and type(outcome) is Played and task.name not in finished:
            saved.record(task.name, outcome)
        outcomes[task.name] = outcome
    return outcomes


def describe_agent(player: Player) -> AgentRecord:
    return AgentRecord(name=player.name, source=player.source, settings=player.settings, informed=player.informed)


def play_task(player: Player, suite: Suite, name: str, runs: int | list[int], **options: Any) -> Played | Failed:
    """On the scored tapes."""
    task = suite.task(name)
    return play_runs(player, task, runs, suite.seed_of(name), suite.scoring, **options)


def play_runs(
    player: Player, task: Task, runs: int | list[int], seed: int, scoring: Scoring, **options: Any
) -> Played | Failed:
    try:
        steps = even_checkpoints(task.horizon, CURVE_POINTS)
        result = evaluate(player, task, runs, seed, checkpoints=steps, **options)
    except CannotPlay as error:
        return Failed(status="cannot play", reason=str(error))
    except ExecutorError:
        raise
    except Exception as error:  # one agent's fault must not cost the others their results
        return Failed(status="crashed", reason=f"{type(error).__name__}: {explain(error)}")
    if result.memorised:
        return Failed(status="cannot play", reason=MEMORISED)
    curve = estimate(result.dynamic_curves if scoring == "geometric" else result.regret_curves)
    mean, margin = np.nan_to_num(curve).round(3).tolist()
    return (Played if result.repeatable else Unrepeatable)(
        pseudo_regret=_stored(result.pseudo_regret),
        uniform_regret=_one_if_equal(_stored(result.uniform_regret)),
        curve=Curve(steps=result.checkpoints.tolist(), mean=mean, margin=margin),
        dynamic_regret=_stored(result.dynamic_regret),
        uniform_dynamic_regret=_one_if_equal(_stored(result.uniform_dynamic_regret)),
        pull_shares=_stored(result.pull_shares.mean(axis=0)),
    )


def _stored(numbers: Floats) -> list[float]:
    return list(map(float, numbers.round(DECIMALS)))


def _one_if_equal(numbers: list[float]) -> list[float]:
    return numbers if len(set(numbers)) > 1 else numbers[:1]


def _players(sources: list[Any]) -> dict[str, Player]:
    """Each built-in agent once, and a different name for every agent."""
    players: dict[str, Player] = {}
    for player in map(as_player, sources):
        if not (player.built_in and player.name in players and players[player.name].built_in):
            players[distinct(player.name, players)] = player
    return players


def _versions() -> dict[str, str]:
    from delayed_bandit_env import __version__

    libraries = {name: importlib.metadata.version(name) for name in ("gymnasium", "numba", "numpy", "scipy")}
    return {"delayed-bandit-env": __version__, "python": platform.python_version(), **libraries}
