"""The record that everything which plays, names or refuses an agent works from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.descriptions import Description, describe
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.exits import no_exit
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
from delayed_bandit_env.players.models import Model, TrainedModel, is_model
from delayed_bandit_env.players.predictors import FunctionPredictor, Predictor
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
        recipe = as_recipe(given)
        made = _as_predictor(given) if recipe is None else None
        if made is None:
            made = prototype(given)
            made = _as_predictor(made) or made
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


def _as_predictor(given: object) -> Predictor | None:
    if isinstance(given, Predictor):
        return given
    if is_model(given):
        return TrainedModel(given)
    return FunctionPredictor(given) if callable(given) and not hasattr(given, "act") else None


def _require_agent(made: object, name: str) -> None:
    if is_policy(made):
        raise InputError(
            f"{name} is a non-delayed policy. Wrap it: DelayWrapper(policy, mode='sbbd') for stochastic"
            f" rewards or mode='abbd' for adversarial ones; in text, 'sbbd({name})' or 'abbd({name})'"
        )
    require_methods(made, "an agent", AGENT_METHODS)
