"""The three forms of an observation. No bound depends on the horizon or the delay, so saved models carry over."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces

from delayed_bandit_env.checks import MAX_HORIZON
from delayed_bandit_env.envs.index_space import Index
from delayed_bandit_env.envs.summary import FEATURES, Summary, places
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.protocols import Feedback, within_unit

FORMS = ("summary", "flat", "sets")
_LARGEST = float(np.finfo(np.float32).max)  # infinite bounds make Gymnasium warn


def shaper(form: str, n_arms: int, batched: bool = False) -> Callable[[Summary], Any]:
    """A function from the flat summary, or a row of it for each copy, to a new observation."""
    if form == "flat":
        return np.ndarray.copy
    parts = [(slice(None), place) if batched else place for place in places(n_arms).values()]
    return partial(_as_dict, itemgetter(*parts))


def _as_dict(split: Callable[[Summary], tuple[Summary, ...]], summary: Summary) -> dict[str, Summary]:
    return dict(zip(FEATURES, split(summary.copy())))  # noqa: B905 - the check would add a tenth to a step's time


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
            name: spaces.Box(*bounds.get(name, (0.0, 1.0)), shape=(place.stop - place.start,))
            for name, place in places(bandit.n_arms).items()
        }
    )
    return summary if form == "summary" else spaces.flatten_space(summary)
