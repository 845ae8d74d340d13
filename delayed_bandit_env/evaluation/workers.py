"""Plays a job's batches on an executor, and tells the executor's failures from the agent's."""

import pickle
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import TypeVar

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.job import Job
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.processes.noise import Keys

Batches = dict[int, Keys]
"""The seeds of each batch, under the position of its first run."""

T = TypeVar("T")

_SECONDS_BETWEEN_PINGS = 2
_IN_FLIGHT = 512
_live_jobs: dict[str, Job] = {}
"""For an executor that works in this process, where unpickling would overwrite the user's own classes."""


class ExecutorError(InputError):
    """The executor or one of its workers failed. That says nothing about the agent."""


def play_on(executor: Executor, job: Job, batches: Batches) -> Iterator[tuple[int, list[Scores]]]:
    token = uuid.uuid4().hex
    _live_jobs[token] = job
    try:
        packed = b"" if isinstance(executor, ThreadPoolExecutor) else _packed(job)
        for first, outcome in _outcomes(executor, token, packed, batches):
            if isinstance(outcome, str):
                job(batches[first])  # if the fault is the agent's, it happens here too, and with its traceback
                raise ExecutorError(f"a worker failed on runs that play well in this process: {outcome}")
            yield first, outcome
    finally:
        del _live_jobs[token]


def _packed(job: Job) -> bytes:
    from delayed_bandit_env.players.snapshots import snapshot

    try:
        return snapshot(job)
    except Exception as error:
        mend = "It travels with the globals that its code names: create such a thing in reset instead"
        cause = str(error) if isinstance(error, pickle.PicklingError) else f"{error}. {mend}"
        raise ExecutorError(f"the agent cannot be sent to workers: {cause}") from error


def _outcomes(
    executor: Executor, token: str, packed: bytes, batches: Batches
) -> Iterator[tuple[int, list[Scores] | str]]:
    def ping() -> None:
        """A Dask client whose cluster is gone never settles its futures, but it does refuse new work."""
        executor.submit(int).cancel()

    try:
        yield from gather(lambda seeds: executor.submit(_play, token, packed, seeds), batches, _IN_FLIGHT, ping)
    except Exception as error:
        raise ExecutorError(f"the executor failed: {type(error).__name__}: {error}") from error


def _play(token: str, packed: bytes, seeds: Keys) -> list[Scores] | str:
    job = _live_jobs.get(token) or pickle.loads(packed)
    try:
        return job(seeds)
    except Exception as error:
        return f"{type(error).__name__}: {error}"


def gather(
    submit: Callable[[Keys], Future[T]], batches: Batches, at_once: int, ping: Callable[[], object] = int
) -> Iterator[tuple[int, T]]:
    """Each batch's result as it comes. `ping` is called whenever none has come for a while."""
    waiting = list(reversed(batches))
    running: dict[Future[T], int] = {}
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                first = waiting.pop()
                running[submit(batches[first])] = first
            if not wait(running, _SECONDS_BETWEEN_PINGS, FIRST_COMPLETED).done:
                ping()
            for future in [future for future in running if future.done()]:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
