"""The three forms of an observation. No bound depends on the horizon or the delay, so saved models carry over."""

from typing import Any

import numpy as np
from gymnasium import spaces

from delayed_bandit_env.checks import MAX_HORIZON
from delayed_bandit_env.envs.episode import FEATURES
from delayed_bandit_env.game.bandit import Bandit

FORMS = ("summary", "flat", "sets")
_LARGEST = float(np.finfo(np.float32).max)  # infinite bounds make Gymnasium warn


def summary_slices(n_arms: int) -> dict[str, slice]:
    """Where each key of the summary lies in the flat form."""
    slices = {name: slice(index * n_arms, (index + 1) * n_arms) for index, name in enumerate(FEATURES)}
    return {**slices, "time": slice(len(FEATURES) * n_arms, None)}


def observation_space(form: str, bandit: Bandit) -> spaces.Space[Any]:
    unit = bandit.reward_range[0] >= 0 and bandit.reward_range[1] <= 1
    low, high = (0.0, 1.0) if unit else (-_LARGEST, _LARGEST)
    if form == "sets":
        reward = spaces.Box(low, high, shape=(), dtype=np.float64)
        entry = spaces.Tuple([spaces.Discrete(MAX_HORIZON), spaces.Discrete(bandit.n_arms), reward])
        return spaces.Sequence(entry)
    bounds = {
        "arrived": (0.0, MAX_HORIZON),
        "arrived_sum": (low, MAX_HORIZON if unit else high),
        "mean": (low, high),
        "mean_per_pull": (low, high),
    }
    summary = spaces.Dict(
        {
            name: spaces.Box(*bounds.get(name, (0.0, 1.0)), shape=(1 if name == "time" else bandit.n_arms,))
            for name in (*FEATURES, "time")
        }
    )
    return summary if form == "summary" else spaces.flatten_space(summary)
