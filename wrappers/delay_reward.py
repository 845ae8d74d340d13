"""This package's delay processes on any Gymnasium environment."""

import copy
from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np

from delayed_bandit_env.checks import MAX_HORIZON
from delayed_bandit_env.delays import as_delay
from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.envs.resets import next_episode
from delayed_bandit_env.game.delivery import Timetable
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import LEAST_SUCCESS, Feedback

BLOCK_STEPS = 256
_OWN_STREAM = 1000  # apart from the streams of a delayed bandit inside, which has the same seed


class _Inbox(list[Feedback]):
    def observe(self, step: int, arm: int, reward: float) -> None:
        self.append(Feedback(step, arm, reward))


class DelayReward(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Pays each reward late. The last step also pays what never arrived, so the return is unchanged.

    `info["feedback"]` holds each step's arrivals. A `Discrete` action is the arm, counted from 0; any other
    is arm 0. Observations pass through.
    """

    def __init__(self, env: gym.Env[Any, Any], delay: DelayLike) -> None:
        self.delay = as_delay(delay)  # before it is copied for the record: see delays/distributions.py
        gym.utils.RecordConstructorArgs.__init__(self, delay=delay)
        super().__init__(env)
        self._arms = env.action_space if isinstance(env.action_space, gym.spaces.Discrete) else None
        self._n_arms = 1 if self._arms is None else int(self._arms.n)
        self.delay.check_arms(self._n_arms)
        self._in_flight = Timetable()
        self._last_generator: np.random.Generator | None = None
        self._seed = self._episode = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        upcoming = self._upcoming_episode(seed)
        observation, info = super().reset(seed=seed, options=options)
        (self._seed, self._episode), self._last_generator = upcoming, self.np_random
        keys = noise.episode_keys(np.array([self._seed], np.uint64), self._episode)
        self._block = Block(noise.branch(keys, _OWN_STREAM), self._n_arms, MAX_HORIZON)
        self._in_flight.reset(MAX_HORIZON)
        self._step, self._unpaid = 0, 0.0
        return observation, {**info, "feedback": ()}

    def step(self, action: SupportsIndex) -> Any:
        observation, earned, terminated, truncated, info = self.env.step(action)
        step, reward, feedback = self._step, float(earned), _Inbox()
        if step == self._block.stop:
            self._block = self._block.following(BLOCK_STEPS)
            self._delays = np.broadcast_to(self.delay.draw(self._block), (2, self._n_arms, 1, BLOCK_STEPS))
        arm = 0 if self._arms is None else int(action - self._arms.start)
        delay = self._delays[int(reward >= LEAST_SUCCESS), arm, 0, step - self._block.start]
        self._in_flight.post(step, arm, reward, delay)
        self._in_flight.deliver(step, feedback)
        self._step += 1
        self._unpaid += reward
        paid = self._unpaid if terminated or truncated else float(sum(new.reward for new in feedback))
        self._unpaid -= paid
        return observation, paid, terminated, truncated, {**info, "feedback": tuple(feedback)}

    def _upcoming_episode(self, seed: int | None) -> tuple[int, int]:
        """Its seed and number. Only a copy of `np_random` is drawn from, so the episodes inside stay as they are."""
        if seed is not None:
            return noise.as_seed(seed), 0
        if self.np_random is self._last_generator:
            return self._seed, self._episode + 1
        return next_episode(copy.deepcopy(self.np_random), self.np_random_seed)
