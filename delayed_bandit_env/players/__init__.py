"""Turns whatever a user hands in as an agent into one record, a `Player`."""

from delayed_bandit_env.players.compiled import compiled
from delayed_bandit_env.players.descriptions import Description, describe
from delayed_bandit_env.players.exporting import export
from delayed_bandit_env.players.models import TrainedModel
from delayed_bandit_env.players.policies import TrainedPolicy
from delayed_bandit_env.players.record import Player, as_agent, as_player

__all__ = [
    "Description", "Player", "TrainedModel", "TrainedPolicy", "as_agent", "as_player", "compiled", "describe", "export",
]  # fmt: skip
