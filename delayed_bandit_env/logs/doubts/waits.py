"""Looks for outcomes that came too soon, too late, or for a while not at all."""

import shlex
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import stats

from delayed_bandit_env.logs.account import Account, Doubt, some
from delayed_bandit_env.logs.doubts.tallies import sampled
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.protocols import Floats

SILENCE_RISK, LATE_RISK = 1e-6, 0.005
MOST_OUTAGES = 3
LEAST_OUTAGE = 0.02
"""Of the pulls. A shorter lull in the middle of a log may be just a quiet night."""
_WAIT, _PAYS = pl.col("wait"), pl.col("reward") != 0


def check_instant_outcomes(frame: pl.DataFrame, column: str, is_delay: bool, account: Account) -> None:
    """A log in which every pull has an outcome may write "none" as a delay of 0."""
    rows, instant = sampled(frame), _WAIT == 0
    if len(rows) < 20 or not rows["answered"].all():
        return
    mend = "give --no-outcome 0" if is_delay else "empty those cells"
    if "reward" in rows.columns:
        if rows.select((instant.filter(~_PAYS).mean() == 1) & (instant.filter(_PAYS).mean() < 0.5)).item():
            account.notes.append(f"By {column!r}, agents hear of every 0 at once. If it means no outcome, {mend}.")
    elif (share := rows.select(instant.mean()).item()) > 0.25:
        cause = f"by column {column!r} every pull has an outcome, {share:.0%} of them at once"
        account.doubts.append(Doubt("instant", cause, f"If that means none came, {mend}; else give --ignore instant"))


def check_inferred_window(frame: pl.DataFrame, window: float, labels: list[str], account: Account) -> None:
    """It should miss one outcome in a hundred. A slow arm, or a log too short to show the delays, makes it more."""
    seen = frame.select("arm", "wait", "young", "answered").filter("answered", ~pl.col("young"))
    arms, is_late = seen["arm"].to_numpy(), seen["wait"].to_numpy() > window
    counts, late = np.bincount(arms, minlength=1), np.bincount(arms[is_late], minlength=int(arms.max(initial=0)) + 1)
    # In a log that is not even two windows long, the late outcomes seen are a small part of those to come.
    tolerated = 0.01 if frame["young"].to_numpy().mean() > 0.5 else 0.03
    chances = np.asarray(stats.binom.sf(late - 1, counts, tolerated))
    if chances[arm := int(chances.argmin())] < LATE_RISK:
        cause = (
            f"outcomes of {labels[arm]!r} were still coming when the inferred window of {window:.3g} closed:"
            f" {late[arm] / counts[arm]:.0%} came later, and more may follow"
        )
        remedy = "Say how long an outcome may take with --window. If that is longer than the log, export it again later"
        account.doubts.append(Doubt("window", cause, remedy))


class Silence(NamedTuple):
    """No pull between `start` and `end` paid. Either is infinite at that end of the log."""

    start: float
    end: float
    share_before: float
    share_after: float


def check_silence(
    frame: pl.DataFrame, window: float, labels: list[str], clock: Clock, column: str, account: Account
) -> None:
    """Tracking that began late, broke or ended early, for all arms or for one, makes pulls look like failures."""
    rows = sampled(frame).select("arm", "pull", pays=_PAYS).sort("pull")
    by_arm = {labels[arm]: own for (arm,), own in rows.partition_by("arm", as_dict=True).items()}
    rate, paying = rows["pays"].to_numpy().mean(), rows.filter(pl.col("pays").any().over("arm"))
    if mute := [label for label, own in by_arm.items() if rate * len(own) > 20 and not own["pays"].any()]:
        account.notes.append(f"No pull of {some(mute)} paid. That is taken as true, and not as broken tracking.")
    for whose, own in {"no pull": paying, **{f"no pull of {label!r}": own for label, own in by_arm.items()}}.items():
        if silence := _longest_silence(own["pull"].to_numpy(), own["pull"].filter(own["pays"]).to_numpy()):
            account.doubts.append(_silence_doubt(silence, whose, window, clock, column))
            return


def _longest_silence(pulls: Floats, paying: Floats) -> Silence | None:
    """If it is beyond chance, at the rate of as many pulls before it and after it. The times are sorted."""
    edges = np.concatenate([[-np.inf], paying, [np.inf]])
    firsts, lasts = np.searchsorted(pulls, edges[:-1], "right"), np.searchsorted(pulls, edges[1:])
    lengths = lasts - firsts
    longest = np.argsort(-lengths)[: MOST_OUTAGES + 1]
    lull = lengths[longest[-1]] * (len(longest) > MOST_OUTAGES)  # what recurs, as on weekends, is no outage
    for gap in longest:
        first, last, length = firsts[gap], lasts[gap], lengths[gap]
        if length <= 3 * lull or (first > 0 and last < len(pulls) and length < LEAST_OUTAGE * len(pulls)):
            continue
        sides = [side for side in (pulls[max(first - length, 0) : first], pulls[last : last + length]) if len(side)]
        chances = [
            (1 + length / _count_within(pulls, side)) ** -_count_within(paying, side)
            for side in sides
            if 4 * len(side) >= max(map(len, sides))
        ]
        if max(chances, default=1) < SILENCE_RISK:
            return Silence(edges[gap], edges[gap + 1], first / len(pulls), 1 - last / len(pulls))
    return None


def _count_within(times: Floats, stretch: Floats) -> int:
    return int(np.searchsorted(times, stretch[-1], "right") - np.searchsorted(times, stretch[0]))


def _silence_doubt(silence: Silence, whose: str, window: float, clock: Clock, column: str) -> Doubt:
    start, end, before, after = silence
    since, until = clock.show(start) if before else "the start", clock.show(end) if after else "the end"
    cause = (
        f"{whose} paid from {since} to {until}, as if outcomes were not tracked:"
        f" {1 - before - after:.1%} of the pulls may be false failures"
    )
    tracked = f"{column}<={clock.show(start - window)}" if before > after else f"{column}>={clock.show(end + window)}"
    return Doubt("silence", cause, f"Leave them out with --where {shlex.quote(tracked)}, or give --ignore silence")
