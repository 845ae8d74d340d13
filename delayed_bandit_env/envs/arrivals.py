"""What `info["feedback"]` holds, for one environment and for many copies."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from delayed_bandit_env.protocols import Feedback, Floats, Ints


class Arrivals(tuple[Feedback, ...]):
    """A tuple of `Feedback`.

    Its length varies, so NumPy takes it as one object unless it is asked for numbers, as in
    `np.array(arrivals, dtype=float)`. Libraries that stack `info` into buffers of a fixed shape need that.
    """

    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if dtype is not None and np.dtype(dtype).kind != "O":
            return np.array(list(self), dtype).reshape(-1, 3)
        whole = np.empty((), object)
        whole[()] = self
        return whole

    def __deepcopy__(self, memo: object) -> "Arrivals":
        """Nothing in it can change, and Tianshou copies its whole buffer after each collection."""
        return self


class FeedbackBatch(np.ndarray[Any, np.dtype[np.float64]]):
    """Every copy's arrivals: an array of copies by arrivals by (step, arm, reward), padded with -1.

    `batch[i]` is copy i's tuple of `Feedback`, and any other index gives what it gives on a plain array.
    `env`, `step`, `arm` and `reward` are arrays over all the arrivals, in order of copy and then of arrival.
    """

    @property
    def counts(self) -> Ints:
        return np.asarray(self._present.sum(axis=1))

    @property
    def env(self) -> Ints:
        return np.nonzero(self._present)[0]

    @property
    def step(self) -> Ints:
        return self._column(0).astype(np.int64)

    @property
    def arm(self) -> Ints:
        return self._column(1).astype(np.int64)

    @property
    def reward(self) -> Floats:
        return self._column(2)

    @property
    def _present(self) -> Any:
        return np.asarray(self)[..., 0] >= 0

    def _column(self, column: int) -> Floats:
        return np.asarray(self)[..., column][self._present]  # type: ignore[no-any-return]

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        if isinstance(index, int | np.integer):
            rows = part[part[:, 0] >= 0].tolist()
            return Arrivals(Feedback(int(step), int(arm), reward) for step, arm, reward in rows)
        return part if isinstance(index, tuple) or part.ndim != 3 else part.view(FeedbackBatch)

    def __iter__(self) -> Iterator[Any]:
        return (self[copy] for copy in range(len(self)))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is no longer feedback."""
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return f"FeedbackBatch({list(self)})"

    __str__ = __repr__
