"""When a log's pulls began and ended, and when it was exported. A date far outside the rest decides none of it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import Account, counted, refuse
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.units import UNITS
from delayed_bandit_env.protocols import Floats

STRAY_SHARE = 0.01


class Timeline(NamedTuple):
    span: float
    """The time that the pulls took: 0 if they all have one time."""
    exported: float


def timeline(frame: pl.DataFrame, clock: Clock, exported: float | None, account: Account) -> Timeline:
    """`frame` has each row's `pull` time, and the time when it was last `heard` of."""
    pulls, heard = np.sort(frame["pull"].to_numpy()), frame["heard"].to_numpy()
    trim = max(int(STRAY_SHARE * len(pulls)), 1) if len(pulls) >= 10 else 0
    low, high = pulls[trim], pulls[-1 - trim]
    gaps = np.diff(pulls[trim : len(pulls) - trim])
    far = max((high - low) / 10, 3 * gaps.max(initial=0)) or np.inf
    first, last = -_reach(-low, -pulls[:trim], far), _reach(high, pulls[len(pulls) - trim :], far)
    latest = _reach(last, heard, far)
    beyond = heard[(heard > latest) & (frame["pull"].to_numpy() <= latest)]
    if len(beyond) > max(2, STRAY_SHARE * np.count_nonzero(heard > frame["pull"].to_numpy())):
        if exported is None and np.ptp(beyond) == 0 and beyond[0] - high > 10 * (high - low):
            raise InputError(
                f"{counted(len(beyond), 'row')} have the outcome time {clock.show(beyond[0])}, long after the rest."
                " If it means that none came, give it as no_outcome (--no-outcome); if it is real, give --exported"
            )
        # So many are no slip: a trial's outcomes may all come long after its last pull.
        latest = _reach(float(np.quantile(beyond, 1 - STRAY_SHARE, method="lower")), beyond, far)
    if exported is not None:
        day = UNITS["day"] / clock.seconds  # an export given as a date may be at any time of that day
        refuse(frame, pl.col("heard").is_between(exported + day, latest), "its time is after the export")
        latest = max(latest, exported)

    strays = frame.filter((pl.col("pull") < first) | (pl.col("heard") > latest))
    if len(strays):
        row, pull, last_heard = strays.select("row", "pull", "heard").row(0)
        more = f", as have {counted(len(strays) - 1, 'more row')}" if len(strays) > 1 else ""
        account.notes.append(
            f"Row {row} has a time far outside the rest, {clock.show(pull if pull < first else last_heard)}{more}."
            " It sets neither the export time nor the pace. Correct it, or give --exported if it is right."
        )
    tick = gaps.min(where=gaps > 0, initial=last - first)  # the dates 1 to 30 span thirty days
    return Timeline(float(last - first + tick), float(latest))


def _reach(start: float, times: Floats, far: float) -> float:
    """The last time that can be reached from `start` without a gap longer than `far`."""
    later = np.concatenate([[start], np.sort(times[times > start])])
    return float(later[np.argmax(np.append(np.diff(later) > far, True))])
