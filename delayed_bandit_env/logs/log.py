"""A log in memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import Doubt
from delayed_bandit_env.logs.timing import Timing
from delayed_bandit_env.protocols import Floats, Ints

TOO_RECENT = "too recent for their outcome to be known"


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """The rows that replay can use, grouped by arm. `read_log` makes one."""

    labels: list[str]
    counts: Ints
    rows: Floats
    """Each row's reward in the log's own units, and its delay in steps: `inf` if feedback never came."""
    timing: Timing = field(default_factory=Timing)
    lower_is_better: bool = False
    left_out: dict[str, int] = field(default_factory=dict)
    """How many more rows the file has, by the reason."""
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    """Why the arms' means cannot be trusted. With any, agents are not ranked and no environment is made."""
    a_row: str | None = None
    """What a row of the file was, if not one pull."""

    @property
    def rewards(self) -> Floats:
        return self.rows[:, 0]

    @property
    def delays(self) -> Floats:
        return self.rows[:, 1]

    @property
    def arms(self) -> Ints:
        return np.repeat(np.arange(len(self.labels)), self.counts)

    @property
    def too_recent(self) -> int:
        return self.left_out.get(TOO_RECENT, 0)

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

    @property
    def sign(self) -> int:
        """Times a reward, it gives something to maximise."""
        return -1 if self.lower_is_better else 1

    @cached_property
    def _negated(self) -> "Log":
        return replace(self, rows=self.rows * [-1, 1] + 0.0, lower_is_better=False)

    @property
    def gains(self) -> "Log":
        """The log that agents play: costs become negative rewards."""
        return self._negated if self.lower_is_better else self

    def as_simulation(
        self, horizon: int | None = None, per_unit: float | None = None, **options: Any
    ) -> gym.Env[Any, Any]:
        """An environment with this log's means and delays, for any horizon and traffic.

        Each pull draws one of its arm's rewards anew. Each arm's law of delays is a Kaplan-Meier fit, to which
        the rows that were too recent for replay add what they can. The log's means are taken as the truth.

        Args:
            horizon: steps in an episode; by default, the number of rows.
            per_unit: decisions in a unit of time; by default, the log's.
            options: `rescale`, `update_every`, `observation`, `reward` and `render_mode`, as for `DelayedReplay-v0`.
        """
        timing = self.timing
        if per_unit is not None:
            if timing.waits is None:
                raise InputError("per_unit needs a log that has delays or time stamps")
            timing = replace(timing, per_unit=checks.positive("per_unit", per_unit), send=1)
        delays = self.delays if timing.waits is None else timing.delays(timing.fitted_waits(self.starts))
        fitted = replace(self, rows=np.stack([self.rewards, delays], axis=1), timing=timing)
        return gym.make("DelayedReplay-v0", log=fitted, method="resample", horizon=horizon, **options)

    def __repr__(self) -> str:
        return f"a log of {len(self.rows):,} rows and {len(self.labels):,} arms"
