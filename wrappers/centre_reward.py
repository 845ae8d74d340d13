"""Makes the delayed reward learnable by policy gradients."""

from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np


class RunningCentre:
    """The mean of all rewards paid so far, over episodes and copies. It takes numbers, or arrays for many copies."""

    def __init__(self) -> None:
        self.total = self.count = 0.0
        self.unpaid: Any = 0
        """Pulls of this episode."""

    def centred(self, paid: Any, pulls: Any, arrivals: Any, pays_all: Any) -> Any:
        """An action's pay, less the mean for each pull that it is for: those that arrived, or all that are unpaid."""
        self.unpaid = self.unpaid + pulls
        count = np.where(pays_all, self.unpaid, arrivals)
        self.unpaid = self.unpaid - count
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

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        outcome = super().reset(seed=seed, options=options)  # first, so that a refused reset changes nothing
        if seed is not None:
            self.centre = RunningCentre()
        self.centre.unpaid = 0
        return outcome

    def step(self, action: SupportsIndex) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(action)
        pays_all = terminated or getattr(self.unwrapped, "reward", "delayed") != "delayed"
        centred = self.centre.centred(float(reward), info.get("steps", 1), len(info["feedback"]), pays_all)
        return observation, float(centred), terminated, truncated, info
