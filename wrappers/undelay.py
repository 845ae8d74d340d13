"""SBBD as a Gymnasium wrapper, for agents that own their loop."""

from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.envs import observations
from delayed_bandit_env.envs.arrivals import Arrivals
from delayed_bandit_env.envs.env import DelayedBanditEnv, ResetNeeded
from delayed_bandit_env.envs.summary import UndelayedSummary
from delayed_bandit_env.protocols import Feedback, Problem
from delayed_bandit_env.wrappers.sbbd import SBBD


class _Learner:
    """The outer loop's agent, as a base for SBBD: it asks for `arm`, and sees a bandit without delay."""

    arm: int
    feedback: tuple[Feedback, ...]

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.view = UndelayedSummary(problem.n_arms, problem.horizon)

    def act(self) -> int:
        return self.arm

    def update(self, arm: int, reward: float) -> None:
        self.feedback = (Feedback(self.view.steps, arm, reward),)
        self.view.record(arm, reward)


class Undelay(gym.Wrapper[Any, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Shows a delayed bandit as one without delay.

    A step takes a reward from the chosen arm's queue. While that queue is empty, it pulls the arm for real.
    The episode ends with the real one, so it has fewer steps, and its last step pays 0 and has no feedback
    if the queue was still empty. `info["pulls"]` counts the real pulls, and the final regret is theirs.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        gym.utils.RecordConstructorArgs.__init__(self)
        super().__init__(env)
        if not isinstance(env.unwrapped, DelayedBanditEnv) or env.observation_space != (
            env.unwrapped.observation_space
        ):
            raise InputError("Undelay needs a delayed bandit; put observation wrappers outside it")
        if env.unwrapped.hold or env.unwrapped.observation == "arms":
            raise InputError('Undelay takes neither hold nor observation="arms", which are made for delayed rewards')
        self._bandit, self._form = env.unwrapped.bandit, env.unwrapped.observation
        self._shape = observations.shaper(self._form, self._bandit.n_arms)
        self._learner = _Learner()
        self._sbbd = SBBD(self._learner, np.empty(0, np.int64), np.empty(0))
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        outcome = super().reset(seed=seed, options=options)  # first, so that a refused reset changes nothing
        self._sbbd.reset(self._bandit.problem(), self.np_random)
        self._pulls, self._over = 0, False
        return outcome

    def step(self, action: SupportsIndex) -> Any:
        if self._over:
            raise ResetNeeded("step needs a reset first: the episode has ended, or has not begun")
        learner = self._learner
        learner.arm, learner.feedback = checked_arm(action, self._bandit.n_arms), ()
        terminated = truncated = False
        info: dict[str, Any] = {}
        while not self._sbbd.feed() and not self._over:
            _, _, terminated, truncated, info = self.env.step(learner.arm)
            self._pulls += 1
            self._over = terminated or truncated
            for arrival in info["feedback"]:
                self._sbbd.observe(*arrival)
        feedback = learner.feedback
        observation = observations.as_set(feedback) if self._form == "sets" else self._shape(learner.view.summary)
        paid = feedback[0].reward if feedback else 0.0
        return observation, paid, terminated, truncated, {**info, "feedback": Arrivals(feedback), "pulls": self._pulls}
