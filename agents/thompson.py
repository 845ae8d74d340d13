"""Thompson sampling (Thompson 1933; under delay, Chapelle and Li 2011): the best of one draw for each arm.

Rewards in [0, 1] have a Beta(1, 1) prior, and a reward r counts as r successes and 1 - r failures.
Other rewards have a normal posterior with a flat prior and a variance pooled over the arms.
`variance` scales the posterior's variance about its mean, which gives the Thompson-X heuristics. It shrinks an
ordinary draw, where others draw from Beta(a / X, b / X).
"""

import math

import numpy as np

from delayed_bandit_env.agents.base import CountsPulls, OwnClock, RealClock, best_arm, checked_scale
from delayed_bandit_env.agents.noise import PoolsVariance
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats


@hot
def best_beta_draw(successes: Floats, trials: Floats, variance: float, scores: Floats, rng: np.random.Generator) -> int:
    for arm in range(len(scores)):
        draw = rng.beta(1 + successes[arm], 1 + trials[arm] - successes[arm]) if trials[arm] else rng.random()
        if variance != 1:
            mean = (successes[arm] + 1) / (trials[arm] + 2)
            draw = mean + math.sqrt(variance) * (draw - mean)
        scores[arm] = draw
    return best_arm(scores, rng)


class ThompsonRule(PoolsVariance):
    variance: float

    def __init__(self, variance: float = 1.0) -> None:
        self.variance = checked_scale(variance, "variance")

    @hot
    def choose(self, t: int) -> int:
        if self.bounded:
            return best_beta_draw(self.sums, self.counts, self.variance, self.scores, self.rng)
        self._draw_normals()
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.pool(arm, reward)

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

    Args:
        variance: scales each posterior's variance about its mean. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(EagerThompson(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    32.1
    """

    needs = UNIT_REWARDS

    variance: float = 1.0

    def __init__(self, variance: float = 1.0) -> None:
        self.variance = checked_scale(variance, "variance")

    @hot
    def choose(self, t: int) -> int:
        return best_beta_draw(self.sums, self.pulls, self.variance, self.scores, self.rng)
