"""Bernoulli arms whose means change during a run."""

import math

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_ARMS, MAX_HORIZON, InputError
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.arm_values import ArmDraw, ArmValues, as_arm_values
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.rewards.base import Payouts, Rewards
from delayed_bandit_env.rewards.draws import BERNOULLI


class Piecewise(Rewards):
    """A row of Bernoulli means for each of so many equal parts of the horizon."""

    def __init__(self, means: ArrayLike) -> None:
        self.means = checks.numbers("piecewise's means (parts by arms)", means, 0, 1, ndim=2)
        self.n_arms = checks.whole("the number of arms", self.means.shape[1], 1, MAX_ARMS)

    def draw(self, block: Block) -> Payouts:
        parts = block.steps * len(self.means) // block.horizon
        return Payouts(BERNOULLI, self.means[parts[0] : parts[-1] + 1], rows=parts - parts[0])


class Jumping(Rewards):
    """With chance 1 / every at each step the means are drawn anew: all together, or each on its own chance."""

    redrawn = True

    def __init__(self, means: ArmValues, n_arms: int, every: float, together: bool = True) -> None:
        law = as_arm_values("jumping's means", means, 0, 1)
        if not isinstance(law, ArmDraw):
            raise InputError("jumping draws its means, so give it a law such as between(0, 1); piecewise takes lists")
        self.means, self.n_arms = law, checks.whole("n_arms", n_arms, 1, MAX_ARMS)
        self.every, self.together = checks.number("every", every, 1, MAX_HORIZON), checks.flag("together", together)

    def draw(self, block: Block) -> Payouts:
        rows, jumps = _jumps(block.part(0), 1 if self.together else self.n_arms, self.every)
        return Payouts(BERNOULLI, self.means.quantile(_uniform_after(jumps, block.part(1), self.n_arms)), rows=rows)


class Seasonal(Rewards):
    """Each mean is 0.5 + 0.3 sin(2π (t / period + phase)), with its own phase and a period of 3,000 to 8,000 steps."""

    redrawn = True

    def __init__(self, n_arms: int) -> None:
        self.n_arms = checks.whole("n_arms", n_arms, 1, MAX_ARMS)

    def draw(self, block: Block) -> Payouts:
        phase, period = block.part(0).uniform_by_arm(), 3000 + 5000 * block.part(1).uniform_by_arm()
        turns = block.steps[:, None] / period[:, None] + phase[:, None]
        return Payouts(BERNOULLI, 0.5 + 0.3 * np.sin(2 * math.pi * turns))


class Tide(Rewards):
    """A common level from 0.1 to 0.7, drawn anew with chance 0.001 a step, plus each arm's fixed lift of up to 0.2."""

    redrawn = True

    def __init__(self, n_arms: int) -> None:
        self.n_arms = checks.whole("n_arms", n_arms, 1, MAX_ARMS)

    def draw(self, block: Block) -> Payouts:
        rows, jumps = _jumps(block.part(0), 1, 1000)
        level, lift = 0.1 + 0.6 * _uniform_after(jumps, block.part(1), 1), 0.2 * block.part(2).uniform_by_arm()
        return Payouts(BERNOULLI, level + lift[:, None], rows=rows)


def _jumps(block: Block, clocks: int, every: float) -> tuple[Ints, Ints]:
    """Each clock jumps with chance 1 / every at each step after the first, and any jump starts a new row.

    Returns the row of each (run, step), and the jumps so far of each (run, row, clock).
    """
    runs, steps = len(block.keys), block.stop - block.start
    past, latest = block.memory.setdefault("jumps", np.zeros((2, runs, clocks), np.int64))
    ahead = math.ceil(steps / every) + 4
    while (times := latest[..., None] + _waits(block, past, ahead, every).cumsum(axis=2))[..., -1].min() < block.stop:
        ahead *= 2
    inside = times < block.stop
    run, clock, _ = inside.nonzero()
    step = times[inside] - block.start
    begins = np.zeros((runs, steps), np.bool_)
    begins[run, step] = True
    rows = begins.cumsum(axis=1)
    jumps = np.zeros((runs, rows[:, -1].max() + 1, clocks), np.int64)
    jumps[:, 0] = past
    jumps[run, rows[run, step], clock] = 1
    block.memory["jumps"] = past + inside.sum(axis=2), np.maximum(latest, (times * inside).max(axis=2))
    return rows, jumps.cumsum(axis=1)


def _waits(block: Block, past: Ints, count: int, every: float) -> Ints:
    """The steps before each of the next jumps: geometric, which spares a draw at every step."""
    clocks = past.shape[1]
    numbers = (past[..., None] + np.arange(count)) * clocks + np.arange(clocks)[:, None]
    chances = noise.uniform(block.keys[:, None, None], numbers.astype(np.uint64))
    rate = -math.log1p(-1 / every) if every > 1 else math.inf
    return np.asarray(1 - np.log(chances) / rate).astype(np.int64)


def _uniform_after(jumps: Ints, block: Block, width: int) -> Floats:
    """For each (run, row), so many draws, each of which is new after a jump."""
    return np.asarray(noise.uniform(block.keys[:, None, None], (jumps * width + np.arange(width)).astype(np.uint64)))
