"""The baseline that scores are measured against."""

import numpy as np

from delayed_bandit_env.agents.base import any_arm
from delayed_bandit_env.agents.interface import BuiltInAgent
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.protocols import Problem


@compilable
class Uniform(BuiltInAgent):
    """Plays every arm with equal chance, and learns nothing.

    Scores are measured against it.

    >>> from delayed_bandit_env import play
    >>> round(play(Uniform(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    50.1
    """

    n_arms: int
    rng: np.random.Generator

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.n_arms = problem.n_arms
        self.rng = rng

    @hot
    def _choose(self, step: int) -> int:
        return any_arm(self.n_arms, self.rng)

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        pass
