"""Spreads a job's runs over threads, processes or any executor. The results never depend on how."""

import contextlib
import functools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.compilation.checked.watch import stop_when
from delayed_bandit_env.evaluation.job import Job, Tick
from delayed_bandit_env.evaluation.workers import Batches, ExecutorError, gather, play_on
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.processes.noise import Keys

WORTH_PROCESSES = 2.0
"""Seconds of interpreted work left, below which starting processes costs more than it saves."""


def count_jobs(jobs: int | None) -> int:
    if jobs is None or jobs == -1:
        return _cores()
    return checks.whole("jobs", jobs, 1, 4096)


@functools.cache
def _cores() -> int:
    import loky

    return int(loky.cpu_count())


@contextlib.contextmanager
def progress_bar(total: int, shown: bool | Tick | None, label: str = "") -> Iterator[Tick]:
    """By default the bar appears only on a terminal, and only after a second. A function replaces it."""
    if callable(shown):
        yield shown
        return
    from tqdm import tqdm

    hidden = None if shown is None else not shown
    with tqdm(total=total, desc=label, unit="step", unit_scale=True, delay=1, leave=False, disable=hidden) as bar:
        yield bar.update  # type: ignore[misc]


def run(job: Job, seeds: Keys, jobs: int | None, executor: Executor | None, tick: Tick) -> list[Scores]:
    """Each player's scores."""
    scores: list[Scores] = []
    for first, parts in _outcomes(job, seeds, jobs, executor, tick):
        if len(parts[0].steps) == len(seeds):
            return parts
        scores = scores or job.blank_scores(len(seeds))
        for whole, part in zip(scores, parts, strict=True):
            whole.put(first, part)
    return scores


def _outcomes(
    job: Job, seeds: Keys, jobs: int | None, executor: Executor | None, tick: Tick
) -> Iterator[tuple[int, list[Scores]]]:
    workers, compiled = count_jobs(jobs), all(job.compiled)
    size = job.batch_runs
    if workers > 1 or executor:
        job.prepare(seeds)
        # Equal batches, and a few for each worker, so that all finish together.
        rounds = max(2 if compiled and not executor else 8, -(-len(seeds) // (size * workers)))
        size = min(size, max(1, job.least_runs, -(-len(seeds) // (rounds * workers))))
    batches = {first: seeds[first : first + size] for first in range(0, len(seeds), size)}

    if executor is not None:
        if not all(player.built_in for player in job.players):
            _require_agreement(executor, job, seeds[:1])
        yield from _elsewhere(executor, job, batches, tick)
        return
    if compiled and min(workers, len(batches)) > 1:
        yield from _on_threads(job, batches, workers, tick)
    else:
        may_move = workers > 1
        for first in list(batches):
            started, batch = time.perf_counter(), batches.pop(first)
            yield first, (outcome := job(batch, tick))
            if may_move and (time.perf_counter() - started) * len(batches) > WORTH_PROCESSES:
                with _processes(workers) as pool:
                    if may_move := _agrees(pool, job, batch[:1], outcome):
                        yield from _elsewhere(pool, job, batches, tick)
                        return


def _on_threads(job: Job, batches: Batches, workers: int, tick: Tick) -> Iterator[tuple[int, list[Scores]]]:
    """Compiled code releases the GIL, so threads use every core and cost nothing to start."""
    abandoned, lock = threading.Event(), threading.Lock()

    def tick_or_stop(steps: int) -> None:
        if abandoned.is_set():
            raise InterruptedError
        with lock:
            tick(steps)

    with ThreadPoolExecutor(workers, initializer=stop_when, initargs=(abandoned,)) as pool:
        try:
            yield from gather(lambda seeds: pool.submit(job, seeds, tick_or_stop), batches, 2 * workers)
        finally:
            abandoned.set()


@contextlib.contextmanager
def _processes(workers: int) -> Iterator[Executor]:
    """loky needs no `__main__` guard, and sends classes that a script or a notebook defines."""
    import loky

    pool = loky.ProcessPoolExecutor(workers, initializer=_leave_ctrl_c_to_parent)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _leave_ctrl_c_to_parent() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _agrees(pool: Executor, job: Job, seeds: Keys, outcome: list[Scores]) -> bool:
    """Whether a worker repeats a run that was played here. A snapshot cannot hold a patched library, for one."""
    try:
        return _same_first_run(dict(play_on(pool, job, {0: seeds}))[0], outcome)
    except ExecutorError:
        return False


def _require_agreement(executor: Executor, job: Job, seeds: Keys) -> None:
    there, here = dict(play_on(executor, job, {0: seeds}))[0], job(seeds)
    if not _same_first_run(there, here) and _same_first_run(here, job(seeds)):  # some agents never repeat a run
        raise ExecutorError(
            "a worker plays the agent differently than this process does. It depends on something that is not sent"
            " along, such as a file, an environment variable or a library's version: keep that in the agent instead"
        )


def _same_first_run(outcome: list[Scores], other: list[Scores]) -> bool:
    pairs = zip(outcome, other, strict=True)
    return all(np.allclose(one.regret_curves[0], two.regret_curves[0], 1e-9, equal_nan=True) for one, two in pairs)


def _elsewhere(executor: Executor, job: Job, batches: Batches, tick: Tick) -> Iterator[tuple[int, list[Scores]]]:
    for first, outcome in play_on(executor, job, batches):
        tick(len(outcome[0].steps) * job.bandit.horizon * len(job.players))
        yield first, outcome
