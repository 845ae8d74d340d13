"""What a run is measured against."""

from typing import Annotated, Protocol, TypeVar

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import BROADCAST
from delayed_bandit_env.game.tape import Tape
from delayed_bandit_env.protocols import Floats, Ints

T = TypeVar("T", bound=Tape, contravariant=True)


class Comparator(Protocol[T]):
    def losses(self, tape: T, run: int, step: int, arm: int, mean: float, reward: float) -> tuple[float, float, float]:
        """What a pull with this payout adds to the pseudo-regret, to the regret and to the dynamic regret."""


@compilable
class BestArm:
    """The arm with the highest expected total, and for dynamic regret the best arm of each step."""

    start: int
    best: Ints
    """For each run, in the agent's order."""
    top_means: Annotated[np.ndarray[tuple[int, int], np.dtype[np.float64]], BROADCAST]
    """Runs by the steps from `start`."""

    def __init__(self, start: int, best: Ints, top_means: Floats) -> None:
        self.start, self.best, self.top_means = start, best, top_means

    @hot
    def losses(
        self, tape: Tape, run: int, step: int, arm: int, mean: float, reward: float
    ) -> tuple[float, float, float]:
        best, best_mean, best_reward = self.best[run], mean, reward
        if arm != best:
            best_mean, best_reward = tape.payout(run, step, best)
        return best_mean - mean, best_reward - reward, self.top_means[run, step - self.start] - mean
