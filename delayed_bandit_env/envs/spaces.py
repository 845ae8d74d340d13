"""The action space. Saved models name this class by its path."""

import numpy as np
from gymnasium import spaces


class ArmChoice(spaces.Discrete[np.int64]):
    """A `Discrete` that remembers how its environment was set up.

    Wrappers pass it on and libraries save it with a model, so that the model can be scored as it was trained.

    Attributes:
        random_family: whether every episode was a task of the random family.
    """

    observation: str
    hold: float
    random_family: bool

    @classmethod
    def of(cls, n: int, observation: str, hold: float, random_family: bool) -> spaces.Discrete[np.int64]:
        """A plain `Discrete` where the observation space already tells everything."""
        if observation != "arms" and not hold:
            return spaces.Discrete(n)
        space = cls(n)
        space.observation, space.hold, space.random_family = observation, hold, random_family
        return space
