"""MOSS (Audibert and Bubeck 2009): the highest `mean + sqrt(max(0, ln(T / (K n))) / n)`."""

import math

import numpy as np

from delayed_bandit_env.agents.base import OwnClock, RealClock, Rule, best_arm
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Problem


class MOSSRule(Rule):
    needs = UNIT_REWARDS

    fair_share: float

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.fair_share = problem.horizon / problem.n_arms

    @hot
    def choose(self, t: int) -> int:
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        count = self.counts[arm]
        bonus = math.sqrt(math.log(self.fair_share / count) / count) if count < self.fair_share else 0.0
        self.scores[arm] = self.sums[arm] / count + bonus


@compilable
class MOSS(MOSSRule, OwnClock):
    """An index whose bonus ends when an arm has had its share of the horizon.

    Plays the highest `mean + sqrt(max(0, ln(T / (K n))) / n)`, for a horizon T and K arms, where `n` is an arm's
    number of rewards. It needs rewards in [0, 1]. It knows nothing of delay, so it plays inside `DelayWrapper`. From
    Audibert and Bubeck (2009).

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(MOSS(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    31.6
    """


@compilable
class DelayedMOSS(MOSSRule, RealClock):
    """MOSS's index on the rewards that have arrived.

    Plays the highest `mean + sqrt(max(0, ln(T / (K n))) / n)`, for a horizon T and K arms, where `n` is an arm's
    number of rewards so far. It needs rewards in [0, 1]. From Audibert and Bubeck (2009).

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedMOSS(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    15.6
    """
