"""MOSS (Audibert and Bubeck 2009): the highest `mean + sqrt(max(0, ln(T / (K n))) / n)`."""

import math

import numpy as np

from delayed_bandit_env.agents.base import OwnClock, RealClock, best_arm, checked_scale
from delayed_bandit_env.agents.noise import SubGaussianRule
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.protocols import Floats, Problem


class MOSSRule(SubGaussianRule):
    scale: float = 1.0
    fair_share: float
    bonuses: Floats
    """As for rewards in [0, 1]."""

    def __init__(self, scale: float = 1.0, sd: float | None = None) -> None:
        super().__init__(sd)
        self.scale = checked_scale(scale)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.fair_share = problem.horizon / problem.n_arms
        self.bonuses = np.zeros(problem.n_arms)

    @hot
    def choose(self, t: int) -> int:
        if not self.bounded:  # a new estimate of the noise moves every index
            for arm in range(len(self.scores)):
                self._score(arm)
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        count = self.counts[arm]
        bonus = math.sqrt(math.log(self.fair_share / count) / count) if count < self.fair_share else 0.0
        self.bonuses[arm] = self.scale * bonus
        self.pool(arm, reward)
        self._score(arm)

    @hot
    def _score(self, arm: int) -> None:
        if self.counts[arm] >= self.least_count:
            self.scores[arm] = self.sums[arm] / self.counts[arm] + 2 * self.noise() * self.bonuses[arm]


@compilable
class MOSS(MOSSRule, OwnClock):
    """An index whose bonus ends when an arm has had its share of the horizon.

    Plays the highest `mean + sqrt(max(0, ln(T / (K n))) / n)`, for a horizon T and K arms, where `n` is an arm's
    number of rewards. It knows nothing of delay, so it plays inside `DelayWrapper`. From
    Audibert and Bubeck (2009).

    Args:
        scale: scales the bonus. Small values make it nearly greedy.
        sd: the rewards' standard deviation: the bonus is multiplied by `2 sd`. See `UCB1`.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(MOSS(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    31.6
    """


@compilable
class DelayedMOSS(MOSSRule, RealClock):
    """MOSS's index on the rewards that have arrived.

    Plays the highest `mean + sqrt(max(0, ln(T / (K n))) / n)`, for a horizon T and K arms, where `n` is an arm's
    number of rewards so far. From Audibert and Bubeck (2009).

    Args:
        scale: scales the bonus. Small values make it nearly greedy.
        sd: the rewards' standard deviation: the bonus is multiplied by `2 sd`. See `UCB1`.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedMOSS(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    15.6
    """
