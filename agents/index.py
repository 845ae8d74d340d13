"""Plays the arm with the highest index, and spares most of the work of finding it.

A rule says only what its index is. The choices are those of working out every arm's index at every step.
"""

import math

import numpy as np

from delayed_bandit_env.agents.base import any_arm, best_arm
from delayed_bandit_env.agents.noise import SubGaussianRule
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.protocols import Floats, Problem

_SLACK = 1e-7
"""More than the error of rounding or of a solver, so that no line hides a tie."""
_TINY = 1e-100


class IndexRule(SubGaussianRule):
    """An arm without a reward comes first. Any other has an index that is its mean at level 0, and grows with the
    level, but never faster than before. So a line through an earlier index bounds all later ones.

    Most decisions then need only see that the leader is still above every other arm's line. That is for
    rewards in [0, 1]. For others every index is worked out: the estimated noise can fall, and no one slack suits
    rewards of every size.
    """

    leader: int
    means: Floats
    intercepts: Floats
    slopes: Floats
    """Of each arm's line. The leader's is out of date."""
    valid_until: int
    least_level: float
    most_level: float
    rival: float
    """Up to decision `valid_until` the level is within these two, and no other arm's index reaches this."""

    def level(self, t: int) -> float:
        """How much to explore at decision `t`. It never falls."""
        raise NotImplementedError

    def index(self, mean: float, count: float, level: float) -> float:
        raise NotImplementedError

    @hot
    def normal_index(self, mean: float, count: float, level: float, sd: float) -> float:
        """For rewards outside [0, 1]. By default the bonus grows with `sd`, which is at most 1/2 inside."""
        return mean + 2 * sd * self.index(0.0, count, level)

    @hot
    def slope(self, mean: float, count: float, level: float, index: float) -> float:
        """No less than the index's growth from this level on. A rule may override it with the derivative."""
        return (index - mean + _SLACK) / (level + _TINY)

    @hot
    def surely_exceeds(self, mean: float, count: float, level: float, value: float) -> bool:
        """A rule whose index is costly may override this with a test that errs only towards False."""
        return self.index(mean, count, level) > value

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.means, self.slopes = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.intercepts = np.full(problem.n_arms, math.inf)
        self.leader = self.valid_until = 0
        self.least_level = self.most_level = self.rival = 0.0

    @hot
    def choose(self, t: int) -> int:
        if t <= self.valid_until and self.rival < math.inf:
            leader = self.leader
            if self.surely_exceeds(self.means[leader], self.counts[leader], self.least_level, self.rival):
                return leader
        if self.observed == 0:
            return any_arm(len(self.scores), self.rng)
        if not self.bounded:
            return self._best_normal_index(t)
        self._rank(t)
        return self.leader

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.means[arm] = self.sums[arm] / self.counts[arm]
        if not self.bounded:
            self.pool(arm, reward)
        elif arm != self.leader:
            self._solve(arm, self.least_level)
            self.rival = max(self.rival, self._bound(arm, self.most_level))

    @hot
    def _best_normal_index(self, t: int) -> int:
        level, sd = self.level(t), self.noise()
        for arm in range(len(self.scores)):
            if self.counts[arm] >= self.least_count:
                self.scores[arm] = self.normal_index(self.means[arm], self.counts[arm], level, sd)
        return best_arm(self.scores, self.rng)

    @hot
    def _rank(self, t: int) -> None:
        level = self.least_level = self.level(t)
        if t > self.valid_until:
            self.valid_until = t + t // 16
            self.most_level = self.level(self.valid_until)
        scores, means, counts = self.scores, self.means, self.counts
        for arm in range(len(scores)):
            scores[arm] = self._bound(arm, level)
        leader = best = self.leader
        top = self._solve(leader, level)
        for arm in range(len(scores)):
            if scores[arm] >= top and arm != leader:
                if counts[arm] == counts[best] and means[arm] == means[best]:
                    scores[arm] = top
                elif self._solve(arm, level) > top:
                    best, top = arm, scores[arm]
        leader = self.leader = best_arm(scores, self.rng)
        rival = math.inf if self.counts[leader] == 0 else -math.inf
        for arm in range(len(scores)):
            rival = max(rival, -math.inf if arm == leader else self._bound(arm, self.most_level))
        self.rival = rival

    @hot
    def _bound(self, arm: int, level: float) -> float:
        return self.intercepts[arm] + self.slopes[arm] * level  # type: ignore[no-any-return]

    @hot
    def _solve(self, arm: int, level: float) -> float:
        """Work out the arm's index, and draw its line anew."""
        mean, count = self.means[arm], self.counts[arm]
        if count > 0:
            index = self.scores[arm] = self.index(mean, count, level)
            slope = self.slopes[arm] = self.slope(mean, count, level, index)
            self.intercepts[arm] = index - slope * level + _SLACK
        return self.scores[arm]  # type: ignore[no-any-return]
