"""A log in memory."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from delayed_bandit_env.protocols import Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """The rows that replay can use, grouped by arm."""

    labels: list[str]
    counts: Ints
    rows: Floats
    """Each row's reward in the log's own units, and its delay in steps: `inf` if feedback never came."""
    pull_times: Floats | None = None
    too_recent: int = 0
    """How many more rows the file has, left out because their outcome may still be to come."""
    notes: list[str] = field(default_factory=list)

    @property
    def rewards(self) -> Floats:
        return self.rows[:, 0]

    @property
    def delays(self) -> Floats:
        return self.rows[:, 1]

    @property
    def arms(self) -> Ints:
        return np.repeat(np.arange(len(self.labels)), self.counts)

    @cached_property
    def starts(self) -> Ints:
        """Arm i has the rows from `starts[i]` to `starts[i + 1]`."""
        return np.concatenate([[0], np.cumsum(self.counts)])

    @cached_property
    def means(self) -> Floats:
        return np.add.reduceat(self.rewards, self.starts[:-1]) / self.counts

    @cached_property
    def reward_range(self) -> tuple[float, float]:
        low, high = float(self.rewards.min()), float(self.rewards.max())
        return (0.0, 1.0) if low >= 0 and high <= 1 else (low, high if high > low else low + 1)

    def __repr__(self) -> str:
        return f"a log of {len(self.rows):,} rows and {len(self.labels):,} arms"
