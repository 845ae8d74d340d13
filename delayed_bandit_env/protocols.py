"""What an agent is told, and the two shapes that an algorithm can have."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env import checks

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Matrix = np.ndarray[tuple[int, int], np.dtype[np.float64]]
Cube = np.ndarray[tuple[int, int, int], np.dtype[np.float64]]

LEAST_SUCCESS = 0.5
"""A reward from here up is a success, and any other a failure."""


def within_unit(reward_range: tuple[float, float]) -> bool:
    return reward_range[0] >= 0 and reward_range[1] <= 1


class Problem(NamedTuple):
    """What an agent knows before its first step.

    Attributes:
        n_arms: arms are the integers from 0 to `n_arms - 1`.
        horizon: the steps in a run.
        reward_range: the least and the most that a reward can be; either may be infinite.
        delay_cdf: entry d is the chance that a success is reported within d steps, and the last entry holds from
            there on. It is empty unless the agent's class sets `informed = True`.
    """

    n_arms: int
    horizon: int
    reward_range: tuple[float, float] = (0.0, 1.0)
    delay_cdf: Floats = np.empty(0)

    def checked(self) -> "Problem":
        """With every field valid, and of the exact type that compiled code takes."""
        low, high = self.reward_range
        if not low <= high:
            raise checks.InputError(f"reward_range must run from low to high, not {self.reward_range}")
        return Problem(
            checks.whole("n_arms", self.n_arms, 1, checks.MAX_ARMS),
            checks.whole("horizon", self.horizon, 1, checks.MAX_HORIZON),
            (float(low), float(high)),
            checks.numbers("delay_cdf", self.delay_cdf, 0, 1) if len(self.delay_cdf) else np.empty(0),
        )


class Feedback(NamedTuple):
    """One reward, with the step and the arm of the pull that earned it."""

    step: int
    arm: int
    reward: float


@runtime_checkable
class Policy(Protocol):
    """A non-delayed algorithm, BASE in the thesis. `act` and `update` alternate."""

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        """Forget everything, and get ready for this problem. Take all randomness from `rng`."""

    def act(self) -> int:
        """The arm to pull, counted from 0."""

    def update(self, arm: int, reward: float) -> None:
        """Learn from the reward of that pull."""


@runtime_checkable
class Agent(Protocol):
    """Plays the delayed game. `observe` is called once for each arrival, with the step of its pull."""

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        """Forget everything, and get ready for this problem. Take all randomness from `rng`."""

    def act(self, step: int) -> int:
        """The arm to pull at this step. Both count from 0."""

    def observe(self, step: int, arm: int, reward: float) -> None:
        """Learn from the reward of the pull that was made at `step`."""
