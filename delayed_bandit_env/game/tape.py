"""A tape holds every arm's reward and delay at every step, whatever the agent chooses."""

from typing import Annotated, Any, Protocol

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import BROADCAST
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.rewards.base import Payouts
from delayed_bandit_env.rewards.draws import TABLE, draw_reward

RAN_OUT = -1.0
"""In place of a delay: this arm has nothing left, and the run ends."""

Grid = Annotated[np.ndarray[tuple[int, int, int], np.dtype[np.float64]], BROADCAST]
DelayGrid = Annotated[np.ndarray[tuple[int, int, int, int], np.dtype[np.float64]], BROADCAST]
ArmOrder = Annotated[np.ndarray[tuple[int, int], np.dtype[np.int64]], BROADCAST]


class Tape(Protocol):
    """Steps `start` to `stop` of several runs."""

    start: int
    stop: int

    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float, float]:
        """The reward, its delay, and what the pull adds to the pseudo-regret and to the regret."""


@compilable
class SimulatedTape:
    """Its arrays hold the arms as they were listed, and `order` maps the agent's arms to those."""

    start: int
    stop: int
    n_arms: int
    law: int
    by_reward: bool
    spread: float
    keys: Keys
    best: Ints
    order: ArmOrder
    means: Grid
    table: Grid
    delays: DelayGrid

    def __init__(self, block: Block, payouts: Payouts, delays: Floats, order: Ints, best: Ints) -> None:
        self.start, self.stop, self.n_arms = block.start, block.stop, block.n_arms
        self.law, self.spread = payouts.law, payouts.spread
        self.keys, self.best = block.keys, best
        runs, steps = len(block.keys), block.stop - block.start
        self.order = np.broadcast_to(order, (runs, self.n_arms))
        self.means = np.broadcast_to(payouts.means, (runs, steps, self.n_arms))
        self.table = np.broadcast_to(payouts.table, (runs, steps, self.n_arms))
        self.delays = np.broadcast_to(delays, (2, self.n_arms, runs, steps))
        self.by_reward = self.delays.strides[0] != 0

    @hot
    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float, float]:
        arm, best, row = self.order[run, arm], self.best[run], step - self.start
        mean = self.means[run, row, arm]
        reward = self._reward(run, step, arm, mean)
        delay = self.delays[0, arm, run, row]
        if self.by_reward and reward >= 0.5:
            delay = self.delays[1, arm, run, row]
        if arm == best:
            return reward, delay, 0.0, 0.0
        best_mean = self.means[run, row, best]
        return reward, delay, best_mean - mean, self._reward(run, step, best, best_mean) - reward

    @hot
    def _reward(self, run: int, step: int, arm: int, mean: float) -> Any:
        if self.law == TABLE:
            return self.table[run, step - self.start, arm]
        return draw_reward(self.law, mean, self.spread, self.keys[run], step * self.n_arms + arm)


def for_python(tape: Any) -> Any:
    """A tape on the same memory that yields plain Python numbers, which interpreted code needs to read it."""
    quick = object.__new__(type(tape))
    for name, value in vars(tape).items():
        setattr(quick, name, value.data if isinstance(value, np.ndarray) else value)
    return quick
