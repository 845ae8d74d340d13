"""Chooses an agent's parameters, on runs that are never scored."""

from delayed_bandit_env.tuning.ranges import Between, Choice, Log, Whole
from delayed_bandit_env.tuning.search import Tuning, tune

__all__ = ["Between", "Choice", "Log", "Tuning", "Whole", "tune"]
