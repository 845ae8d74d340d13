"""Score an agent of your own, and wrap a non-delayed policy of your own."""

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env import Problem, compilable, evaluate_many
from delayed_bandit_env.wrappers import DelayWrapper


@compilable  # optional: with it, the class runs as machine code
class Optimist:
    """An agent: `observe` is called once for each reward, whenever it arrives."""

    sums: NDArray[np.float64]
    counts: NDArray[np.float64]

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.counts = np.full(problem.n_arms, 10.0)
        self.sums = self.counts + rng.random(problem.n_arms) / 100

    def act(self, step: int) -> int:
        return int(np.argmax(self.sums / self.counts))

    def observe(self, step: int, arm: int, reward: float) -> None:
        self.counts[arm] += 1
        self.sums[arm] += reward


class WinStay:
    """A policy: it knows nothing of delay, and `act` and `update` alternate."""

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.n_arms, self.arm = problem.n_arms, int(rng.integers(problem.n_arms))

    def act(self) -> int:
        return self.arm

    def update(self, arm: int, reward: float) -> None:
        self.arm = arm if reward else (arm + 1) % self.n_arms


if __name__ == "__main__":
    agents = [Optimist(), DelayWrapper(WinStay, mode="sbbd"), "delayed-thompson"]
    for result in evaluate_many(agents, "DelayedBernoulli-v0", runs=200):
        print(result)
