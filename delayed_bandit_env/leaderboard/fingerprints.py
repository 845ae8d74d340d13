"""Says whether two results met the same tapes.

A task's fingerprint starts with a hash of how its first tapes open. That is enough for built-in processes, whose
text says the rest. For any other process there follows a hash of everything that it draws in the scored runs.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.compilation.interpreted import with_memoryviews
from delayed_bandit_env.game.bandit import SimulatedBandit
from delayed_bandit_env.leaderboard.entries import SuiteRecord, TaskRecord
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.rewards import Table
from delayed_bandit_env.suites import Suite

# Stored fingerprints depend on all of these.
_OPENING_RUNS, _OPENING_PULLS = 2, 100
_OPENING_CELLS = 2**18
_BLOCK_CELLS, _BLOCK_STEPS = 2**20, 1024
_JOIN = "+"


def describe_suite(suite: Suite) -> SuiteRecord:
    tasks = []
    for task in suite.tasks:
        bandit = task.bandit()
        tapes = fingerprint(bandit, suite.seed_of(task.name), suite.runs)
        tasks.append(TaskRecord(name=task.name, family=task.family, settings=bandit.settings, tapes=tapes))
    return SuiteRecord(
        name=suite.name, runs=suite.runs, seed=suite.seed, scoring=suite.scoring, own_seeds=suite.own_seeds, tasks=tasks
    )


def same_suite(*records: SuiteRecord) -> bool:
    """Whether results on all these may be ranked together. Use it in place of `==`, and give it all at once.

    A file of release 0.1.0 has only the opening's hash, so it can match two suites that do not match each other.
    """
    shapes = {
        (record.name, record.runs, record.seed, record.scoring, record.own_seeds, len(record.tasks))
        for record in records
    }
    return len(shapes) == 1 and all(map(_same_task, zip(*(record.tasks for record in records), strict=True)))


def _same_task(records: tuple[TaskRecord, ...]) -> bool:
    whole = {record for record in records if _JOIN in record.tapes}
    short = set(records) - whole
    if len(whole) != 1 or len(short) != 1:
        return len(whole | short) == 1
    (full,), (brief,) = whole, short
    spelling = brief.delay if "scipy.stats." in brief.delay else full.delay  # 0.1.0 spelt SciPy's laws otherwise
    as_then = {"tapes": full.tapes.partition(_JOIN)[0], "settings": {**full.settings, "delay": spelling}}
    return brief == full.model_copy(update=as_then)


def fingerprint(bandit: SimulatedBandit, seed: int, runs: int) -> str:
    opening = _hash(_opening(bandit, _keys(seed, _OPENING_RUNS)))
    keys, own = _keys(seed, runs), []
    if not bandit.rewards.has_text_form():
        own.append(_hash(_all_rewards(bandit, keys)))
    if not bandit.delay.has_text_form():
        own.append(_hash(_all_delays(bandit, keys)))
    return _JOIN.join([opening, *own])


def _opening(bandit: SimulatedBandit, keys: Keys) -> Iterator[NDArray[Any]]:
    """The runs' totals, and the first run's opening means and delays, with some pulls."""
    reel = bandit.reel(keys)
    stretch: Any = reel.advance(max(1, _OPENING_CELLS // bandit.n_arms))
    tape, readable, pulls = stretch.tape, with_memoryviews(stretch), []
    for turn, step in enumerate(np.linspace(0, stretch.stop - 1, _OPENING_PULLS).astype(int).tolist()):
        pull = 0, step, turn % bandit.n_arms
        payout = readable.tape.payout(*pull)
        pulls.append((payout[1], *readable.comparator.losses(readable.tape, *pull, *payout)[:2]))
    return map(
        _rounded,
        (reel.uniform_regret, pulls, tape.means_by_step()[0], np.minimum(tape.delays[:, :, 0], bandit.horizon)),
    )


def _all_rewards(bandit: SimulatedBandit, keys: Keys) -> Iterator[NDArray[Any]]:
    yield _rounded(bandit.rewards.limits)
    for block in _blocks(bandit, keys[:1] if type(bandit.rewards) is Table else keys):  # all runs read one table
        payouts = bandit.draw_payouts(block)
        yield from map(_rounded, ([payouts.law, payouts.spread], payouts.means))
        if payouts.rows is not None:
            yield np.asarray(payouts.rows, "<i4")
        if payouts.table is not payouts.means:
            yield _rounded(payouts.table)


def _all_delays(bandit: SimulatedBandit, keys: Keys) -> Iterator[NDArray[Any]]:
    for block in _blocks(bandit, keys):
        yield np.asarray(np.minimum(bandit.draw_delays(block), bandit.horizon), "<i4")


def _blocks(bandit: SimulatedBandit, keys: Keys) -> Iterator[Block]:
    """Every step of every run, in little memory."""
    steps = max(1, min(_BLOCK_STEPS, _BLOCK_CELLS // bandit.n_arms))
    runs = max(1, _BLOCK_CELLS // (steps * bandit.n_arms))
    for first in range(0, len(keys), runs):
        block = Block(keys[first : first + runs], bandit.n_arms, bandit.horizon)
        while block.stop < bandit.horizon:
            block = block.following(steps)
            yield block


def _keys(seed: int, runs: int) -> Keys:
    return noise.episode_keys(noise.run_seeds(seed, np.arange(runs)))


def _rounded(numbers: Any) -> NDArray[Any]:
    """To single precision, because the last bit of a double differs between processors."""
    return np.asarray(np.minimum(numbers, 1e30), "<f4")


def _hash(parts: Iterable[NDArray[Any]]) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part.tobytes())
    return hasher.hexdigest()[:20]
