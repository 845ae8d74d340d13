"""Spreads a job's runs over threads, processes or any executor. The results never depend on how."""

import contextlib
import functools
import pickle
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.evaluation.job import Job
from delayed_bandit_env.evaluation.match import Scores
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats

Tick = Callable[[int], None]
Outcome = tuple[list[Scores], Floats]

WORTH_PROCESSES = 2.0
"""Seconds of interpreted work left, below which starting processes costs more than it saves."""
WORTH_A_BATCH = 2**17
"""Steps by arms. Less work than this is not split further."""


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


def run(job: Job, seeds: Keys, jobs: int | None, executor: Executor | None, tick: Tick) -> Outcome:
    scores: list[Scores] = []
    uniform_regret = np.empty(len(seeds))
    for first, (parts, uniform_part) in _outcomes(job, seeds, jobs, executor, tick):
        if len(uniform_part) == len(seeds):
            return parts, uniform_part
        scores = scores or job.blank_scores(len(seeds))
        uniform_regret[first : first + len(uniform_part)] = uniform_part
        for whole, part in zip(scores, parts, strict=True):
            whole.put(first, part)
    return scores, uniform_regret


def _outcomes(
    job: Job, seeds: Keys, jobs: int | None, executor: Executor | None, tick: Tick
) -> Iterator[tuple[int, Outcome]]:
    workers, compiled = count_jobs(jobs), all(job.compiled)
    size = job.batch_runs
    if workers > 1 or executor:
        least = WORTH_A_BATCH // (job.bandit.horizon * job.bandit.n_arms) if compiled else 1
        # Equal batches, and a few for each worker, so that all finish together.
        rounds = max(2 if compiled and not executor else 8, -(-len(seeds) // (size * workers)))
        size = min(size, max(1, least, -(-len(seeds) // (rounds * workers))))
    batches = {first: seeds[first : first + size] for first in range(0, len(seeds), size)}

    if executor is not None:
        yield from _elsewhere(executor, job, batches, tick)
        return
    if workers > 1:
        job.prepare(seeds)
    if compiled and min(workers, len(batches)) > 1:
        yield from _on_threads(job, batches, workers, tick)
    else:
        may_move = workers > 1
        for first in list(batches):
            started = time.perf_counter()
            yield first, job(batches.pop(first), tick)
            left = (time.perf_counter() - started) * len(batches)
            if may_move and left > WORTH_PROCESSES and (may_move := _pickles(job)):
                yield from _on_processes(job, batches, workers, tick)
                return


def _on_threads(job: Job, batches: dict[int, Keys], workers: int, tick: Tick) -> Iterator[tuple[int, Outcome]]:
    """Compiled code releases the GIL, so threads use every core and cost nothing to start."""
    abandoned, lock = threading.Event(), threading.Lock()

    def tick_or_stop(steps: int) -> None:
        if abandoned.is_set():
            raise InterruptedError
        with lock:
            tick(steps)

    with ThreadPoolExecutor(workers) as pool:
        try:
            yield from _gather(lambda seeds: pool.submit(job, seeds, tick_or_stop), batches, 2 * workers)
        finally:
            abandoned.set()


def _on_processes(job: Job, batches: dict[int, Keys], workers: int, tick: Tick) -> Iterator[tuple[int, Outcome]]:
    """loky needs no `__main__` guard, and sends classes that a script or a notebook defines."""
    import loky

    # New workers each time: reused ones would keep the old version of an edited agent.
    pool = loky.ProcessPoolExecutor(workers, initializer=_leave_ctrl_c_to_parent)
    try:
        yield from _elsewhere(pool, job, batches, tick)
    finally:
        pool.shutdown(kill_workers=True)


def _leave_ctrl_c_to_parent() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _elsewhere(pool: Executor, job: Job, batches: dict[int, Keys], tick: Tick) -> Iterator[tuple[int, Outcome]]:
    import cloudpickle

    packed = cloudpickle.dumps(job)
    for first, outcome in _gather(lambda seeds: pool.submit(_unpack_and_play, packed, seeds), batches, 512):
        tick(len(outcome[1]) * job.bandit.horizon * len(job.agents))
        yield first, outcome


def _unpack_and_play(packed: bytes, seeds: Keys) -> Outcome:
    job: Job = pickle.loads(packed)
    return job(seeds)


def _gather(
    submit: Callable[[Keys], Future[Outcome]], batches: dict[int, Keys], at_once: int
) -> Iterator[tuple[int, Outcome]]:
    waiting = list(reversed(batches))
    running: dict[Future[Outcome], int] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                first = waiting.pop()
                running[submit(batches[first])] = first
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()


def _pickles(job: Any) -> bool:
    import cloudpickle

    try:
        cloudpickle.dumps(job)
    except (TypeError, pickle.PicklingError):
        return False
    return True
