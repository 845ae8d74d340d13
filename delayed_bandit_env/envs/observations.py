"""The forms of an observation. No bound depends on the horizon or the delay, so saved models carry over."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import spaces

from delayed_bandit_env.checks import MAX_HORIZON
from delayed_bandit_env.envs.index_space import Index
from delayed_bandit_env.envs.summary import FEATURES, places
from delayed_bandit_env.evidence.rows import BOUND, WIDTH, Cells
from delayed_bandit_env.protocols import Feedback

FORMS = ("summary", "flat", "arms", "sets")
_LARGEST = float(np.finfo(np.float32).max)  # infinite bounds make Gymnasium warn


def shaper(form: str, n_arms: int, batched: bool = False) -> Callable[[Cells], Any]:
    """A function from a seat's cells, or a row of them for each copy, to a new observation."""
    if form == "flat":
        return np.ndarray.copy
    if form == "arms":
        return partial(_as_rows, (-1, n_arms, WIDTH) if batched else (n_arms, WIDTH))
    parts = [(slice(None), place) if batched else place for place in places(n_arms).values()]
    return partial(_as_dict, itemgetter(*parts))


def _as_rows(shape: tuple[int, ...], cells: Cells) -> Cells:
    return cells.reshape(shape).copy()


def _as_dict(split: Callable[[Cells], tuple[Cells, ...]], summary: Cells) -> dict[str, Cells]:
    return dict(zip(FEATURES, split(summary.copy())))  # noqa: B905 - the check would add a tenth to a step's time


def as_set(feedback: tuple[Feedback, ...]) -> tuple[Any, ...]:
    return tuple((np.int64(step), np.int64(arm), np.array(reward)) for step, arm, reward in feedback)


def observation_space(form: str, n_arms: int, unit: bool) -> spaces.Space[Any]:
    """`unit` says that rewards lie in [0, 1]."""
    if form == "arms":
        return spaces.Box(-BOUND, BOUND, (n_arms, WIDTH))
    low, high = (0.0, 1.0) if unit else (-_LARGEST, _LARGEST)
    if form == "sets":
        reward = spaces.Box(low, high, shape=(), dtype=np.float64)
        entry = spaces.Tuple([Index(MAX_HORIZON), Index(n_arms), reward])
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
            for name, place in places(n_arms).items()
        }
    )
    return summary if form == "summary" else spaces.flatten_space(summary)
