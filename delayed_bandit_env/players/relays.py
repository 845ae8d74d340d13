"""Runs a policy's wrappers beside the scored environment, round a stand-in that knows only what the policy may."""

from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.arrivals import Arrivals
from delayed_bandit_env.envs.observations import observation_space
from delayed_bandit_env.players.predictors import Stage, Wrap
from delayed_bandit_env.players.training_wrappers import layers_of

_ACTS = (
    "a wrapper changes, repeats or skips the policy's actions, and only what it observes can be wrapped in scoring."
    " Do that inside the policy, or use hold"
)


class Outcome(NamedTuple):
    """Of one run's action."""

    action: int
    observation: Any
    reward: float
    info: dict[str, Any]


class Relay(gym.Env[Any, Any]):
    """Repeats a step that the scored environment has taken."""

    def __init__(self, stage: Stage) -> None:
        self.observation, self.hold = stage.setup.observation, stage.setup.hold
        self.n_arms, self.max_arms, self.horizon = stage.n_arms, stage.n_actions, stage.horizon
        self.observation_space = observation_space(self.observation, self.max_arms, stage.bounded)
        self.action_space = gym.spaces.Discrete(self.max_arms)
        self.spec = EnvSpec("DelayedBandit-v0", max_episode_steps=stage.horizon)
        self.first: Any = None
        self.outcome: Outcome | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if self.first is None:
            raise InputError("wrap and its wrappers must not reset the environment: scoring does that, once a run")
        super().reset(seed=seed)
        first, self.first = self.first, None
        return first, {"feedback": Arrivals(), **({"steps": 0} if self.hold else {})}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        outcome, self.outcome = self.outcome, None
        if outcome is None or action != outcome.action:
            raise InputError(_ACTS)
        return outcome.observation, outcome.reward, False, False, outcome.info

    def action_masks(self) -> NDArray[np.bool_]:
        return np.arange(self.max_arms) < self.n_arms


class Wrapped:
    """One run's wrappers."""

    def __init__(self, wrap: Wrap, stage: Stage) -> None:
        self.relay = Relay(stage)
        self.env = wrap(self.relay)
        if getattr(self.env, "unwrapped", None) is not self.relay:
            raise InputError(f"wrap must return the environment that it is given, in wrappers, not {self.env!r:.80}")
        if self.env.action_space != self.relay.action_space:
            raise InputError(_ACTS)
        for layer in layers_of(self.env):
            if isinstance(layer, gym.wrappers.NormalizeObservation):
                _freeze(layer)

    def reset(self, observation: Any, seed: int) -> Any:
        self.relay.first = observation
        return self.env.reset(seed=seed)[0]

    def step(self, outcome: Outcome) -> Any:
        self.relay.outcome = outcome
        observation = self.env.step(outcome.action)[0]
        if self.relay.outcome is not None:
            raise InputError(_ACTS)
        return observation


def _freeze(normaliser: Any) -> None:
    if normaliser.obs_rms.count < 2:
        raise InputError(
            "this NormalizeObservation is new, and the policy needs the statistics of its training. Pass the training"
            " environment itself as wrap, or set the new wrapper's obs_rms to the trained one's"
        )
    if (trained := normaliser.obs_rms.mean.shape) != (shape := normaliser.observation_space.shape):
        raise InputError(
            f"NormalizeObservation was trained on observations of shape {trained}, and these have {shape}:"
            " give the policy the max_arms of its training"
        )
    normaliser.update_running_mean = False
