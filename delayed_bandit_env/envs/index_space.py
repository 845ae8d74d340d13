"""A space for steps and arms, and how Gymnasium flattens it."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray


class Index(spaces.Discrete[np.int64]):
    """A `Discrete` that flattens to its number. One-hot, a single step would take 8 GB."""


@spaces.flatdim.register(Index)
def _flatdim(space: Index) -> int:
    return 1


@spaces.flatten_space.register(Index)
def _flatten_space(space: Index) -> spaces.Box:
    return spaces.Box(0, int(space.n), shape=(1,), dtype=np.int64)  # not n - 1: equal bounds make Gymnasium warn


@spaces.flatten.register(Index)
def _flatten(space: Index, index: int) -> NDArray[np.int64]:  # type: ignore[misc]
    return np.array([index], np.int64)


@spaces.unflatten.register(Index)
def _unflatten(space: Index, flat: NDArray[Any]) -> np.int64:  # type: ignore[misc]
    return np.int64(flat[0])
