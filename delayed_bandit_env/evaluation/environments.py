"""Finds the bandit behind whatever names an environment."""

from typing import Any

import gymnasium as gym

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.env import DelayedBanditEnv
from delayed_bandit_env.envs.registration import ENVIRONMENTS
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.suites import Task

EnvLike = str | gym.Env[Any, Any] | Task | Bandit

_CHANGE_NOTHING = (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)


def make_env(name: str, **settings: Any) -> gym.Env[Any, Any]:
    """`gym.make`, with a misspelt name reported among this package's own."""
    name = name.removeprefix("delayed_bandit_env:")
    return gym.make(name if name in gym.registry else checks.one_of("environment", name, ENVIRONMENTS), **settings)


def as_bandit(env: EnvLike) -> Bandit:
    if isinstance(env, Bandit):
        return env
    if isinstance(env, Task):
        return env.bandit()
    if isinstance(env, str):
        env = make_env(env)
    while isinstance(env, gym.Wrapper) and type(env) in _CHANGE_NOTHING:
        env = env.env
    if type(env) is DelayedBanditEnv:
        return env.bandit
    if isinstance(getattr(env, "unwrapped", None), DelayedBanditEnv):
        raise InputError(
            f"evaluate reads the tapes directly, and would ignore what {type(env).__name__} does. Pass the"
            " environment without it, or use play(agent, env), which steps through wrappers and subclasses"
        )
    raise InputError(f"evaluate needs one of this package's environments, its id or a Task, not {env!r:.80}")
