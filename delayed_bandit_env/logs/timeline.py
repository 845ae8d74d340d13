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
LEAST_SEND = 10


class Timeline(NamedTuple):
    span: float
    """The time that the pulls took: 0 if they all have one time."""
    exported: float
    send: int
    """How many pulls were made at once, as in a mailing. 1 if they came in a stream."""


def timeline(
    frame: pl.DataFrame, passed_over: Floats, clock: Clock, exported: float | None, account: Account
) -> Timeline:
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
        refuse(
            frame,
            pl.col("heard").is_between(exported + day, latest),
            "its time is after the export. Give a later --exported, or none; to replay only the earlier pulls,"
            " give --where on the pull time in its place",
        )
    latest = _reach(latest, passed_over, far) if exported is None else max(latest, exported)

    strays = frame.filter((pl.col("pull") < first) | (pl.col("heard") > latest))
    if len(strays):
        row, pull, last_heard = strays.select("row", "pull", "heard").row(0)
        more = f", as have {counted(len(strays) - 1, 'more row')}" if len(strays) > 1 else ""
        account.notes.append(
            f"Row {row} has a time far outside the rest, {clock.show(pull if pull < first else last_heard)}{more}."
            " It sets neither the export time nor the pace. Correct it, or give --exported if it is right."
        )
    tick = gaps.min(where=gaps > 0, initial=last - first)  # the dates 1 to 30 span thirty days
    usual = pulls[np.searchsorted(pulls, first) : np.searchsorted(pulls, last, "right")]
    send, pause = (1, 0.0) if "pulls" in frame.columns else _sends(usual, clock)
    return Timeline(float(last - first + max(tick, pause)), float(latest), send)


def _sends(pulls: Floats, clock: Clock) -> tuple[int, float]:
    """The usual size of a send and the pause after it, if pauses fill nearly all of the log's time."""
    if not clock.is_calendar:
        return 1, 0.0
    rounding = UNITS["day" if clock.are_dates(pulls[:: len(pulls) // 1000 + 1]) else "hour"] / clock.seconds
    gaps = np.diff(pulls)
    ends = np.flatnonzero(gaps > 1.5 * rounding)  # a shorter gap may be only how the times were rounded
    sizes = np.diff(ends, prepend=-1, append=len(gaps))
    size = int(np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf"))
    if size < LEAST_SEND or gaps[ends].sum() <= 0.9 * (pulls[-1] - pulls[0]):
        return 1, 0.0
    return size, float(np.median(gaps[ends]))


def _reach(start: float, times: Floats, far: float) -> float:
    """The last time that can be reached from `start` without a gap longer than `far`."""
    later = np.concatenate([[start], np.sort(times[times > start])])
    return float(later[np.argmax(np.append(np.diff(later) > far, True))])
