"""A fingerprint of the tapes that a result met, cheap enough to take at every call."""

import hashlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from delayed_bandit_env.game.bandit import Bandit, SimulatedBandit
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys

if TYPE_CHECKING:
    from delayed_bandit_env.logs.log import Log

_CELLS, _BLOCK_STEPS = 2**20, 1024  # saved fingerprints depend on both
_LOGS: WeakKeyDictionary["Log", str] = WeakKeyDictionary()  # a replay evaluates one long log many times


def fingerprint(bandit: Bandit, seeds: Keys) -> str:
    """A built-in process is known by its whole text, a log by its rows, and any other process by what it draws."""
    hasher = hashlib.sha256()
    for part in _parts(bandit, seeds):
        if isinstance(part, str):
            hasher.update(f"{part}\n".encode())
        elif part is not None:  # single precision, because the last bit of a double differs between processors
            hasher.update(np.asarray(np.clip(np.asarray(part, np.float64), -1e30, 1e30), "<f4").tobytes())
    return hasher.hexdigest()[:20]


def _parts(bandit: Bandit, seeds: Keys) -> Iterator[Any]:
    yield f"{bandit.n_arms} {bandit.horizon} {bandit.reward_range}"
    if isinstance(bandit, SimulatedBandit):
        yield str(bandit.shuffle)
        if bandit.rewards.has_text_form():
            yield repr(bandit.rewards)
        else:
            yield from (part for block in _sample(bandit, seeds) for part in bandit.draw_payouts(block))
    else:
        from delayed_bandit_env.logs.bandit import ReplayBandit  # loads Polars, as a log already has

        if not isinstance(bandit, ReplayBandit):
            yield repr(bandit)
            return
        yield f"{_of_log(bandit.log)} {bandit.method} {bandit.update_every} {bandit.rescale} {bandit.n_bootstraps}"
    if bandit.delay is None or bandit.delay.has_text_form():
        yield repr(bandit.delay)
    else:
        yield from map(bandit.delay.draw, _sample(bandit, seeds))


def _sample(bandit: Bandit, seeds: Keys) -> Iterator[Block]:
    """Every step of as many runs as make a million steps-by-arms, and of at least one."""
    runs = max(1, _CELLS // (bandit.horizon * bandit.n_arms))
    block = Block(noise.episode_keys(np.sort(seeds)[:runs]), bandit.n_arms, bandit.horizon)
    while block.stop < bandit.horizon:
        block = block.following(max(1, min(_BLOCK_STEPS, _CELLS // bandit.n_arms)))
        yield block


def _of_log(log: "Log") -> str:
    if log not in _LOGS:
        rows = hashlib.sha256(np.ascontiguousarray(log.rows, "<f8").data).hexdigest()
        _LOGS[log] = f"{rows} {log.counts.tolist()} {log.lower_is_better}"
    return _LOGS[log]
