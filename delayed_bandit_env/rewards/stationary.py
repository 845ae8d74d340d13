"""Arms whose rewards are independent draws from a fixed law."""

import math
from typing import ClassVar

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_ARMS, InputError
from delayed_bandit_env.processes.arm_values import ArmDraw, ArmValues, as_arm_values, draw_arm_values
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.rewards import draws
from delayed_bandit_env.rewards.base import Payouts, Rewards


class Stationary(Rewards, named=False):
    """`means` is a list, or a draw such as `between(0, 1)` for each of `n_arms` arms."""

    law: ClassVar[int]
    stationary = True
    spread = 0.0

    def __init__(self, means: ArmValues, n_arms: int | None = None) -> None:
        self.means = as_arm_values("means", means, *self.limits)
        self.redrawn = isinstance(self.means, ArmDraw)
        if not isinstance(self.means, ArmDraw):
            if n_arms not in (None, len(self.means)):
                raise InputError(f"n_arms is {n_arms}, but there are {len(self.means)} means")
            n_arms, self.implied = len(self.means), ("n_arms",)
        self.n_arms = checks.whole("n_arms", n_arms, 1, MAX_ARMS)

    def draw(self, block: Block) -> Payouts:
        return Payouts(self.law, draw_arm_values(self.means, block)[:, None], self.spread)


class Bernoulli(Stationary):
    """Each arm pays 1 with the chance of its mean, and else 0."""

    law = draws.BERNOULLI


class Beta(Stationary):
    """Rewards in [0, 1], with variance mean * (1 - mean) / (concentration + 1)."""

    law = draws.BETA

    def __init__(self, means: ArmValues, n_arms: int | None = None, concentration: float = 4) -> None:
        super().__init__(means, n_arms)
        self.spread = self.concentration = checks.number("concentration", concentration, 1e-3, 1e6)


class Gaussian(Stationary):
    """Unbounded normal rewards."""

    law = draws.GAUSSIAN
    reward_range = (-math.inf, math.inf)

    def __init__(self, means: ArmValues, n_arms: int | None = None, sd: float = 1) -> None:
        super().__init__(means, n_arms)
        self.spread = self.sd = checks.number("sd", sd, 0, 1e20)
