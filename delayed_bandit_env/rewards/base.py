"""The reward process."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.process import Process
from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.rewards.draws import TABLE


class Payouts(NamedTuple):
    """One block's rewards. Both arrays broadcast to (run, step, arm); only the law TABLE reads `table`."""

    law: int
    means: Floats
    spread: float = 0.0
    table: Floats = np.zeros(())
    rows: Ints | None = None
    """For means that seldom change: `means` then has only the different rows, and this says which holds at each
    (run, step)."""


class Rewards(Process, named=False):
    """Says what each arm pays. To add your own, subclass this, set `n_arms` and write `sample`."""

    n_arms: int
    reward_range: tuple[float, float] = (0.0, 1.0)
    steps: int | None = None
    """How many steps the process holds, if it ends."""
    stationary = False
    redrawn = False
    """Whether each episode draws its arms anew, so that no agent can memorise which is best."""

    def sample(self, rng: np.random.Generator, steps: Ints) -> ArrayLike:
        """A row of rewards for each of `steps`."""
        raise InputError(f"{type(self).__name__} needs the method sample(rng, steps)")

    def expected(self, steps: Ints) -> ArrayLike | None:
        """The expected rewards, as one row or a row for each step. Without them, the drawn ones stand in."""
        return None

    def draw(self, block: Block) -> Payouts:
        """The rewards of a block of steps, for each of its runs."""

        def checked(own: Rewards, rng: np.random.Generator, steps: Ints) -> Floats:
            table = checks.numbers(f"the rewards of {self}", own.sample(rng, steps), *self.limits, ndim=2)
            if table.shape != (len(steps), self.n_arms):
                raise InputError(f"{self}.sample gave shape {table.shape}, not {(len(steps), self.n_arms)}")
            return table

        table = block.sampled(self, checked)
        if (expected := self.expected(block.steps)) is None:
            return Payouts(TABLE, table, table=table)
        means = checks.numbers(f"{self}.expected", np.atleast_2d(expected), *self.limits, ndim=2)
        return Payouts(TABLE, means, table=table)

    @property
    def limits(self) -> tuple[float, float]:
        """`reward_range`, but finite."""
        return max(self.reward_range[0], -1e30), min(self.reward_range[1], 1e30)
