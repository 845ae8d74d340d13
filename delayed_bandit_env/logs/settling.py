"""From the rows of a file to one row a pull, each with its reward and its wait."""

from typing import NamedTuple

import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs import outcomes, pulls
from delayed_bandit_env.logs.account import Account
from delayed_bandit_env.logs.doubts import waits
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.parsing.rows import Reader, Rows
from delayed_bandit_env.logs.timeline import Timeline, timeline


class Settled(NamedTuple):
    frame: pl.DataFrame
    """Has `reward`, `wait`, and `young` for a pull whose outcome may be still to come."""
    window: float | None
    timeline: Timeline | None


def settle(rows: Rows, labels: list[str], options: Options, reader: Reader, account: Account) -> Settled:
    window = options.window
    frame = outcomes.with_waits(rows.frame, reader.clock, window, options.has_outcomes, account)
    if timed_by := options.columns.get("delay", options.columns.get("outcome")):
        waits.check_instant_outcomes(frame, timed_by, "delay" in options.columns, account)
    patience = outcomes.usual_wait(frame) if window is None else window
    times, young = None, pl.lit(False)
    if "pull" in frame.columns:
        exported = None if options.exported is None else reader.given("exported", options.exported)
        times = timeline(frame, rows.passed_over, reader.clock, exported, account)
        if patience is not None:
            young = pl.col("pull") + patience > times.exported + outcomes.slack(frame)
    frame = frame.with_columns(young=young).drop("heard", strict=False)
    if frame["young"].all():
        raise InputError(
            f"every row is younger than the window of {patience:g}, so no outcome is sure to be known. Give a shorter"
            " --window, or --exported if the log was taken after its latest time"
        )
    if window is None and patience is not None:
        if outcomes.is_silent_on_failure(frame):
            window = patience
            waits.check_inferred_window(frame, window, labels, account)
        elif times:
            account.notes.append(f"Rows younger than {patience:.3g}, the delays' 99th percentile, are too recent.")
    if window is not None and not times:
        account.notes.append("Without a pull time, every row is taken to be older than the window.")

    frame = outcomes.with_rewards(frame, window, account)
    frame = outcomes.with_rewards_filled(frame, options.missing_reward, account)
    if options.ids:
        frame = pulls.merged(frame, options.equal_outcomes, account)
    if "pulls" in frame.columns:
        frame = pulls.spelled_out(frame, options.columns["pulls"], window is not None, account)
    if options.cap is not None:
        capped = (frame["reward"].abs() > options.cap).sum()
        account.notes.append(f"Rewards are capped at {options.cap:g}, which changes {capped:,} of them.")
        frame = frame.with_columns(pl.col("reward").clip(-options.cap, options.cap))
    return Settled(frame, window, times)
