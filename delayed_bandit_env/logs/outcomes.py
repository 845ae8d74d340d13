"""Works out each row's reward and delay, and which rows are too recent to tell."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.protocols import Floats, Ints

_ROUNDING = 1e-15  # of a time stamp, relative to its size


class Cells(NamedTuple):
    """The columns that the log has. Times are in the log's unit, and an empty cell is NaN."""

    rows: Ints
    reward: Floats | None = None
    delay: Floats | None = None
    pull: Floats | None = None
    outcome: Floats | None = None

    def refuse(self, faulty: Any, fault: str) -> None:
        if count := np.count_nonzero(faulty):
            others = f" (and in {count - 1:,} more rows)" if count > 1 else ""
            raise InputError(f"row {self.rows[np.argmax(faulty)]}{others}: {fault}")


class Outcomes(NamedTuple):
    rewards: Floats
    delays: Floats
    usable: NDArray[np.bool_]
    notes: list[str]


def settle_outcomes(
    cells: Cells, window: float | None, exported: float | None, missing_reward: float | None, day: float
) -> Outcomes:
    delays = _delays(cells)
    usable, notes = np.ones(len(delays), np.bool_), []
    slack = 0.0
    if cells.pull is not None:
        now = _export_time(cells, cells.pull, delays, exported, day)
        slack = 4 * _ROUNDING * abs(now)
        answered = np.isfinite(delays)
        if window is None and answered.any() and not answered.all():
            window = float(np.quantile(delays[answered], 0.99))
            notes.append(f"No window was given, so it is taken as {window:.3g}, the 99th percentile of the delays.")
        if window is not None:
            usable = cells.pull + window <= now + slack
            notes.append(f"{len(usable) - usable.sum():,} rows are younger than the window, and are left out.")

    if cells.reward is None:
        assert window is not None
        converted = delays <= window + slack
        if late := np.count_nonzero(np.isfinite(delays) & ~converted & usable):
            notes.append(f"{late:,} outcomes came after the window, and count as 0.")
        return Outcomes(converted.astype(np.float64), np.where(converted, delays, window), usable, notes)

    rewards, empty = cells.reward, np.isnan(cells.reward)
    if missing_reward is None:
        cells.refuse(empty & usable, "the reward is empty. Say what that means with --missing-reward, such as 0")
    elif empty.any():
        rewards = np.where(empty, checks.number("missing_reward", missing_reward), rewards)
        notes.append(f"{np.count_nonzero(empty & usable):,} empty rewards count as {missing_reward:g}.")
    cells.refuse(np.abs(rewards) > 1e30, "the reward is too large")
    return Outcomes(rewards, delays, usable, notes)


def _delays(cells: Cells) -> Floats:
    if cells.pull is not None:
        cells.refuse(~np.isfinite(cells.pull), "the pull time is empty")
    if cells.outcome is not None and cells.pull is not None:
        delays = cells.outcome - cells.pull
        cells.refuse(delays < 0, "the outcome comes before its pull")
    else:
        delays = np.zeros(len(cells.rows)) if cells.delay is None else cells.delay
        cells.refuse(delays < 0, "the delay is negative")
    return np.where(np.isnan(delays), math.inf, delays)


def _export_time(cells: Cells, pulls: Floats, delays: Floats, exported: float | None, day: float) -> float:
    """An export given as a date may be at any time of that day."""
    last_heard = pulls + np.where(np.isfinite(delays), delays, 0)
    if exported is None:
        return float(last_heard.max())
    cells.refuse(last_heard >= exported + day, "its time is after the export")
    return max(exported, float(last_heard.max()))
