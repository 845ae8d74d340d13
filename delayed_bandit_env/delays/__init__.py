"""Delay processes. Each class also goes by its name in text: `delays.per_arm` is `delays.PerArm`."""

from typing import Any

from delayed_bandit_env.delays.base import Constant, Delay, Never
from delayed_bandit_env.delays.combining import ByReward, Capped, Censored, Lossy, Mixture, PerArm
from delayed_bandit_env.delays.forms import as_delay
from delayed_bandit_env.delays.laws import (
    Empirical,
    Exponential,
    Geometric,
    InverseGamma,
    Lognormal,
    Normal,
    Pareto,
    Poisson,
    Uniform,
)
from delayed_bandit_env.delays.timing import Batch, Batched, Markov, Trace
from delayed_bandit_env.processes.process import built_in

__all__ = [
    "Batch", "Batched", "ByReward", "Capped", "Censored", "Constant", "Delay", "Empirical", "Exponential",
    "Geometric", "InverseGamma", "Lognormal", "Lossy", "Markov", "Mixture", "Never", "Normal", "Pareto",
    "PerArm", "Poisson", "Trace", "Uniform", "as_delay",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in built_in(Delay):
        raise AttributeError(f"there is no delay process {name!r}")
    return built_in(Delay)[name]
