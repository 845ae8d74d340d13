"""Looks for arms that were logged under different conditions, or whose order changed over time."""

import calendar
import re
import shlex
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from delayed_bandit_env.logs.account import Account, Doubt
from delayed_bandit_env.logs.doubts.tallies import Tally
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.parsing.others import Codes, Factor
from delayed_bandit_env.logs.parsing.tables import folded
from delayed_bandit_env.logs.units import UNITS
from delayed_bandit_env.protocols import Floats

PERIODS, FINE_PERIODS = 12, 200
ALLOCATION_RISK, REWARD_RISK, REVERSAL_RISK = 0.001, 0.05, 0.005
LEAST_OVERLAP = 0.2
LEAST_SHIFT = 0.5
"""In standard errors. A smaller bias leaves a 95% interval right at least 92 times in 100."""
MANY_LEVELS = 250
_TIMES = {"hour": "with the hour of the day", "weekday": "with the weekday", "period": "over time"}


class Pulls(NamedTuple):
    """The rows that replay would use."""

    labels: list[str]
    arms: Codes
    rewards: Floats
    """Less their mean, which keeps sums of squares accurate."""
    answered: NDArray[np.bool_]


def periods(times: Floats, n_arms: int, clock: Clock, fine: bool = False) -> Factor:
    """Stretches of time with about as many rows each, named by their starts. To adjust, they must be `fine`."""
    count = int(np.clip(len(times) // (10 * n_arms), 2, PERIODS))
    if fine:
        count = int(np.clip(len(times) // (200 * n_arms), count, FINE_PERIODS))
    sample = times[:: len(times) // 100_000 + 1]
    starts = np.unique(np.append(np.quantile(sample, np.arange(1, count) / count, method="higher"), times.min()))
    codes = np.searchsorted(starts[1:], times, side="right").astype(np.uint8)
    return Factor("period", codes, list(map(clock.show, starts)), is_time=True)


def cycles(times: Floats, clock: Clock) -> Iterator[Factor]:
    if clock.is_calendar:
        hours = (clock.wall_seconds(times) / UNITS["hour"] + 1e6 * 168).astype(np.uint32)  # positive, in whole weeks
        yield Factor("hour", (hours % 24).astype(np.uint8), [f"{hour}:00" for hour in range(24)], is_time=True)
        weekdays = (hours // 24 + calendar.THURSDAY) % 7
        yield Factor("weekday", weekdays.astype(np.uint8), list(calendar.day_name), is_time=True)


def find_confounders(pulls: Pulls, factors: Iterable[Factor], arm_column: str, account: Account) -> list[Doubt]:
    """A factor confounds if the mix of arms moved with it, and either that moved the means or an arm had it alone."""
    suspects = []
    for factor in factors:
        tally = Tally(pulls.arms, factor.codes, pulls.rewards)
        if tally.chance_of_allocation() > ALLOCATION_RISK:
            continue
        if not factor.is_time and _restates_outcome(factor, pulls):
            account.notes.append(f"Column {factor.name!r} is set aside, as a part of the outcome.")
        elif not factor.is_time and _is_one_to_one(tally) and _stem(arm_column) in folded(factor.name):
            account.notes.append(f"Column {factor.name!r} is set aside, as another name for the arm.")
        elif len(factor.levels) > MANY_LEVELS and tally.share_in_one_arm > 0.95:
            account.notes.append(f"Column {factor.name!r} is set aside, as the id of customers who keep their arm.")
        else:
            overlap = tally.least_overlap()
            chance = tally.chance_of_rewards() if tally.largest_shift() > LEAST_SHIFT else 1.0
            chance = 0.0 if overlap < LEAST_OVERLAP else chance
            suspects.append((overlap, chance, _doubt(factor, tally, pulls.labels)))
    # The most uneven comes first: to adjust for it often mends the others.
    return [doubt for _, chance, doubt in sorted(suspects) if chance < REWARD_RISK / len(suspects)]


def _stem(column: str) -> str:
    """`variant` of `variant_id`."""
    return re.sub(r"(?<=...)(id|name|label|code|key)$", "", folded(column))


def _is_one_to_one(tally: Tally) -> bool:
    return bool(np.count_nonzero(tally.counts) == len(tally.counts) == tally.counts.shape[1])


def _restates_outcome(factor: Factor, pulls: Pulls) -> bool:
    """Nothing that is known before a pull foretells its outcome without fail."""
    sizes = np.bincount(factor.codes)
    for outcome in (pulls.answered, pulls.rewards > pulls.rewards.min()):
        hits = np.bincount(factor.codes[outcome], minlength=len(sizes))
        if 0 < hits.sum() < sizes.sum() and ((hits == 0) | (hits == sizes)).all():
            return True
    return False


def _doubt(factor: Factor, tally: Tally, labels: list[str]) -> Doubt:
    name = shlex.quote(factor.name)
    if not factor.is_time and (np.count_nonzero(tally.counts, axis=0) == 1).all():
        cause = f"each value of column {factor.name!r} goes with one arm, so their effects cannot be told apart"
        return Doubt(factor.name, cause, f"If it is another name for the arm, or a part of it, give --ignore {name}")
    shares = tally.counts / tally.counts.sum(axis=0)
    levels = [*(repr(factor.levels[level]) for level in tally.levels), "the rare values"]
    arm = int(np.ptp(shares, axis=1).argmax())
    most, least = (
        f"{shares[arm, level]:.0%} {'from' if factor.name == 'period' else 'at'} {levels[level]:.60}"
        for level in (shares[arm].argmax(), shares[arm].argmin())
    )
    how = _TIMES[factor.name] if factor.is_time else f"with column {factor.name!r}"
    cause = (
        f"the allocation changed {how} (the share of {labels[arm]!r} is {most} and {least}),"
        " so the arms were logged under different conditions"
    )
    remedy = f"Even them out with --adjust {name}, or with --propensity if the log has each choice's chance"
    if not factor.is_time:
        remedy += f", or choose one value with --where. If it is a second outcome, give --ignore {name}"
    return Doubt(factor.name, cause, remedy)


def check_order(pulls: Pulls, period: Factor, time_column: str, account: Account) -> None:
    """Whether some arm clearly beat the leader in one stretch of time, and clearly lost to it in the rest."""
    tally = Tally(pulls.arms, period.codes, pulls.rewards)
    n_periods, moments = len(tally.levels), np.stack([tally.counts, tally.sums, tally.squares])
    whole = moments.sum(axis=2)
    leader, clearest = int((whole[1] / whole[0]).argmax()), 0.0
    clear = stats.norm.isf(REVERSAL_RISK / (len(pulls.labels) - 1))
    for start, stop in combinations(range(n_periods + 1), 2):
        stretch = moments[:, :, start:stop].sum(axis=2)
        ahead, behind = _lead_over(leader, stretch), -_lead_over(leader, whole - stretch)
        reversal = np.where((ahead > clear) & (behind > 2), np.hypot(ahead, behind), 0)
        if reversal.max() > clearest:
            clearest, rival, found = reversal.max(), int(reversal.argmax()), (start, stop)
    if clearest:
        starts = [*(period.levels[level] for level in tally.levels), "the end"]
        change = found[1] if found[1] < n_periods else found[0]
        latest = f"{time_column}>={starts[min(change + 1, n_periods - 1)]}"  # the change may lie inside a period
        cause = (
            f"the arms' order changed over time: {pulls.labels[rival]!r} paid more than {pulls.labels[leader]!r} from"
            f" {starts[found[0]]} to {starts[found[1]]}, and less in the rest of the log"
        )
        remedy = f"Replay one stretch, as with --where {shlex.quote(latest)}, or their average with --ignore order"
        account.doubts.append(Doubt("order", cause, remedy))


def _lead_over(leader: int, moments: Floats) -> Floats:
    """Each arm's z-score against the leader, from counts, sums and sums of squares. 0 where rows are too few."""
    (counts, sums, _), (both, both_sums, both_squares) = moments, moments + moments[:, [leader]]
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = np.maximum(both_squares / both - (both_sums / both) ** 2, 1e-9 * both_squares / both)
        scores = (sums / counts - sums[leader] / counts[leader]) / np.sqrt(variance * (1 / counts + 1 / counts[leader]))
    return np.where(np.minimum(counts, counts[leader]) >= 20, np.nan_to_num(scores), 0)
