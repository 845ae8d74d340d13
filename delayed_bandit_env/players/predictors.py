"""What evaluation asks of a player that maps observations to actions."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import gymnasium as gym
from numpy.typing import NDArray

from delayed_bandit_env.players.descriptions import SelfDescribing

Wrap = Callable[[gym.Env[Any, Any]], gym.Env[Any, Any]]


class Setup(NamedTuple):
    """The environment's arguments that a policy was trained with."""

    observation: str = "summary"
    hold: float = 0.0
    max_arms: int | None = None


class Stage(NamedTuple):
    """All that a policy and its wrappers are told of the environment."""

    setup: Setup
    n_arms: int
    horizon: int
    bounded: bool
    """Whether rewards lie in [0, 1]."""

    @property
    def n_actions(self) -> int:
        return self.setup.max_arms or self.n_arms


class Session:
    """A predictor at play on some runs, with what it remembers of them."""

    is_slow = False
    """Whether a decision takes a call for each run."""

    def decide(self, observations: Any) -> NDArray[Any]:
        """An action, or a row of chances, for each run."""
        raise NotImplementedError

    def has_remembered(self) -> bool:
        """Whether it has kept anything from one decision to the next."""
        raise NotImplementedError

    def has_mixed_runs(self) -> bool:
        """Whether its runs may have affected each other, so that each needs a session of its own."""
        return False


Opener = Callable[[int, int | None], Session]
"""From a number of runs, and the seed of a run that has the session to itself."""


class Predictor(SelfDescribing):
    setup: Setup | None = None
    """None takes the environment's."""
    wrap: Any = None
    """Once it is `frozen`, a `Wrap` or None."""

    def frozen(self) -> Self:
        """A private copy of it as it is now."""
        raise NotImplementedError

    def opener(self, stage: Stage, example: Any) -> Opener:
        """`example` is a run's first observation, behind the wrappers."""
        raise NotImplementedError
