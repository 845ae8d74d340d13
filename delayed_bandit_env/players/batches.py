"""A batch of observations is an array or a tuple with an item for each run, or a dict of batches."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def mapped(function: Callable[..., Any], batch: Any, *others: Any) -> Any:
    if isinstance(batch, dict):
        return {name: mapped(function, part, *(other[name] for other in others)) for name, part in batch.items()}
    return function(batch, *others)


def rows(batch: Any, which: int | slice) -> Any:
    if isinstance(batch, dict):
        return {name: rows(part, which) for name, part in batch.items()}
    return batch[which]


def stacked(observations: Sequence[Any]) -> Any:
    return mapped(lambda *parts: parts if isinstance(parts[0], tuple) else np.array(parts), *observations)


def merged(batch: Any, other: Any, take_other: NDArray[np.bool_]) -> Any:
    return mapped(
        lambda own, others: own if isinstance(own, tuple) else np.where(take_other, others.T, own.T).T.copy(),
        batch,
        other,
    )
