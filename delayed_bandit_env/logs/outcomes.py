"""Works out what each row paid, and after how long.

A window has one meaning: an outcome inside it pays its value then, and any other row pays 0 when it closes.
"""

import math

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import Account, Doubt, counted, refuse
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.units import UNITS

_PULL, _REWARD, _WAIT = pl.col("pull"), pl.col("reward"), pl.col("wait")
_ANSWERED = _WAIT.is_finite()
_ROUNDING = 4e-15  # of a time stamp, relative to its size


def with_marks_applied(frame: pl.DataFrame, options: Options, account: Account) -> pl.DataFrame:
    """A row that is void has no outcome, nor has an event that pays nothing. One to subtract pays less than 0."""
    for mark, conditions in options.marks.items():
        if not conditions:
            continue
        columns = pl.col(f"^{mark}.*$")  # one from each file
        marked, which = frame.select(pl.any_horizontal(columns).fill_null(False)).to_series(), map(str, conditions)
        if not marked.any():
            raise InputError(f"no row has {' or '.join(which)}, so there is nothing to {mark}")
        account.notes.append(f"Asked to {mark}: {counted(int(marked.sum()), 'row')} with {' or '.join(which)}.")
        if "reward" in frame.columns:
            value = 0.0 if mark == "void" else -_REWARD.abs()
            frame = frame.with_columns(reward=pl.when(marked).then(value).otherwise(_REWARD))
        if mark == "void":
            frame = frame.with_columns(pl.when(~marked).then(pl.col("^(outcome|delay)$")))
        frame = frame.select(~pl.selectors.starts_with(mark))
    if options.is_of_events and "reward" in frame.columns:
        frame = frame.with_columns(outcome=pl.when(_REWARD != 0).then("outcome"))
    return frame


def with_waits(frame: pl.DataFrame, clock: Clock, window: float | None, joined: bool, account: Account) -> pl.DataFrame:
    """Adds whether a row was ever `answered`, its `wait` or `inf`, and with pull times when it was last `heard` of."""
    if "pull" in frame.columns:
        refuse(frame, _PULL.is_null() | _PULL.is_infinite(), "the pull time is empty. Leave such rows out with --where")
    if "outcome" in frame.columns:
        frame = frame.with_columns(wait=_between_stamps(frame, clock), heard=pl.max_horizontal("pull", "outcome"))
        if joined:
            frame = _without_early_outcomes(frame, account)
        refuse(
            frame,
            _WAIT < 0,
            "the outcome comes before its pull. If its time means that none came, give it as no_outcome"
            " (--no-outcome); if the clocks changed, give --timezone",
        )
    elif "delay" in frame.columns:
        frame = frame.with_columns(wait="delay")
        refuse(
            frame, _WAIT < 0, "the delay is negative. If that means no outcome, give it as no_outcome (--no-outcome)"
        )
        if "pull" in frame.columns:
            frame = frame.with_columns(heard=_PULL + pl.when(_ANSWERED).then(_WAIT).otherwise(0))
    else:
        if window is not None:
            account.notes.append("The log does not say when outcomes came, so each is reported when its window closes.")
        frame = frame.with_columns(wait=pl.when(_REWARD.is_not_null() | (window is None)).then(float(window or 0)))
        if "pull" in frame.columns:
            frame = frame.with_columns(heard=_PULL)
    frame = frame.with_columns(_WAIT.fill_null(math.inf)).drop("outcome", "delay", strict=False)
    return frame.with_columns(answered=_ANSWERED)


def _between_stamps(frame: pl.DataFrame, clock: Clock) -> pl.Expr:
    """A date without a time stands for its whole day."""
    wait, day = pl.col("outcome") - _PULL, UNITS["day"] / clock.seconds
    pull_is_date, outcome_is_date = (_holds_dates(frame[role], clock) for role in ("pull", "outcome"))
    if outcome_is_date and not pull_is_date:  # the middle of what the pull leaves of that day
        return pl.when(wait > -day).then((wait.clip(lower_bound=0) + wait + day) / 2).otherwise(wait)
    if pull_is_date and outcome_is_date:  # a day is a day, even if the clocks changed
        return (wait / day).round() * day
    return (wait / day).round(9).floor() * day if pull_is_date else wait


