"""Scores agents on an environment, all on the same tapes."""

from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_RUNS, InputError
from delayed_bandit_env.evaluation import scheduling, tapes
from delayed_bandit_env.evaluation.callbacks import Figure
from delayed_bandit_env.evaluation.environments import EnvLike, as_bandit, make_env, setup_behind
from delayed_bandit_env.evaluation.job import Job, Tick
from delayed_bandit_env.evaluation.lockstep import Lockstep
from delayed_bandit_env.evaluation.matches import Matches
from delayed_bandit_env.evaluation.result import Result
from delayed_bandit_env.evaluation.runs import UNREPEATABLE_MARK
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.needs import require
from delayed_bandit_env.players import as_player
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.players.record import AgentLike
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints

CURVE_POINTS = 100
CURVE_CELLS = 5_000_000
"""Runs by checkpoints. With more runs the default curve has fewer points, so that memory stays bounded."""


def evaluate(agent: AgentLike, env: EnvLike, runs: int | Sequence[int] = 1000, seed: int = 0, **options: Any) -> Result:
    """Score one agent. `evaluate_many` lists the options."""
    return evaluate_many([agent], env, runs, seed, **options)[0]


def evaluate_many(
    agents: Sequence[AgentLike],
    env: EnvLike,
    runs: int | Sequence[int] = 1000,
    seed: int = 0,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    checkpoints: ArrayLike | None = None,
    trace: Figure | None = None,
    compile: bool = True,
    progress: bool | Tick | None = None,
) -> list[Result]:
    """Score several agents, drawing each tape once. Run `i` depends only on `env`, `seed` and `i`.

    Args:
        agents: each as text, an instance, a class or a factory; or a `TrainedPolicy`, a Stable-Baselines3 model,
            or a function or torch module from observations to actions or chances (docs/policies.md).
            Instances and functions are copied, never changed.
        env: an environment of this package, its id, or a suite's `Task`.
        runs: how many, or a list of which ones.
        jobs: how many cores to use; all by default.
        executor: any `concurrent.futures` executor, to use instead.
        checkpoints: the step counts at which curves are sampled; by default up to 100, evenly spaced.
        trace: the name of an attribute of the agent, or a function of the agent, to sample there too.
        compile: False runs even a `@compilable` agent interpreted, for debugging.
        progress: whether to show a bar; by default on a terminal. Or a function told of the steps done.
    """
    if isinstance(agents, str) or not agents:
        raise InputError("agents must be a list of at least one agent")
    env = make_env(env) if isinstance(env, str) else env
    bandit = as_bandit(env)
    seeds = noise.run_seeds(seed, _run_numbers(runs))
    marks = _checkpoints(checkpoints, bandit.horizon, len(seeds))
    players = [as_player(agent) for agent in agents]
    for player in players:
        require(player.needs, bandit.problem())
    if trace is not None and any(player.predicts for player in players):
        raise InputError("a model or a function has no figure to trace")
    setup = setup_behind(env)
    results: dict[int, Result] = {}
    with no_exit(), scheduling.progress_bar(len(agents) * len(seeds) * bandit.horizon, progress) as tick:
        seated = [index for index, player in enumerate(players) if not player.predicts]
        work: list[tuple[list[int], Job]] = [
            ([index], Lockstep(player, bandit, marks, setup)) for index, player in enumerate(players) if player.predicts
        ]
        if seated:
            work.append(
                (seated, Matches([players[index] for index in seated], bandit, marks, len(seeds), trace, compile))
            )
        played = [(places, job, scheduling.run(job, seeds, jobs, executor, tick)) for places, job in work]
        met = tapes.fingerprint(bandit, seeds)
        for places, job, sheets in played:
            for place, scores in enumerate(sheets):
                results[places[place]] = _result(job, place, scores, seeds, met, traced=trace is not None)
    return [results[index] for index in range(len(players))]


def _result(job: Job, place: int, scores: Scores, seeds: Keys, met: str, traced: bool) -> Result:
    columns = {name: rows for name, rows in vars(scores).items() if name != "traces"}
    return Result(
        agent=job.players[place].name + ("" if job.repeatable else UNREPEATABLE_MARK),
        environment=repr(job.bandit),
        tapes=met,
        seeds=seeds.tolist(),
        trace=scores.traces.reshape(*scores.traces.shape[:2], *job.trace_shapes[place]) if traced else None,
        compiled=job.compiled[place],
        memorised=not job.bandit.arms_move and job.players[place].trained,
        **columns,
    )


def even_checkpoints(horizon: int, points: int) -> ArrayLike:
    return np.ceil(np.arange(1, points + 1) * horizon / points)


def _run_numbers(runs: Any) -> Ints:
    if np.ndim(runs) == 0:
        return np.arange(checks.whole("runs", runs, 1, MAX_RUNS))
    checks.whole("the number of runs", len(runs), 1, MAX_RUNS)
    return np.array([checks.whole("a run's number", run, 0, MAX_RUNS) for run in runs])


def _checkpoints(given: ArrayLike | None, horizon: int, runs: int) -> Ints:
    """In order, and always ending at the horizon."""
    if given is None:
        given = even_checkpoints(horizon, min(CURVE_POINTS, CURVE_CELLS // runs))
    marks = np.rint(checks.numbers("checkpoints", given, 1, horizon)).astype(np.int64)
    return np.union1d(marks, [horizon])
