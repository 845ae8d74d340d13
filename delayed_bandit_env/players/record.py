"""The record that everything which plays, names or refuses an agent works from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.adapters import adapt
from delayed_bandit_env.players.descriptions import Description, describe
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.players.exporting import export
from delayed_bandit_env.players.makers import (
    AGENT_METHODS,
    Remade,
    as_recipe,
    copy_of,
    description_of,
    example_of,
    is_policy,
    prototype,
    require_methods,
)
from delayed_bandit_env.players.models import Model, as_trained_model, is_model, is_part_of_model
from delayed_bandit_env.players.policies import BarePolicy
from delayed_bandit_env.players.predictors import Predictor
from delayed_bandit_env.players.tensors import is_module
from delayed_bandit_env.players.texts import parse_agent
from delayed_bandit_env.protocols import Agent

AgentLike = str | Agent | Callable[..., object] | Description | Predictor | Model
"""Text, an instance, a class, a factory, a function of observations, a record or a trained model."""


@dataclass(frozen=True, kw_only=True)
class Player(Description):
    """An agent as it was when it was handed in."""

    prototype: Any
    """A private agent that never plays, or a `Predictor`."""
    source: str | None
    """The text that builds it, if there is one."""

    @property
    def predicts(self) -> bool:
        """Whether it maps observations to actions, and so has no `act` or `observe`."""
        return isinstance(self.prototype, Predictor)

    def fresh(self) -> Any:
        """An agent that has not played."""
        return self.prototype.make() if isinstance(self.prototype, Remade) else copy_of(self.prototype)

    def identity(self) -> str:
        """A digest of its state, and of the user's code behind it as that is in memory now."""
        return state_digest([self.prototype, example_of(self.prototype), self.informed], with_code=True)


def as_player(source: object) -> Player:
    """From text, an instance, a class, a factory, a trained model or a function of observations."""
    if isinstance(source, Player):
        return source
    with no_exit():
        given = parse_agent(source) if isinstance(source, str) else source
        recipe, made = as_recipe(given), prototype(given, _adapted)
    described = description_of(made, recipe) if recipe else describe(made)
    if not isinstance(made, Predictor):
        _require_agent(made, described.name)
    text = source if isinstance(source, str) else described.name if described.built_in else None
    return Player(**vars(described), prototype=made, source=text)


def as_agent(source: object) -> Any:
    """A new agent, with `act` and `observe`, from anything that stands for one."""
    player = as_player(source)
    if player.predicts:
        raise InputError(f"{player.name} maps observations to actions, and has no act or observe: use evaluate")
    return player.fresh()


def _adapted(given: object) -> Any:
    """A private predictor, or an adapter, for what needs one; anything else as it is."""
    if is_model(given):
        model = as_trained_model(given)
        return export(model) if model.scores_arms_alike else model.frozen()
    if isinstance(given, Predictor):
        return given.frozen()
    if is_part_of_model(given):
        raise InputError("hand in the Stable-Baselines3 model itself, and not its policy or its predict")
    if is_module(given):  # many a network has a method `act`
        maps_observations = not (hasattr(given, "observe") or (hasattr(given, "act") and hasattr(given, "update")))
    else:
        maps_observations = callable(given) and not hasattr(given, "act") and as_recipe(given) is None
    return BarePolicy(given).frozen() if maps_observations else adapt(given)  # type: ignore[arg-type]


def _require_agent(made: object, name: str) -> None:
    if is_policy(made):
        raise InputError(
            f"{name} is a non-delayed policy. Wrap it: DelayWrapper(policy, mode='sbbd') for stochastic"
            f" rewards or mode='abbd' for adversarial ones; in text, 'sbbd({name})' or 'abbd({name})'"
        )
    require_methods(made, "an agent", AGENT_METHODS)
