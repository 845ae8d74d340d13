"""The native vector environment as a `VecEnv` of Stable-Baselines3."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from stable_baselines3.common.vec_env import VecEnv

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.arrivals import FeedbackBatch
from delayed_bandit_env.envs.episode import REGRETS
from delayed_bandit_env.envs.observations import as_set
from delayed_bandit_env.envs.stakes import CRITIC_WIDTH
from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv
from delayed_bandit_env.players.batches import rows
from delayed_bandit_env.wrappers.centre_reward import RunningCentre


class BanditVecEnv(VecEnv):
    """Takes the result of `gym.make_vec`. An episode resets on its own last step, as `VecEnv` requires.

    The last step's arrivals are in `feedback`, not in each info. `centre` does what `CentreReward` does.
    With `critic=True`, an observation is a dict of the `"actor"`'s and the `"critic"`'s. Scoring sets the second to 0.
    """

    def __init__(self, envs: gym.vector.VectorEnv[Any, Any, Any], centre: bool = False) -> None:
        if not isinstance(envs, DelayedBanditVectorEnv):
            raise InputError("BanditVecEnv needs the native vector environment from gym.make_vec, unwrapped")
        self.envs, space = envs, envs.single_observation_space
        self.centre = RunningCentre() if centre else None
        if envs.rules.critic:
            if not isinstance(space, gym.spaces.Box):
                raise InputError(
                    'Stable-Baselines3 takes no dict in a dict: critic=True needs observation="arms" or "flat"'
                )
            space = gym.spaces.Dict(actor=space, critic=gym.spaces.Box(-100, 100, (envs.rules.max_arms, CRITIC_WIDTH)))
        super().__init__(envs.num_envs, space, envs.single_action_space)
        self._returns, self._started = np.zeros(self.num_envs), time.time()

    @property
    def feedback(self) -> FeedbackBatch:
        return self.envs.copies.feedback()

    def reset(self) -> Any:
        observations, _ = self.envs.reset(seed=self._seeds if self._seeds[0] is not None else None)
        self._reset_seeds()
        self._returns[:] = 0
        if self.centre:
            self.centre.unpaid = 0
        return self._with_truth(observations)

    def step_async(self, actions: ArrayLike) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        envs = self.envs
        envs.play(self._actions)
        fleet, ended = envs.copies.fleet, envs.ended()
        rewards, observations = fleet.paid, self._observations()
        self._returns += rewards
        if self.centre:
            pays_all = fleet.terminated | (envs.rules.reward != "delayed")
            rewards = self.centre.centred(rewards, fleet.steps, self.feedback.counts, pays_all)
            self.centre.unpaid[ended] = 0
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if ended.any():
            for copy in np.flatnonzero(ended).tolist():
                infos[copy] = self._last_info(copy) | {"terminal_observation": rows(observations, copy)}
            envs.begin(ended)
            self._returns[ended], observations = 0, self._observations()
        return observations, rewards.astype(np.float32), ended, infos

    def _last_info(self, copy: int) -> dict[str, Any]:
        fleet, scores = self.envs.copies.fleet, self.envs.copies.scores
        episode = {"r": float(self._returns[copy]), "l": int(fleet.actions[copy]), "t": time.time() - self._started}
        regrets = {name: float(getattr(scores, name)[copy]) for name in REGRETS if fleet.terminated[copy]}
        return {"episode": episode, "TimeLimit.truncated": not fleet.terminated[copy], **regrets}

    def _observations(self) -> Any:
        is_sets = self.envs.rules.observation == "sets"
        return self._with_truth(tuple(map(as_set, self.feedback)) if is_sets else self.envs.copies.observations())

    def _with_truth(self, observations: Any) -> Any:
        return {"actor": observations, "critic": self.envs.copies.truth()} if self.envs.rules.critic else observations

    def close(self) -> None:
        self.envs.close()

    def get_images(self) -> Sequence[Any]:
        return list(self.envs.render())

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        if callable(method := getattr(self.envs.single, attr_name, None)):
            return [method for _ in self._get_indices(indices)]
        return self.env_method(attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: object, indices: object = None) -> None:
        raise InputError("the copies are compiled and have no attributes of their own: use make_vec_env")

    def env_method(self, method_name: str, *args: object, indices: Any = None, **kwargs: object) -> list[Any]:
        answers = self.envs.call(method_name, *args, **kwargs)
        return [answers[copy] for copy in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: object, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
