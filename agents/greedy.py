"""Greedy play: the best posterior mean, with no exploration."""

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import RealClock, best_arm
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Problem


@compilable
class Greedy(RealClock):
    """The best posterior mean.

    Plays the highest `(sum + prior) / (n + 2 prior)`, over each arm's `n` rewards so far. It needs rewards in [0, 1].
    It has no paper: it shows what exploring is worth.

    Args:
        prior: the successes, and also the failures, that each arm starts with.

    >>> from delayed_bandit_env import play
    >>> round(play(Greedy(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    5.3
    """

    needs = UNIT_REWARDS

    prior: float

    def __init__(self, prior: float = 1.0) -> None:
        self.prior = checks.positive("prior", prior)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.scores = np.full(problem.n_arms, 0.5)

    @hot
    def choose(self, t: int) -> int:
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.scores[arm] = (self.sums[arm] + self.prior) / (self.counts[arm] + 2 * self.prior)
