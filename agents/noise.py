"""How far rewards scatter, for the rules that also take rewards outside [0, 1]."""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import Rule
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.protocols import Problem, within_unit


class PoolsVariance(Rule):
    """Estimates one variance for all arms, from each reward's distance to its own arm's mean."""

    bounded: bool
    """Whether the rule's form for rewards in [0, 1] applies."""
    squares: float
    freedom: float

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.bounded = within_unit(problem.reward_range)
        self.squares = self.freedom = 0.0

    @hot
    def pool(self, arm: int, reward: float) -> None:
        """Take in a reward that has just been tallied."""
        count = self.counts[arm]
        if not self.bounded and count > 1:
            deviation = reward - self.sums[arm] / count
            self.squares += deviation * deviation * count / (count - 1)
            self.freedom += 1


class SubGaussianRule(PoolsVariance):
    """A rule whose confidence bounds grow with the rewards' standard deviation.

    That is `sd` if it is given, or else half of a finite reward range, or else the pooled estimate.
    """

    sd: float | None = None
    known_sd: float
    """Infinite if it must be estimated."""
    least_count: float
    """An arm with fewer rewards has no bounds yet."""

    def __init__(self, sd: float | None = None) -> None:
        self.sd = None if sd is None else checks.number("sd", sd, 0, 1e100)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.known_sd = 0.5 if self.bounded else (problem.reward_range[1] - problem.reward_range[0]) / 2
        if self.sd is not None:
            self.bounded, self.known_sd = False, self.sd
        # An estimate from a few rewards can be far too small, and would shut out a good arm for ever.
        self.least_count = 1.0 if self.known_sd < math.inf else max(2.0, math.log(problem.horizon))

    @hot
    def noise(self) -> float:
        """The standard deviation to go by."""
        return self.known_sd if self.known_sd < math.inf else math.sqrt(self.squares / max(self.freedom, 1.0))
