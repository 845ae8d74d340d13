"""Replays a log for several agents, and compares them honestly."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.evaluation import Result, evaluate_many
from delayed_bandit_env.evaluation.scheduling import progress_bar
from delayed_bandit_env.logs import Log, ReplayBandit, as_log
from delayed_bandit_env.players import as_player
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.replay import diagnostics
from delayed_bandit_env.replay.contender import Contender
from delayed_bandit_env.replay.report import ReplayReport

DEFAULT_AGENTS = ("anticipate", "delayed-thompson", "delayed-klucb")
BOOTSTRAPS = 40
STEP_BUDGET = 100_000_000
"""Runs by steps, for choosing the default number of runs."""


def replay(
    log: object,
    agents: Sequence[Any] = DEFAULT_AGENTS,
    *,
    method: str = "queue",
    delay: DelayLike | None = None,
    update_every: int | str | Sequence[int | str] = 1,
    horizon: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: bool | None = None,
    **columns: object,
) -> ReplayReport:
    """Compare agents, and uniform play, on a `Log`, or on a file or data frame with `read_log`'s arguments.

    Each estimate is the mean over `runs` shuffles of the log (200, or down to 40 for a long one). The
    width of its interval comes from as many runs again, on bootstrap samples of the log. `update_every` is one
    or more numbers of steps, or spans of time such as "1h" or "1d". A log with `doubts` is not ranked.
    """
    log = as_log(log, **columns)
    intervals = _intervals(log, update_every)
    playable = replace(log, doubts=[])  # the report gives them
    bandits = [ReplayBandit(playable, method, delay, every, horizon, rescale=True) for every in intervals]
    horizon = bandits[0].horizon
    if runs is None:
        runs = min(200, max(BOOTSTRAPS, STEP_BUDGET // horizon))
    runs = checks.whole("runs", runs, 2, 100_000)
    players = [as_player(agent) for agent in ([agents] if isinstance(agents, str) else agents)]
    players = [player for player in players if player.name != "uniform"]
    lineups = [[*players, as_player("uniform")]] + [players] * (len(bandits) - 1) * bool(players)
    sample_runs = _runs_by_sample(seed, first=runs, each=-(-runs // BOOTSTRAPS))
    checkpoints = np.unique(np.geomspace(1, horizon, 400).round())

    contenders = []
    with progress_bar(sum(map(len, lineups)) * (runs + sample_runs.size) * horizon, progress) as tick:
        options: dict[str, Any] = {"checkpoints": checkpoints, "jobs": jobs, "progress": tick}
        for bandit, lineup in zip(bandits, lineups, strict=False):
            plain = evaluate_many(lineup, bandit, runs, seed, **options)
            sampled = evaluate_many(
                lineup, bandit.bootstrapped(BOOTSTRAPS), sample_runs.ravel().tolist(), seed, **options
            )
            span = intervals[bandit.update_every]
            contenders += [_contender(*pair, bandit, span) for pair in zip(plain, sampled, strict=True)]
    return ReplayReport(
        log,
        method,
        checkpoints.astype(np.int64),
        contenders,
        best_arm=diagnostics.best_arm_value(log),
        arms_differ=diagnostics.arms_differ(log),
        delay=repr(bandits[0].delay) if delay is not None else None,
    )


def _intervals(log: Log, update_every: object) -> dict[int, str | None]:
    """Each in steps, with the span of time that it was given as."""
    given = update_every.split(",") if isinstance(update_every, str) else np.array(update_every, object, ndmin=1)
    if not len(given):
        raise checks.InputError("update_every needs at least one interval")
    is_streamed = log.timing.send == 1  # or else the span is rounded to whole sends
    return {
        log.timing.steps_in("update_every", every): every.strip() if is_streamed and str(every)[-1:].isalpha() else None
        for every in given
    }


def _runs_by_sample(seed: int, first: int, each: int) -> Ints:
    """Run numbers from `first` on: a row for each bootstrap sample, of `each` runs that replay it."""
    candidates = np.arange(first, first + BOOTSTRAPS * (2 * each + 40))
    samples = noise.episode_keys(noise.run_seeds(seed, candidates)) % BOOTSTRAPS
    return np.array([candidates[samples == sample][:each] for sample in range(BOOTSTRAPS)])


def _contender(plain: Result, sampled: Result, bandit: ReplayBandit, span: str | None) -> Contender:
    return Contender(
        agent=plain.agent,
        update_every=bandit.update_every,
        span=span,
        run_lengths=plain.steps,
        reached=(plain.steps[:, None] >= plain.checkpoints).sum(axis=0),
        runs=_per_step(plain, bandit.log),
        samples=_per_step(sampled, bandit.log).reshape(BOOTSTRAPS, -1, len(plain.checkpoints)).mean(axis=1),
    )


def _per_step(result: Result, log: Log) -> Floats:
    """Each run's reward for each step so far, in the log's units. A run that has ended keeps its last figure:
    leaving it out would favour the runs that were slow to settle on an arm."""
    final = (result.reward / np.maximum(result.steps, 1))[:, None]
    scaled = np.where(np.isnan(result.reward_curves), final, result.reward_curves / result.checkpoints)
    low, high = log.gains.reward_range
    return log.sign * (low + scaled * (high - low))
