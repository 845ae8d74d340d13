"""Finds the bandit behind whatever names an environment."""

from typing import Any

import gymnasium as gym

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.env import DelayedBanditEnv
from delayed_bandit_env.envs.registration import ENVIRONMENTS
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.players.predictors import Setup
from delayed_bandit_env.players.training_wrappers import setup_of
from delayed_bandit_env.suites import Task

EnvLike = str | gym.Env[Any, Any] | Task | Bandit


def make_env(name: str, **settings: Any) -> gym.Env[Any, Any]:
    """`gym.make`, with a misspelt name reported among this package's own."""
    name = name.removeprefix("delayed_bandit_env:")
    return gym.make(name if name in gym.registry else checks.one_of("environment", name, ENVIRONMENTS), **settings)


def _changes_nothing(wrapper: Any) -> bool:
    if type(wrapper) is gym.wrappers.TimeLimit and isinstance(wrapper.unwrapped, DelayedBanditEnv):
        return bool(wrapper._max_episode_steps >= wrapper.unwrapped.rules.longest)  # as `gym.make(env.spec)` adds it
    return type(wrapper) in (gym.wrappers.OrderEnforcing, gym.wrappers.PassiveEnvChecker)


def setup_behind(env: EnvLike) -> Setup:
    """What a policy that says nothing of its training is given."""
    return setup_of(env) if isinstance(env, gym.Env) else Setup()


def as_bandit(env: EnvLike) -> Bandit:
    if isinstance(env, Bandit):
        return env
    if isinstance(env, Task):
        return env.bandit()
    if isinstance(env, str):
        env = make_env(env)
    while isinstance(env, gym.Wrapper) and _changes_nothing(env):
        env = env.env
    if type(env) is DelayedBanditEnv:
        if isinstance(env.rules.source, Bandit):
            return env.rules.source
        raise InputError(
            "DelayedTasks-v0 plays another task in each episode, so its runs have no one score."
            " Use leaderboard for a suite, or evaluate on one task, such as random_task(0)"
        )
    if isinstance(getattr(env, "unwrapped", None), DelayedBanditEnv):
        raise InputError(
            f"evaluate reads the tapes directly, and would ignore what {type(env).__name__} does. Pass the"
            " environment without it, or use play(agent, env), which steps through wrappers and subclasses."
            " A policy's own wrappers go in TrainedPolicy(policy, wrap=...)"
        )
    raise InputError(f"evaluate needs one of this package's environments, its id or a Task, not {env!r:.80}")
