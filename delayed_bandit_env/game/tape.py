"""A tape holds every arm's reward and delay at every step, whatever the agent chooses."""

from typing import Annotated, Any, Protocol

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import BROADCAST
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import LEAST_SUCCESS, Floats, Ints
from delayed_bandit_env.rewards.base import Payouts
from delayed_bandit_env.rewards.draws import BERNOULLI, TABLE, draw_reward, succeeds

RAN_OUT = -1.0
"""In place of a delay: this arm has nothing left, and the run ends."""

Grid = Annotated[np.ndarray[tuple[int, int, int], np.dtype[np.float64]], BROADCAST]
DelayGrid = Annotated[np.ndarray[tuple[int, int, int, int], np.dtype[np.float64]], BROADCAST]
ArmOrder = Annotated[np.ndarray[tuple[int, int], np.dtype[np.int64]], BROADCAST]


class Tape(Protocol):
    """Steps `start` to `stop` of several runs."""

    start: int
    stop: int

    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float]:
        """The reward, and what the pull adds to the pseudo-regret and to the regret."""

    def delay(self, run: int, step: int, arm: int, reward: float) -> float:
        """Of the pull just made."""


@compilable
class SimulatedTape:
    """Its grids hold the arms as they were listed, and `order` maps the agent's arms to those."""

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
    steady: bool
    steady_means: np.ndarray[tuple[int, int], np.dtype[np.float64]]
    """Means that hold for the whole block, in the agent's order: the quick way to the usual case."""
    table: Grid
    delays: DelayGrid

    def __init__(self, block: Block, payouts: Payouts, delays: Floats, order: Ints, best: Ints) -> None:
        self.start, self.stop, self.n_arms = block.start, block.stop, block.n_arms
        self.law, self.spread = payouts.law, payouts.spread
        runs, steps = len(block.keys), block.stop - block.start
        self.order = np.broadcast_to(order, (runs, self.n_arms))
        self.means = np.broadcast_to(payouts.means, (runs, steps, self.n_arms))
        self.table = np.broadcast_to(payouts.table, (runs, steps, self.n_arms))
        self.delays = np.broadcast_to(delays, (2, self.n_arms, runs, steps))
        self.keys, self.best = block.keys, (self.order == best[:, None]).argmax(axis=1)
        self.steady = self.means.strides[1] == 0
        self.steady_means = np.take_along_axis(self.means[:, 0], self.order, axis=1)
        self.by_reward = self.delays.strides[0] != 0

    @hot
    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float]:
        mean, reward = self._payout(run, step, arm)
        best, expected_loss, loss = self.best[run], 0.0, 0.0
        if arm != best:
            best_mean, best_reward = self._payout(run, step, best)
            expected_loss, loss = best_mean - mean, best_reward - reward
        return reward, expected_loss, loss

    @hot
    def delay(self, run: int, step: int, arm: int, reward: float) -> Any:
        if self.by_reward and reward >= LEAST_SUCCESS:
            return self.delays[1, self.order[run, arm], run, step - self.start]
        return self.delays[0, self.order[run, arm], run, step - self.start]

    @hot
    def _payout(self, run: int, step: int, arm: int) -> tuple[float, float]:
        """The expected reward, and the drawn one."""
        mean = self.steady_means[run, arm] if self.steady else self.means[run, step - self.start, self.order[run, arm]]
        if self.law == TABLE:
            return mean, self.table[run, step - self.start, self.order[run, arm]]
        return mean, draw_reward(self.law, mean, self.spread, self.keys[run], step * self.n_arms + arm)


class SpelledOutTape:
    """One run's Bernoulli block with every pull worked out by NumPy. With few arms, Python reads it faster."""

    def __init__(self, tape: SimulatedTape) -> None:
        self.start, self.stop, best = tape.start, tape.stop, tape.best[:1]
        means = tape.means[0].take(tape.order[0], axis=1)
        cells = np.arange(tape.start * tape.n_arms, tape.stop * tape.n_arms, dtype=np.uint64).reshape(means.shape)
        rewards = succeeds(means, tape.keys[:1], cells).astype(np.float64)
        self.n_arms = tape.n_arms
        self.rewards, self.expected_losses, self.losses = (
            table.ravel().data for table in (rewards, means[:, best] - means, rewards[:, best] - rewards)
        )
        self.delay = _with_memoryviews(tape).delay

    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float]:
        cell = (step - self.start) * self.n_arms + arm
        return self.rewards[cell], self.expected_losses[cell], self.losses[cell]


def for_python(tape: Any) -> Any:
    """The same tape, yielding plain Python numbers, which interpreted code needs to read its first run."""
    few_coins = isinstance(tape, SimulatedTape) and tape.law == BERNOULLI and tape.n_arms <= 32
    return SpelledOutTape(tape) if few_coins else _with_memoryviews(tape)


def _with_memoryviews(tape: Any) -> Any:
    quick = object.__new__(type(tape))
    for name, value in vars(tape).items():
        setattr(quick, name, value.data if isinstance(value, np.ndarray) else value)
    return quick
