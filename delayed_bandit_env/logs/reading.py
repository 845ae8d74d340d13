"""`read_log`: from a file or a data frame to a `Log`."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import Account
from delayed_bandit_env.logs.assembly import assemble
from delayed_bandit_env.logs.gathering import Sources, gather
from delayed_bandit_env.logs.log import Log
from delayed_bandit_env.logs.options import Options, listed
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.parsing.conditions import Condition
from delayed_bandit_env.logs.parsing.rows import Reader
from delayed_bandit_env.logs.settling import settle
from delayed_bandit_env.logs.units import span_in
from delayed_bandit_env.text import build

Names = str | Sequence[str] | None

EXAMPLE = Path(__file__).with_name("example.csv")
"""A made-up conversion log."""
_EXAMPLE_COLUMNS: dict[str, Any] = {
    "arm": "banner", "pull_time": "shown_at", "outcome_time": "bought_at", "window": 3, "per_unit": 200,
}  # fmt: skip


def as_log(log: object, **columns: object) -> Log:
    """A `Log` as it is, the example for None, and anything else through `read_log`."""
    if isinstance(log, Log):
        if columns:
            raise InputError(f"this log is already read, so {', '.join(columns)} cannot apply")
        return log
    if log is None:
        return read_log(EXAMPLE, **{**_EXAMPLE_COLUMNS, **columns})
    return build("read_log", read_log, log, **columns)  # type: ignore[no-any-return]


def read_log(
    source: object,
    arm: str | int,
    reward_column: str | int | None = None,
    *,
    delay_column: str | int | None = None,
    pull_time: str | int | None = None,
    outcome_time: str | int | None = None,
    window: float | str | timedelta | None = None,
    per_unit: float | None = None,
    unit: str | None = None,
    exported: object = None,
    lower_is_better: bool | None = None,
    success: Names = None,
    no_outcome: Names | float = None,
    missing_reward: float | None = None,
    cap: float | None = None,
    id: Names = None,
    outcomes: object = None,
    outcome_id: Names = None,
    equal_outcomes: str | None = None,
    pulls: str | int | None = None,
    where: Names = None,
    void: Names = None,
    subtract: Names = None,
    min_rows: int = 1,
    propensity: str | int | None = None,
    adjust: Names = None,
    ignore: Names = None,
    header: bool = True,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    time_format: str | None = None,
    timezone: str | None = None,
    exact_labels: bool = False,
) -> Log:
    """Read and check a CSV, TSV, JSON Lines, Excel or Parquet file, or a data frame.

    What cannot be read raises `InputError`. What may mislead is listed in the log's `doubts`.

    Args:
        arm, reward_column: columns. Without rewards, a row pays 1 if its outcome came within the window.
        delay_column: the time from each pull to its outcome. Empty means that none came.
        pull_time, outcome_time: time stamps, whose difference is the delay.
        window: how many units an outcome may take, or a span such as "36h". An outcome inside it pays its value
            then, and any other row pays 0 when it closes. Younger rows are left out, and counted.
        per_unit: how many decisions one unit of time holds; by default, as many as the pull times show.
        unit: what time is counted in: second, minute, hour, day (the default) or week.
        exported: when the log was taken; by default, its latest time that is not far outside the rest.
        lower_is_better: the rewards are costs.
        success: the word, or words, of the reward column that pay 1. Any other pays 0.
        no_outcome: a value, or values, that stand for "no outcome came", such as -1.
        missing_reward: what an empty reward means.
        cap: the largest size that a reward counts with.
        id: the column, or columns, that identify a pull. Rows that share them become one.
        outcomes: a second file or frame, joined on `id`, that has the reward and the outcome's time.
        outcome_id: what `id` is called there, if not the same.
        equal_outcomes: whether a pull's outcomes of one time and amount count "once", or "add" up.
        pulls: the column that says how many pulls each row totals. The reward then counts their successes.
        where: conditions that rows must meet, such as "device=mobile" or "shown_at>=2026-03-11".
        void: conditions such as "status=cancelled". A row that meets one keeps its pull, and has no outcome.
        subtract: conditions such as "type=refund". The amount of a row that meets one counts as negative.
        min_rows: arms with fewer rows are left out.
        propensity: the column with the chance that each row's arm had of being chosen.
        adjust: columns of few values, or "hour", "weekday" or "period", within which to estimate those chances.
        ignore: columns, or the names of doubts, to set aside.
        header: False if the file has none. Its columns are then numbered from 1.
        sheet: which sheet of a workbook, if several have the columns.
        decimal, date_order: "." or ","; "day-first", "month-first" or "year-first". Needed only if ambiguous.
        time_format: a strptime form such as "%d%b%Y", or "number" for plain or Unix times.
        timezone: of the time stamps that have none, such as "Europe/Berlin".
        exact_labels: labels such as A and a, or 1 and 1.0, are different arms; and ids match only as spelled.
    """
    clock = Clock(unit, date_order, time_format, timezone)
    named = {
        "arm": arm, "reward": reward_column, "delay": delay_column, "pull": pull_time, "outcome": outcome_time,
        "pulls": pulls, "propensity": propensity,
    }  # fmt: skip
    options = Options(
        columns={role: str(name) for role, name in named.items() if name is not None},
        ids=listed(id),
        outcome_ids=listed(outcome_id),
        has_outcomes=outcomes is not None,
        equal_outcomes=equal_outcomes,
        unit=unit,
        per_unit=per_unit,
        window=span_in(clock.unit, "window", window) if isinstance(window, str | timedelta) else window,
        exported=exported,
        missing_reward=missing_reward,
        lower_is_better=lower_is_better,
        cap=cap,
        min_rows=min_rows,
        adjust=listed(adjust),
        ignore=listed(ignore),
        marks={"void": _conditions(void), "subtract": _conditions(subtract)},
    )
    if success is not None and reward_column is None:
        raise InputError("success (--success) names a value of the reward column, so it needs one (--reward)")
    decimal = decimal and checks.one_of("decimal mark", decimal, (".", ","))
    reader, account = (
        Reader(clock, decimal, listed(success), listed(no_outcome), options.ignore, options.marks),
        Account(),
    )

    sources = Sources(source, outcomes, checks.flag("header", header), sheet, _conditions(where))
    rows, labels = gather(sources, options, reader, exact_labels, account)
    settled, others = settle(rows, labels, options, reader, account), rows.others
    del rows  # a long log's columns are hundreds of megabytes
    return assemble(settled, labels, others, options, clock, account)


def _conditions(given: Names) -> list[Condition]:
    return [Condition.parse(text) for text in listed(given)]
