"""Scores agents on an environment, all on the same tapes."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_RUNS, InputError
from delayed_bandit_env.evaluation import scheduling
from delayed_bandit_env.evaluation.batched import play_batched
from delayed_bandit_env.evaluation.environments import as_bandit
from delayed_bandit_env.evaluation.job import Job
from delayed_bandit_env.evaluation.result import Result
from delayed_bandit_env.needs import require
from delayed_bandit_env.players import as_player
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Ints

CURVE_POINTS = 100
CURVE_CELLS = 5_000_000
"""Runs by checkpoints. With more runs the default curve has fewer points, so that memory stays bounded."""


def evaluate(agent: Any, env: Any, runs: int | Sequence[int] = 1000, seed: int = 0, **options: Any) -> Result:
    """Score one agent. `evaluate_many` lists the options."""
    return evaluate_many([agent], env, runs, seed, **options)[0]


def evaluate_many(
    agents: Sequence[Any],
    env: Any,
    runs: int | Sequence[int] = 1000,
    seed: int = 0,
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    checkpoints: ArrayLike | None = None,
    trace: str | Callable[[Any], Any] | None = None,
    compile: bool = True,
    progress: bool | scheduling.Tick | None = None,
) -> list[Result]:
    """Score several agents, drawing each tape once. Run `i` depends only on `env`, `seed` and `i`.

    Args:
        agents: each as text, an instance, a class or a factory; or a Stable-Baselines3 model, or a function
            of observations. Instances and functions are copied, never changed.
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
    bandit = as_bandit(env)
    seeds = noise.run_seeds(seed, _run_numbers(runs))
    marks = _checkpoints(checkpoints, bandit.horizon, len(seeds))
    players = [as_player(agent) for agent in agents]
    for player in players:
        require(player.needs, bandit.problem())
    if trace is not None and any(player.predicts for player in players):
        raise InputError("a model or a function has no figure to trace")
    results = []
    with no_exit(), scheduling.progress_bar(len(agents) * len(seeds) * bandit.horizon, progress) as tick:
        job = Job([player for player in players if not player.predicts], bandit, len(seeds), marks, trace, compile)
        if job.players:
            all_scores, uniform_regret = scheduling.run(job, seeds, jobs, executor, tick)
            outcomes = zip(all_scores, job.trace_shapes, job.compiled, strict=True)
        for player in players:
            if player.predicts:
                form = getattr(getattr(env, "unwrapped", None), "observation", "summary")
                scores, uniform_regret = play_batched(player.prototype, bandit, form, seeds, marks, tick)
                compiled = False
            else:
                scores, shape, compiled = next(outcomes)
            results.append(
                Result(
                    agent=player.name,
                    environment=repr(bandit),
                    seeds=seeds.tolist(),
                    uniform_regret=uniform_regret,
                    pseudo_regret=scores.pseudo_regret,
                    regret=scores.regret,
                    reward=scores.reward,
                    steps=scores.steps,
                    checkpoints=marks,
                    regret_curves=scores.regret_curves,
                    reward_curves=scores.reward_curves,
                    trace=None if trace is None else scores.traces.reshape(len(seeds), len(marks), *shape),
                    compiled=compiled,
                    memorised=not bandit.arms_move and player.trained,
                )
            )
    return results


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
