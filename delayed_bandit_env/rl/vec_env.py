"""The native vector environment as a `VecEnv` of Stable-Baselines3."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from stable_baselines3.common.vec_env import VecEnv

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.episode import REGRETS
from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv
from delayed_bandit_env.wrappers.centre_reward import RunningCentre


class BanditVecEnv(VecEnv):
    """Takes the result of `gym.make_vec`. An episode resets on its own last step, as `VecEnv` requires.

    The last step's arrivals are in `feedback`, not in each info. `centre` does what `CentreReward` does.
    """

    def __init__(self, envs: gym.vector.VectorEnv[Any, Any, Any], centre: bool = False) -> None:
        if not isinstance(envs, DelayedBanditVectorEnv):
            raise InputError("BanditVecEnv needs the native vector environment from gym.make_vec, unwrapped")
        self.envs = envs
        self.centre = RunningCentre() if centre else None
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, info = self.envs.reset(seed=self._seeds if self._seeds[0] is not None else None)
        self._reset_seeds()
        self.feedback = info["feedback"]
        if self.centre:
            self.centre.unpaid = 0
        return observations

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, ended, _, info = self.envs.step(self._actions)
        feedback = info["feedback"]
        if self.centre:
            rewards = self.centre.centred(rewards, feedback.counts, ended[0] or self.envs.single.reward == "immediate")
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended[0]:
            for copy, own in enumerate(infos):
                own["terminal_observation"] = _row(observations, copy)
                own["TimeLimit.truncated"] = False
                own.update({name: float(info[name][copy]) for name in REGRETS})
            observations = self.reset()
        self.feedback = feedback
        return observations, rewards.astype(np.float32), ended, infos

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Any]:
        return list(self.envs.render())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.envs.single, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: object = None) -> None:
        raise InputError("the copies are compiled and have no attributes of their own: use make_vec_env")

    def env_method(self, method_name: str, *args: object, indices: object = None, **kwargs: object) -> list[Any]:
        raise InputError("the copies are compiled and have no methods of their own: use make_vec_env")

    def env_is_wrapped(self, wrapper_class: object, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


def _row(observations: Any, copy: int) -> Any:
    if isinstance(observations, dict):
        return {name: rows[copy] for name, rows in observations.items()}
    return observations[copy]
