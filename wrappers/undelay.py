"""SBBD as a Gymnasium wrapper, for agents that own their loop."""

from typing import Any

import gymnasium as gym

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.envs import observations
from delayed_bandit_env.envs.env import DelayedBanditEnv, ResetNeeded
from delayed_bandit_env.envs.episode import UndelayedSummary
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.protocols import Feedback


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
        self._bandit, self._form = env.unwrapped.bandit, env.unwrapped.observation
        self._shape = observations.shaper(self._form, self._bandit.n_arms)
        self._queues = Ledger()
        self._over = True

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        outcome = super().reset(seed=seed, options=options)  # first, so that a refused reset changes nothing
        self._queues.reset(self._bandit.n_arms)
        self._view = UndelayedSummary(self._bandit.n_arms, self._bandit.horizon)
        self._pulls, self._over = 0, False
        return outcome

    def step(self, action: Any) -> Any:
        if self._over:
            raise ResetNeeded("step needs a reset first: the episode has ended, or has not begun")
        arm = checked_arm(action, self._bandit.n_arms)
        terminated = truncated = False
        info: dict[str, Any] = {}
        while (slot := self._queues.take(arm)) == NONE and not self._over:
            _, _, terminated, truncated, info = self.env.step(arm)
            self._pulls += 1
            self._over = terminated or truncated
            for step, source, reward in info["feedback"]:
                self._queues.add(source, step, source, reward)
        feedback: tuple[Feedback, ...] = ()
        if slot != NONE:
            feedback = (Feedback(self._view.episode.game.steps, arm, self._queues.value[slot]),)
            self._view.record(arm, feedback[0].reward)
        observation = observations.as_set(feedback) if self._form == "sets" else self._shape(self._view.summary)
        paid = feedback[0].reward if feedback else 0.0
        return observation, paid, terminated, truncated, {**info, "feedback": feedback, "pulls": self._pulls}
