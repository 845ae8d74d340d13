"""Rewards that are not independent from step to step: the adversarial sequences, and a user's table."""

import math

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_ARMS, MAX_HORIZON
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.rewards.base import Payouts, Rewards
from delayed_bandit_env.rewards.draws import BERNOULLI, TABLE


def _one_and_rest(one: float, rest: float, n_arms: int) -> Floats:
    return np.array([one] + [rest] * (n_arms - 1))


def _in_phases(rows: ArrayLike, changes: ArrayLike, block: Block) -> Payouts:
    """Bernoulli arms that move to the next row of means at each change, and start over after the last."""
    means = np.asarray(rows)
    phase = np.searchsorted(np.asarray(changes), block.steps, side="right")
    return Payouts(BERNOULLI, means.take(phase % len(means), axis=0))


class Switching(Rewards):
    """The arm that leads for the first fifth falls behind, and the worst arm becomes the best."""

    n_arms = 5

    def draw(self, block: Block) -> Payouts:
        rows = [[0.4, 0.4, 0.4, 0.9, 0.1], [0.4, 0.4, 0.4, 0.3, 0.7]]
        return _in_phases(rows, [block.horizon // 5], block)


class LateStart(Rewards):
    """Nothing pays for the first quarter; then one arm has mean 0.9 and the rest 0.6."""

    def __init__(self, n_arms: int = 10) -> None:
        self.n_arms = checks.whole("n_arms", n_arms, 1, MAX_ARMS)

    def draw(self, block: Block) -> Payouts:
        rows = [np.zeros(self.n_arms), _one_and_rest(0.9, 0.6, self.n_arms)]
        return _in_phases(rows, [block.horizon // 4], block)


class Drifting(Rewards):
    """The best arm and the rest have means (1, 0.875), then (0.125, 0), in phases that grow by 1.6."""

    def __init__(self, n_arms: int = 8) -> None:
        self.n_arms = checks.whole("n_arms", n_arms, 1, MAX_ARMS)

    def draw(self, block: Block) -> Payouts:
        rows = [_one_and_rest(1.0, 0.875, self.n_arms), _one_and_rest(0.125, 0.0, self.n_arms)]
        lengths = [round(1.6**phase) for phase in range(math.ceil(math.log(MAX_HORIZON, 1.6)))]
        return _in_phases(rows, np.cumsum(lengths), block)


class Blocks(Rewards):
    """One arm has mean 0.6 and the rest 0.5, and each drawn row of rewards repeats (thesis, section 3.3)."""

    stationary = True

    def __init__(self, n_arms: int = 5, repeat: int = 101) -> None:
        self.n_arms = checks.whole("n_arms", n_arms, 1, MAX_ARMS)
        self.repeat = checks.whole("repeat", repeat, 1, MAX_HORIZON)

    def draw(self, block: Block) -> Payouts:
        means = _one_and_rest(0.6, 0.5, self.n_arms)
        rows = block.steps // self.repeat
        cells = np.arange(rows[0] * self.n_arms, (rows[-1] + 1) * self.n_arms)
        drawn = block.uniform_at(cells).reshape(len(block.keys), -1, self.n_arms) < means
        return Payouts(TABLE, means, table=drawn.astype(np.float64).take(rows - rows[0], axis=1))


class Table(Rewards, named=False):
    """A fixed table of rewards, steps by arms."""

    def __init__(self, rewards: ArrayLike) -> None:
        self.rewards = checks.numbers("rewards (steps by arms)", rewards, -1e30, 1e30, ndim=2)
        self.steps = len(self.rewards)
        self.n_arms = checks.whole("the number of arms", self.rewards.shape[1], 1, MAX_ARMS)
        if self.rewards.min() < 0 or self.rewards.max() > 1:
            self.reward_range = (-math.inf, math.inf)

    def draw(self, block: Block) -> Payouts:
        table = self.rewards[block.start : block.stop]
        return Payouts(TABLE, table, table=table)

    def __repr__(self) -> str:
        return f"a table of {self.steps} steps by {self.n_arms} arms"
