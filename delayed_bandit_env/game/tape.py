"""A tape holds every arm's reward and delay at every step, whatever the agent chooses."""

from typing import Annotated, Protocol

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import BROADCAST
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import LEAST_SUCCESS, Floats, Ints
from delayed_bandit_env.rewards.base import Payouts
from delayed_bandit_env.rewards.draws import BERNOULLI, TABLE, draw_reward, succeeds

Grid = Annotated[np.ndarray[tuple[int, int, int], np.dtype[np.float64]], BROADCAST]
DelayGrid = Annotated[np.ndarray[tuple[int, int, int, int], np.dtype[np.float64]], BROADCAST]
Indices = Annotated[np.ndarray[tuple[int, int], np.dtype[np.int64]], BROADCAST]


class Tape(Protocol):
    """A block of steps of several runs."""

    def take(self, run: int, arm: int) -> bool:
        """Use up a pull of this arm. False means that there is none left, and so the run has ended."""

    def payout(self, run: int, step: int, arm: int) -> tuple[float, float]:
        """The expected reward, and the drawn one."""

    def delay(self, run: int, step: int, arm: int, reward: float) -> float:
        """How many steps late that reward is reported. It may be infinite."""


@compilable
class SimulatedTape:
    """Its grids hold the arms as they were listed, and `order` maps the agent's arms to those."""

    start: int
    n_arms: int
    law: int
    by_reward: bool
    spread: float
    keys: Keys
    order: Indices
    means: Grid
    rows: Indices
    """Runs by steps: which row of `means` holds."""
    steady: bool
    steady_means: np.ndarray[tuple[int, int], np.dtype[np.float64]]
    """Means that hold for the whole block, in the agent's order: the quick way to the usual case."""
    table: Grid
    delays: DelayGrid

    def __init__(self, block: Block, payouts: Payouts, delays: Floats, order: Ints) -> None:
        self.start, self.n_arms, self.keys = block.start, block.n_arms, block.keys
        self.law, self.spread = payouts.law, payouts.spread
        runs, steps = len(block.keys), block.stop - block.start
        self.order = np.broadcast_to(order, (runs, self.n_arms))
        self.rows = np.broadcast_to(np.arange(steps) if payouts.rows is None else payouts.rows, (runs, steps))
        n_rows = steps if payouts.rows is None else payouts.means.shape[-2]
        self.means = np.broadcast_to(payouts.means, (runs, n_rows, self.n_arms))
        self.table = np.broadcast_to(payouts.table, (runs, steps, self.n_arms))
        self.delays = np.broadcast_to(delays, (2, self.n_arms, runs, steps))
        self.steady = self.means.strides[1] == 0
        self.steady_means = np.take_along_axis(self.means[:, 0], self.order, axis=1)
        self.by_reward = self.delays.strides[0] != 0

    @hot
    def take(self, run: int, arm: int) -> bool:
        return True

    @hot
    def payout(self, run: int, step: int, arm: int) -> tuple[float, float]:
        if self.steady:
            mean = self.steady_means[run, arm]
        else:
            mean = self.means[run, self.rows[run, step - self.start], self.order[run, arm]]
        if self.law == TABLE:
            return mean, self.table[run, step - self.start, self.order[run, arm]]
        return mean, draw_reward(self.law, mean, self.spread, self.keys[run], step * self.n_arms + arm)

    @hot
    def delay(self, run: int, step: int, arm: int, reward: float) -> float:
        if self.by_reward and reward >= LEAST_SUCCESS:
            return float(self.delays[1, self.order[run, arm], run, step - self.start])
        return float(self.delays[0, self.order[run, arm], run, step - self.start])

    def means_by_step(self) -> Floats:
        """Runs by steps by arms."""
        return self.means[np.arange(len(self.rows))[:, None], self.rows]

    def toss_ahead(self) -> None:
        """For interpreted code: with few Bernoulli arms, NumPy draws them all faster than Python draws one."""
        if self.law == BERNOULLI and self.n_arms <= 32:
            steps = np.arange(self.start, self.start + self.rows.shape[1])
            cells = steps[:, None] * self.n_arms + self.order.argsort(axis=1)[:, None]
            tossed = succeeds(self.means_by_step(), self.keys[:, None, None], cells.astype(np.uint64))
            self.law, self.table = TABLE, tossed.astype(np.float64)
