"""An example entry. Its two settings are round numbers, and were not tuned."""

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env import Problem, compilable


@compilable
class FadingGreedy:
    """Plays the arm with the best recent mean, or any arm with chance `explore`.

    An arm's mean starts at the highest reward. It averages its first `memory` rewards, and then lets old ones fade.
    """

    means: NDArray[np.float64]
    counts: NDArray[np.float64]
    rng: np.random.Generator

    def __init__(self, explore: float = 0.05, memory: int = 100) -> None:
        self.explore, self.memory = explore, memory

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.rng = rng
        self.means = problem.reward_range[1] + rng.random(problem.n_arms) * 1e-6  # the noise breaks ties
        self.counts = np.ones(problem.n_arms)

    def act(self, step: int) -> int:
        if self.rng.random() < self.explore:
            return int(self.rng.random() * len(self.means))
        return int(np.argmax(self.means))

    def observe(self, step: int, arm: int, reward: float) -> None:
        self.counts[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / min(self.counts[arm], self.memory)
