"""What the rules share that plan for the steps left, from a Beta(1, 1) prior."""

import numpy as np

from delayed_bandit_env.agents.base import RealClock, checked_scale
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem


class LooksAhead(RealClock):
    needs = UNIT_REWARDS

    scale: float
    horizon: int
    means: Floats
    """Of each arm's posterior."""

    def __init__(self, scale: float = 1.0) -> None:
        self.scale = checked_scale(scale)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.horizon = problem.horizon
        self.means = np.full(problem.n_arms, 0.5)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.means[arm] = (self.sums[arm] + 1) / (self.counts[arm] + 2)

    @hot
    def steps_left(self, t: int) -> int:
        """Decision `t` is one of them."""
        return max(self.horizon - t + 1, 1)
