"""Thompson sampling (Thompson 1933; under delay, Chapelle and Li 2011): the best of one draw for each arm.

Rewards in [0, 1] have a Beta(1, 1) prior, and a reward r counts as r successes and 1 - r failures.
Other rewards have a normal posterior with a flat prior and a variance pooled over the arms.
`variance` scales the posterior's variance about its mean, which gives the Thompson-X heuristics.
"""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import (
    CountsPulls,
    OwnClock,
    RealClock,
    Rule,
    best_arm,
)
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Problem, within_unit


@hot
def posterior_draw(successes: float, trials: float, rng: np.random.Generator) -> float:
    return rng.beta(1 + successes, 1 + trials - successes) if trials else rng.random()


class ThompsonRule(Rule):
    variance: float
    bounded: bool
    squares: float
    freedom: float

    def __init__(self, variance: float = 1.0) -> None:
        self.variance = checks.number("variance", variance, 0, 1e6)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.bounded = within_unit(problem.reward_range)
        self.squares = self.freedom = 0.0

    @hot
    def choose(self, t: int) -> int:
        if self.bounded:
            self._draw_betas()
        else:
            self._draw_normals()
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        count = self.counts[arm]
        if not self.bounded and count > 1:
            deviation = reward - self.sums[arm] / count
            self.squares += deviation * deviation * count / (count - 1)
            self.freedom += 1

    @hot
    def _draw_betas(self) -> None:
        for arm in range(len(self.scores)):
            draw = posterior_draw(self.sums[arm], self.counts[arm], self.rng)
            if self.variance != 1:
                mean = (self.sums[arm] + 1) / (self.counts[arm] + 2)
                draw = mean + math.sqrt(self.variance) * (draw - mean)
            self.scores[arm] = draw

    @hot
    def _draw_normals(self) -> None:
        """An arm's score stays infinite until it has two rewards, so that the noise is known first."""
        noise = self.variance * self.squares / max(self.freedom, 1.0)
        for arm in range(len(self.scores)):
            count = self.counts[arm]
            if count > 1:
                spread = math.sqrt(noise / count)
                self.scores[arm] = self.sums[arm] / count + spread * self.rng.standard_normal()


@compilable
class Thompson(ThompsonRule, OwnClock):
    """The best of one draw from each arm's posterior.

    For rewards in [0, 1] the posterior is `Beta(1 + sum, 1 + n - sum)`. For others it is normal, with a variance that
    is pooled over the arms. It knows nothing of delay, so it plays inside `DelayWrapper`. From Thompson (1933).

    Args:
        variance: scales each posterior's variance about its mean. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(Thompson(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    23.6
    """


@compilable
class DelayedThompson(ThompsonRule, RealClock):
    """Thompson sampling on the rewards that have arrived.

    Plays the highest draw from `Beta(1 + sum, 1 + n - sum)`, over each arm's `n` rewards so far. For rewards outside
    [0, 1] the posterior is normal, with a variance that is pooled over the arms. From Chapelle and Li (2011).

    Args:
        variance: scales each posterior's variance about its mean. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedThompson(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    5.4
    """


@compilable
class EagerThompson(CountsPulls):
    """Thompson sampling that counts each pending pull as a 0 until it arrives.

    Plays the highest draw from `Beta(1 + sum, 1 + pulls - sum)`, which suits feedback that reports only successes. It
    needs rewards in [0, 1].

    >>> from delayed_bandit_env import play
    >>> round(play(EagerThompson(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    32.1
    """

    needs = UNIT_REWARDS

    @hot
    def choose(self, t: int) -> int:
        for arm in range(len(self.scores)):
            self.scores[arm] = posterior_draw(self.sums[arm], self.pulls[arm], self.rng)
        return best_arm(self.scores, self.rng)
