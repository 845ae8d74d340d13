"""Elimination under delay (Lancewicki, Segal, Koren and Mansour 2021).

Pull each active arm once, then drop every arm whose upper bound is below another's lower bound.
"""

import math

import numpy as np

from delayed_bandit_env.agents.base import CountsPulls, any_arm, checked_scale
from delayed_bandit_env.agents.noise import SubGaussianRule
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Ints, Problem


class Elimination(CountsPulls):
    scale: float = 1.0
    confidence: float
    active: Ints
    n_active: int
    position: int

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.confidence = self.scale * self.scale * 2 * math.log(problem.horizon)
        self.n_active, self.position = problem.n_arms, 0
        self.active = np.zeros(problem.n_arms, np.int64)
        for arm in range(problem.n_arms):  # a random order, so that no position is favoured
            other = any_arm(arm + 1, rng)
            self.active[arm] = self.active[other]
            self.active[other] = arm

    def bounds(self, arm: int) -> tuple[float, float]:
        """The lower and the upper bound on an arm's mean."""
        raise NotImplementedError

    @hot
    def choose(self, t: int) -> int:
        if self.position == self.n_active:
            self._eliminate()
            self.position = 0
        self.position += 1
        return int(self.active[self.position - 1])

    @hot
    def _eliminate(self) -> None:
        bar = -math.inf
        for index in range(self.n_active):
            lower, self.scores[index] = self.bounds(self.active[index])
            bar = max(bar, lower)
        kept = 0
        for index in range(self.n_active):
            if self.scores[index] >= bar:
                self.active[kept] = self.active[index]
                kept += 1
        self.n_active = kept


@compilable
class SuccessiveElimination(Elimination, SubGaussianRule):
    """Elimination with the observed mean, give or take sqrt(2 ln T / n).

    Pulls each active arm in turn, and drops one whose upper bound is below another's lower bound. T is the horizon,
    and `n` is an arm's number of rewards so far. An arm without a reward stays. From Lancewicki, Segal, Koren and
    Mansour (2021).

    Args:
        scale: scales the radius. Small values make it drop arms sooner.
        sd: the rewards' standard deviation: the radius is multiplied by `2 sd`. See `UCB1`.

    >>> from delayed_bandit_env import play
    >>> round(play(SuccessiveElimination(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    50.0
    """

    def __init__(self, scale: float = 1.0, sd: float | None = None) -> None:
        super().__init__(sd)
        self.scale = checked_scale(scale)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.pool(arm, reward)

    @hot
    def bounds(self, arm: int) -> tuple[float, float]:
        count = self.counts[arm]
        if count < self.least_count:
            return -math.inf, math.inf
        mean, radius = self.sums[arm] / count, 2 * self.noise() * math.sqrt(self.confidence / count)
        return mean - radius, mean + radius


@compilable
class OPSE(Elimination):
    """Elimination that counts missing rewards as 1 in the upper bound and 0 in the lower.

    Pulls each active arm in turn, and drops one whose upper bound is below another's lower bound. Each bound is such
    a mean over all N pulls, give or take `sqrt(2 ln T / N)`. It needs rewards in [0, 1]. From Lancewicki, Segal,
    Koren and Mansour (2021).

    Args:
        scale: scales the radius. Small values make it drop arms sooner.

    >>> from delayed_bandit_env import play
    >>> round(play(OPSE(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    50.0
    """

    needs = UNIT_REWARDS

    def __init__(self, scale: float = 1.0) -> None:
        self.scale = checked_scale(scale)

    @hot
    def bounds(self, arm: int) -> tuple[float, float]:
        pulls = max(self.pulls[arm], 1.0)
        radius = math.sqrt(self.confidence / pulls)
        return self.sums[arm] / pulls - radius, (self.sums[arm] + pulls - self.counts[arm]) / pulls + radius
