"""The three forms of an observation. No bound depends on the horizon or the delay, so saved models carry over."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces

from delayed_bandit_env.checks import MAX_HORIZON
from delayed_bandit_env.envs.episode import FEATURES, Summary
from delayed_bandit_env.envs.index_space import Index
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.protocols import Feedback, within_unit

FORMS = ("summary", "flat", "sets")
_LARGEST = float(np.finfo(np.float32).max)  # infinite bounds make Gymnasium warn


def shaper(form: str, n_arms: int, batched: bool = False) -> Callable[[Summary], Any]:
    """A function from the flat summary, or a row of it for each copy, to a new observation."""
    if form == "flat":
        return np.ndarray.copy
    edges = [index * n_arms for index in range(len(FEATURES) + 1)]
    parts: list[Any] = [slice(start, stop) for start, stop in pairwise([*edges, None])]
    return partial(_as_dict, itemgetter(*[(slice(None), part) if batched else part for part in parts]))


def _as_dict(split: Callable[[Summary], tuple[Summary, ...]], summary: Summary) -> dict[str, Summary]:
    arrived, arrived_sum, mean, mean_per_pull, observed, pending, time = split(summary.copy())
    return {  # spelled out, because building it from FEATURES would add a tenth to a step's time
        "arrived": arrived,
        "arrived_sum": arrived_sum,
        "mean": mean,
        "mean_per_pull": mean_per_pull,
        "observed": observed,
        "pending": pending,
        "time": time,
    }


def as_set(feedback: tuple[Feedback, ...]) -> tuple[Any, ...]:
    return tuple((np.int64(step), np.int64(arm), np.array(reward)) for step, arm, reward in feedback)


def observation_space(form: str, bandit: Bandit) -> spaces.Space[Any]:
    unit = within_unit(bandit.reward_range)
    low, high = (0.0, 1.0) if unit else (-_LARGEST, _LARGEST)
    if form == "sets":
        reward = spaces.Box(low, high, shape=(), dtype=np.float64)
        entry = spaces.Tuple([Index(MAX_HORIZON), Index(bandit.n_arms), reward])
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
