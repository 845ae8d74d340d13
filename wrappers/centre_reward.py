"""Makes the delayed reward learnable by policy gradients."""

from typing import Any

import gymnasium as gym
import numpy as np


class RunningCentre:
    """The mean of all rewards paid so far, over episodes and copies."""

    def __init__(self) -> None:
        self.total = self.count = 0.0

    def centred(self, paid: Any, count: Any) -> Any:
        """`paid` is the sum of `count` rewards."""
        self.total += float(np.sum(paid))
        self.count += float(np.sum(count))
        return paid - count * self.total / max(self.count, 1)


class CentreReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Takes the running mean off each reward that is paid.

    How many rewards arrive at a step is noise that swamps the arms' differences. Every pull is paid exactly
    once, so this shifts all returns alike. The mean carries over episodes, and a seeded reset clears it.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self.centre = RunningCentre()
        self.unpaid = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        outcome = super().reset(seed=seed, options=options)  # first, so that a refused reset changes nothing
        if seed is not None:
            self.centre = RunningCentre()
        self.unpaid = 0
        return outcome

    def step(self, action: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.unpaid += 1
        pays_all = terminated or getattr(self.unwrapped, "reward", "") == "immediate"
        count = self.unpaid if pays_all else len(info["feedback"])
        self.unpaid -= count
        return observation, float(self.centre.centred(reward, count)), terminated, truncated, info
