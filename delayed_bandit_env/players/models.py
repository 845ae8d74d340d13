"""Stable-Baselines3 models as players."""

import copy
from typing import Any, Protocol, Self

import gymnasium as gym

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.env import DelayedBanditEnv
from delayed_bandit_env.needs import Needs
from delayed_bandit_env.players.descriptions import Description, tag
from delayed_bandit_env.players.model_inputs import find_route
from delayed_bandit_env.players.model_sessions import ModelSession, copy_of_policy
from delayed_bandit_env.players.model_statistics import Statistics, vec_normalize_of
from delayed_bandit_env.players.predictors import Opener, Predictor, Setup, Stage, Wrap
from delayed_bandit_env.players.training_wrappers import frozen_wrap, setup_of

_TASK_POLICY = "delayed_bandit_env.rl.task_policy.TaskPolicy"


class Model(Protocol):
    """One of Stable-Baselines3, which is an extra."""

    policy: Any


class TrainedModel(Predictor):
    """A Stable-Baselines3 model, scored as it was trained. Give arguments only for what it does not show itself.

    Args:
        normalize: its `VecNormalize`; by default that of the model's own environment. False says that its
            observations were not normalised, where the model no longer shows that.
        deterministic: whether to play the most likely action. By default actions are sampled, because a bandit policy
            explores by sampling.
        observation: the form that it was trained on.
        wrap: the Gymnasium environment that it was trained on, or a function that puts such wrappers round another.
        stack: the `n_stack` of its `VecFrameStack`, or 1 if it had none.
        informed: by default it is, unless it was trained on the random family.
    """

    setup: Setup

    def __init__(
        self,
        model: Any,
        normalize: Any = None,
        deterministic: bool = False,
        *,
        observation: str | None = None,
        wrap: Wrap | gym.Env[Any, Any] | None = None,
        stack: int | None = None,
        informed: bool | None = None,
    ) -> None:
        if not _is_algorithm(model):
            raise InputError(f"TrainedModel takes a Stable-Baselines3 model, not {model!r:.80}: use TrainedPolicy")
        if not isinstance(model.action_space, gym.spaces.Discrete):
            raise InputError("the model was not trained on this package's observations and actions")
        self.policy, self.exploration = model.policy, getattr(model, "exploration_rate", 0.0)
        self.deterministic = checks.flag("deterministic", deterministic)
        self.name = f"sb3 {type(model).__name__}" + (" (most likely action)" if deterministic else "")
        self.normalize = vec_normalize_of(model) if normalize is None else normalize
        self.statistics = Statistics.of(self.normalize)
        self.wrapped_as = _own_environment(model) if wrap is None else wrap
        if isinstance(self.wrapped_as, gym.Env) and (wrap or frozen_wrap(self.wrapped_as)):
            observation = observation or setup_of(self.wrapped_as).observation
        # A model that was loaded and trained on keeps the action space of its first training.
        actions = model.action_space if model.env is None or model._last_obs is None else model.env.action_space
        self.route = find_route(
            model,
            _setups(actions, observation),
            frozen_wrap(self.wrapped_as),
            _own_stack(model) if stack is None else checks.whole("stack", stack, 1),
            self.statistics,
        )
        self.setup, self.wrap = self.route.setup, self.route.wrap
        online = all(getattr(own, "random_family", False) for own in (actions, model.action_space))
        self.informed = not online if informed is None else checks.flag("informed", informed)

    @property
    def is_wrapped(self) -> bool:
        return self.route.wrap is not None or self.route.stack > 1

    @property
    def scores_arms_alike(self) -> bool:
        """Whether it is a `TaskPolicy` that sees the rows as they are, and so plays any number of arms."""
        cls = type(self.policy)
        return f"{cls.__module__}.{cls.__name__}" == _TASK_POLICY and not (self.is_wrapped or self.statistics)

    def describe(self) -> Description:
        unspoken = [*self.policy.state_dict().values(), self.exploration, self.statistics and self.statistics.moments]
        name = self.name + tag([*unspoken, self.route] if self.is_wrapped or self.setup.hold else unspoken)
        needs = Needs(n_arms=0 if self.setup.observation == "arms" else int(self.policy.action_space.n))
        return Description(name, informed=self.informed, trained=self.informed, needs=needs)

    def frozen(self) -> Self:
        twin = copy.copy(self)
        twin.policy, twin.normalize, twin.wrapped_as = copy_of_policy(self.policy), None, None
        twin.statistics = Statistics.of(self.normalize) or self.statistics
        twin.wrap = frozen_wrap(self.wrapped_as) or self.wrap
        twin.route = self.route._replace(wrap=twin.wrap)
        return twin

    def opener(self, stage: Stage, example: Any) -> Opener:
        policy = copy_of_policy(self.policy, share_weights=True)  # playing leaves its latest distribution in it
        return lambda runs, seed: self.session(stage.n_arms, policy)

    def session(self, n_arms: int, policy: Any) -> ModelSession:
        return ModelSession(policy, self.route, self.statistics, self.exploration, self.deterministic, n_arms)


def _setups(actions: Any, observation: str | None) -> list[Setup]:
    """Those that it may have had. A flattened summary is the flat form."""
    form = observation or getattr(actions, "observation", None)
    if form is not None and checks.one_of("observation", form, ("summary", "flat", "arms")) != "summary":
        forms = [form]
    else:
        forms = ["summary"] if observation else ["summary", "flat"]
    return [Setup(own, getattr(actions, "hold", 0.0), int(actions.n) if own == "arms" else None) for own in forms]


def _own_environment(model: Any) -> gym.Env[Any, Any] | None:
    """Its first copy, if that is in this process."""
    envs = model.env and vars(model.env.unwrapped).get("envs")
    return envs[0] if isinstance(envs, list) and isinstance(envs[0].unwrapped, DelayedBanditEnv) else None


def _own_stack(model: Any) -> int | None:
    envs, frames = model.env, 1
    while envs is not None and "venv" in vars(envs):
        envs, frames = envs.venv, frames * getattr(vars(envs).get("stacked_obs"), "n_stack", 1)
    return None if envs is None else frames


def _is_algorithm(thing: object) -> bool:
    return any(base.__name__ == "BaseAlgorithm" for base in type(thing).__mro__)


def is_model(thing: object) -> bool:
    return isinstance(thing, TrainedModel) or _is_algorithm(thing)


def is_part_of_model(thing: object) -> bool:
    """Its policy, or the `predict` of either."""
    owner = getattr(thing, "__self__", thing) if getattr(thing, "__name__", "") == "predict" else thing
    return _is_algorithm(owner) or any(
        base.__module__ == "stable_baselines3.common.policies" for base in type(owner).__mro__
    )


def as_trained_model(model: object) -> TrainedModel:
    return model if isinstance(model, TrainedModel) else TrainedModel(model)
