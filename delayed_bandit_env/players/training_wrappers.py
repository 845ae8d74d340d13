"""Takes the wrappers off a training environment, with what they have learned, to put them round another."""

import copy
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.env import DelayedBanditEnv
from delayed_bandit_env.players.copying import private_copy
from delayed_bandit_env.players.ownership import is_users
from delayed_bandit_env.players.predictors import Setup, Wrap

Env = gym.Env[Any, Any]
_FROM_TRAINING = ("obs_rms", "max_timesteps")
"""What Gymnasium's wrappers hold that their arguments do not say."""


def setup_of(env: Env) -> Setup:
    if not isinstance(base := env.unwrapped, DelayedBanditEnv):
        raise InputError(f"wrap must be one of this package's environments, or a function, not {base!r:.80}")
    return Setup(base.observation, base.hold, base.max_arms if base.observation == "arms" else None)


def layers_of(env: Env) -> list[Any]:
    """Its wrappers, outermost first."""
    return [env, *layers_of(env.env)] if isinstance(env, gym.Wrapper) else []


@dataclass(frozen=True)
class Rebuilt:
    """One of Gymnasium's wrappers. A copy would not do, because its closures hold the training environment."""

    cls: Any
    arguments: dict[str, Any]
    learned: dict[str, Any]

    def __call__(self, env: Env) -> Any:
        wrapper = self.cls(env, **self.arguments)
        vars(wrapper).update(self.learned)
        return wrapper


class _Copied:
    """Any other wrapper, with markers where it held the environments beneath it."""

    def __init__(self, wrapper: Any) -> None:
        self.inner, self.base = object(), object()
        memo = {id(own): self.inner for own in layers_of(wrapper.env)} | {id(wrapper.unwrapped): self.base}
        try:
            self.template = copy.deepcopy(wrapper, memo)
        except (TypeError, RuntimeError) as error:
            raise InputError(
                f"the wrapper {type(wrapper).__name__} cannot be copied ({error}): give wrap as a function"
            ) from None

    def __call__(self, env: Env) -> Any:
        wrapper = copy.deepcopy(self.template, {id(self.inner): env, id(self.base): env.unwrapped})
        wrapper.env = env
        return wrapper


@dataclass(frozen=True)
class Chain:
    wraps: tuple[Wrap, ...]
    """Innermost first."""

    def __call__(self, env: Env) -> Env:
        for wrap in self.wraps:
            env = wrap(env)
        return env


def frozen_wrap(wrap: object) -> Wrap | None:
    """A private function that wraps as `wrap` does, or as it is wrapped. None if there is nothing to do."""
    if isinstance(wrap, gym.Env):
        wraps = tuple(_taken_off(own) for own in reversed(layers_of(wrap)) if _matters(own))
        return Chain(wraps) if wraps else None
    if wrap is not None and not callable(wrap):
        raise InputError(
            "wrap must be a single environment in its wrappers (of a vector environment, envs.envs[0]), or a function"
            f" from an environment to a wrapped one, not {wrap!r:.80}"
        )
    return private_copy(wrap, {})  # type: ignore[no-any-return]


def _matters(wrapper: Any) -> bool:
    """Those that only keep records or shape rewards do not."""
    if isinstance(wrapper, gym.ObservationWrapper | gym.ActionWrapper):
        return True
    is_unknown = is_users(type(wrapper).__module__) and not isinstance(wrapper, gym.RewardWrapper)
    return is_unknown or wrapper.observation_space != wrapper.env.observation_space


def _taken_off(wrapper: Any) -> Wrap:
    if not (type(wrapper).__module__.startswith("gymnasium.") and hasattr(wrapper, "_saved_kwargs")):
        return _Copied(wrapper)
    learned = {name: copy.deepcopy(own) for name, own in vars(wrapper).items() if name in _FROM_TRAINING}
    return Rebuilt(type(wrapper), wrapper._saved_kwargs, learned)