def _holds_dates(times: pl.Series, clock: Clock) -> bool:
    parts = (times.head(1000), times)  # the head settles it cheaply for most logs
    return all(clock.are_dates(part.drop_nulls().to_numpy()) for part in parts)


def _without_early_outcomes(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A customer's earlier orders are no outcomes of a pull."""
    early = (_WAIT < 0).fill_null(False)
    if count := frame.select(early.sum()).item():
        cause = f"{counted(count, 'outcome')} came before the pull with the same id, and count for nothing"
        remedy = "Check that both files keep one time zone. If they are earlier events, give --ignore early"
        account.doubts.append(Doubt("early", cause, remedy))
    voided = [pl.when(early).then(0.0).otherwise(_REWARD).alias("reward")] if "reward" in frame.columns else []
    return frame.with_columns(*voided, wait=pl.when(~early).then(_WAIT))


def usual_wait(frame: pl.DataFrame) -> float | None:
    """Nearly all outcomes come within this time. None if there is no row left to wait for."""
    answered = frame.select(_WAIT.filter(_ANSWERED)).to_series()
    return float(np.quantile(answered.to_numpy(), 0.99, method="higher")) if 0 < len(answered) < len(frame) else None


def is_silent_on_failure(frame: pl.DataFrame) -> bool:
    """Whether it is a log of conversions or sales, where no news means 0, and not one of a trial."""
    silent, paid = ~_ANSWERED, _REWARD.fill_null(0) != 0
    kinds = {"silent_zeros": silent & ~paid, "told_zeros": ~silent & ~paid, "silent_pay": silent & paid, "pay": paid}
    share = frame.select(**{name: rows.filter(~pl.col("young")).mean() for name, rows in kinds.items()}).row(
        0, named=True
    )
    return bool(share["silent_zeros"] > max(share["told_zeros"], 0.05) and share["silent_pay"] <= 0.05 * share["pay"])


def with_rewards(frame: pl.DataFrame, window: float | None, account: Account) -> pl.DataFrame:
    """Applies the window: a row without an outcome inside it has the reward 0 and the wait `inf`."""
    if window is None:
        return frame
    inside, counts = window + slack(frame) >= _WAIT, ~pl.col("young")
    if late := frame.select((_ANSWERED & ~inside & counts).sum()).item():
        account.notes.append(f"Counted as 0: {counted(late, 'outcome')} that came after the window.")
    if "reward" in frame.columns:
        paying = frame.select("row", "wait", "reward", "young").filter(_REWARD != 0, counts)
        if len(untimed := paying.filter(~_ANSWERED)):
            cause = f"{counted(len(untimed), 'row')}, such as row {untimed['row'][0]}, paid without an outcome time"
            account.notes.append(f"Counted as 0: {cause}.")
            if len(untimed) > 0.01 * len(paying):
                remedy = "Fill the times in, or leave out --window. To count them as 0, give --ignore untimed"
                account.doubts.append(Doubt("untimed", f"{cause}, so the window cannot hold them", remedy))
    value = _REWARD if "reward" in frame.columns else 1.0
    return frame.with_columns(
        reward=pl.when(inside).then(value).otherwise(0.0), wait=pl.when(inside).then(_WAIT).otherwise(math.inf)
    )


def with_rewards_filled(frame: pl.DataFrame, missing_reward: float | None, account: Account) -> pl.DataFrame:
    empty = _REWARD.is_null() & ~pl.col("young")
    if missing_reward is None:
        refuse(frame, empty, "the reward is empty. Say what that means with --missing-reward, such as 0")
    elif count := frame.select(empty.sum()).item():
        account.notes.append(f"{count:,} empty rewards count as {missing_reward:g}.")
    refuse(frame, _REWARD.abs() > 1e30, "the reward is too large")
    return frame.with_columns(_REWARD.fill_null(missing_reward or 0))


def slack(frame: pl.DataFrame) -> float:
    """What rounding may add to a difference of time stamps."""
    return _ROUNDING * abs(frame.select(_PULL.max()).item()) if "pull" in frame.columns else 0.0
