"""Plays the arm with the highest index, and spares most of the work of finding it.

A rule says only what its index is. The choices are those of working out every arm's index at every step.
"""

import math

import numpy as np

from delayed_bandit_env.agents.base import Rule, any_arm, best_arm
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.protocols import Floats, Problem

_SLACK = 1e-7
"""More than the error of rounding or of a solver, so that no line hides a tie."""
_TINY = 1e-200


class IndexRule(Rule):
    """An arm without a reward comes first. Any other has an index that is its mean at level 0, and grows with the
    level, but ever more slowly. So a line from the mean through an earlier index bounds all later ones.

    Most decisions then need only see that the leader is still above every other arm's line.
    """

    leader: int
    means: Floats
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
    def surely_exceeds(self, mean: float, count: float, level: float, value: float) -> bool:
        """A rule whose index is costly may override this with a test that errs only towards False."""
        return self.index(mean, count, level) > value

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.means, self.slopes = np.full(problem.n_arms, math.inf), np.zeros(problem.n_arms)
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
        self._rank(t)
        return self.leader

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.means[arm] = self.sums[arm] / self.counts[arm]
        if arm != self.leader:
            self._solve(arm, self.least_level)
            self.rival = max(self.rival, self._bound(arm, self.most_level))

    @hot
    def _rank(self, t: int) -> None:
        level = self.least_level = self.level(t)
        if t > self.valid_until:
            self.valid_until = t + t // 16
            self.most_level = self.level(self.valid_until)
        scores, leader = self.scores, self.leader
        top = self._solve(leader, level)
        for arm in range(len(scores)):
            if arm != leader:
                scores[arm] = self._bound(arm, level)
                if scores[arm] >= top:
                    top = max(top, self._solve(arm, level))
        leader = self.leader = best_arm(scores, self.rng)
        rival = math.inf if self.counts[leader] == 0 else -math.inf
        for arm in range(len(scores)):
            rival = max(rival, -math.inf if arm == leader else self._bound(arm, self.most_level))
        self.rival = rival

    @hot
    def _bound(self, arm: int, level: float) -> float:
        return self.means[arm] + self.slopes[arm] * level  # type: ignore[no-any-return]

    @hot
    def _solve(self, arm: int, level: float) -> float:
        """Work out the arm's index, and draw its line anew."""
        if self.counts[arm] > 0:
            index = self.scores[arm] = self.index(self.means[arm], self.counts[arm], level)
            self.slopes[arm] = (index - self.means[arm] + _SLACK) / (level + _TINY)
        return self.scores[arm]  # type: ignore[no-any-return]
