"""Turns the columns of a log into arms, rewards and delays."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_ARMS, InputError
from delayed_bandit_env.logs.cells import UNITS, Column, TimeColumn
from delayed_bandit_env.logs.log import Log
from delayed_bandit_env.logs.outcomes import Cells, settle_outcomes
from delayed_bandit_env.logs.tables import ROW, Table
from delayed_bandit_env.protocols import Ints
from delayed_bandit_env.text import build

EXAMPLE = Path(__file__).with_name("example.csv")
"""A made-up conversion log."""
_EXAMPLE_COLUMNS: dict[str, Any] = {
    "arm": "banner", "pull_time": "shown_at", "outcome_time": "bought_at", "window": 3, "per_unit": 200,
}  # fmt: skip


def as_log(log: Any, **columns: Any) -> Log:
    if isinstance(log, Log):
        if columns:
            raise InputError(f"this log is already read, so {', '.join(columns)} cannot apply")
        return log
    if log is None:
        return read_log(EXAMPLE, **{**_EXAMPLE_COLUMNS, **columns})
    return build("read_log", read_log, log, **columns)  # type: ignore[no-any-return]


def read_log(
    source: Any,
    arm: str,
    reward_column: str | None = None,
    *,
    delay_column: str | None = None,
    pull_time: str | None = None,
    outcome_time: str | None = None,
    per_unit: float | None = None,
    unit: str = "day",
    window: float | None = None,
    exported: Any = None,
    missing_reward: float | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    exact_labels: bool = False,
) -> Log:
    """Read a CSV, TSV or Parquet file, or a data frame.

    Args:
        arm, reward_column: columns. Without rewards, a row pays 1 if its outcome came within the window.
        delay_column: the time from each pull to its feedback. Empty means that none came.
        pull_time, outcome_time: time stamps, whose difference is the delay.
        per_unit: how many decisions one unit of time holds.
        unit: what time stamps are counted in: second, minute, hour, day or week.
        window: how many units an outcome may take. Younger rows are left out, and counted.
        exported: when the log was taken; by default, its latest time stamp.
        missing_reward: what an empty reward means.
        decimal, date_order: "." or ","; "day-first" or "month-first". Needed only if the file is ambiguous.
        exact_labels: labels that differ only in letter case are different arms.
    """
    named = {"reward": reward_column, "delay": delay_column, "pull": pull_time, "outcome": outcome_time}
    roles = {role: str(name) for role, name in named.items() if name is not None}
    _check_roles(set(roles), per_unit, window, exported)
    seconds = UNITS[checks.one_of("unit", unit.lower().removesuffix("s"), UNITS)]
    decimal = decimal and checks.one_of("decimal mark", decimal, (".", ","))
    order = date_order and checks.one_of("date order", date_order, ("day-first", "month-first"))

    table = Table(source, {"arm": str(arm), **roles})
    style = (decimal, table.separator != ";", seconds)
    columns = {
        role: TimeColumn(name, *style, order) if role in ("pull", "outcome") else Column(name, *style)
        for role, name in roles.items()
    }
    row_parts, label_parts = [], []
    for batch in table.batches():
        row_parts.append(batch[ROW].to_numpy())
        label_parts.append(batch["arm"].fill_nan(None) if batch["arm"].dtype.is_float() else batch["arm"])
        label_parts[-1] = label_parts[-1].cast(pl.String).cast(pl.Categorical)
        for role, column in columns.items():
            column.feed(batch[role], batch[ROW])
    if not sum(map(len, row_parts)):
        raise InputError("the log has a header, but no rows")
    rows = np.concatenate(row_parts)
    labels, arms = _number_arms(pl.concat(label_parts), rows, exact_labels)

    times = [column for column in columns.values() if isinstance(column, TimeColumn)]
    agreed = set.intersection(*(set(column.parts) for column in times)) if times else None
    cells = Cells(rows, **{role: column.values(rows, agreed) for role, column in columns.items()})
    if len(set().union(*(column.zoned for column in times))) > 1:
        raise InputError("some time stamps have a time zone and some have none, so their order is unknown")
    if exported is not None:
        column = TimeColumn("exported", *style, order)
        column.feed(pl.Series([str(exported)]), pl.Series(["given"]))
        exported = float(column.values(["given"], agreed)[0])
    outcomes = settle_outcomes(cells, window, exported, missing_reward, day=UNITS["day"] / seconds)

    kept = np.flatnonzero(outcomes.usable)
    counts = np.bincount(arms[kept], minlength=len(labels))
    if not counts.all():
        raise InputError(f"every row of arm {labels[counts.argmin()]!r} is too recent for its outcome to be known")
    kept = kept[np.argsort(arms[kept], kind="stable")]
    pairs = np.empty((len(kept), 2))
    pairs[:, 0] = outcomes.rewards[kept]
    pairs[:, 1] = np.rint((outcomes.delays[kept] * (per_unit or 1)).round(6))
    pull_times = None if cells.pull is None else cells.pull[kept]
    return Log(labels, counts, pairs, pull_times, len(rows) - len(kept), outcomes.notes)


def _check_roles(roles: set[str], per_unit: float | None, window: float | None, exported: Any) -> None:
    timed = bool(roles & {"delay", "outcome"})
    faults = {
        "give the delay as a column or as an outcome time, not both": {"delay", "outcome"} <= roles,
        "an outcome time, a window and an export date each need a pull time (--pull-time)": (
            "pull" not in roles and ("outcome" in roles or window is not None or exported is not None)
        ),
        "name a reward column (--reward); or, for a conversion log, a pull time, an outcome time and a window": (
            "reward" not in roles and not (timed and window is not None)
        ),
        "say how many decisions a unit of time holds, with per_unit (--per-unit); 1 if delays are in steps": (
            timed and per_unit is None
        ),
        "per_unit needs a delay column or an outcome time": per_unit is not None and not timed,
    }
    for message, found in faults.items():
        if found:
            raise InputError(message)
    for name, value in (("per_unit", per_unit), ("window", window)):
        if value is not None:
            checks.positive(name, value)


def _number_arms(cells: pl.Series, rows: Ints, exact: bool) -> tuple[list[str], Any]:
    """Arms are numbered in their labels' natural order."""
    if cells.has_nulls():
        raise InputError(f"row {rows[cells.is_null().arg_true()[0]]}: the arm is empty")
    found = cells.unique()
    checks.whole("the number of different arms in the log", len(found), 1, MAX_ARMS)
    # Labels that look the same, whatever their kind of space or accent, are the same.
    tidy = {label: " ".join(unicodedata.normalize("NFC", label).split()) for label in found}

    def natural(label: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(30), label.casefold()), label

    labels = sorted(set(tidy.values()), key=natural)
    number = {label: index for index, label in enumerate(labels)}
    numbers = np.array([number[label] for label in tidy.values()], np.min_scalar_type(len(labels)))
    arms = numbers[cells.cast(pl.Enum(list(tidy))).to_physical().to_numpy()]
    last = labels[arms[-1]]
    if last.casefold().rstrip(":") in ("total", "totals", "sum", "grand total") and (arms == arms[-1]).sum() == 1:
        raise InputError(f"row {rows[-1]}: {last!r} is a line of totals, not a pull. Remove it")
    seen: dict[str, str] = {}
    for index, label in enumerate(labels):
        if (twin := seen.setdefault(label.casefold(), label)) != label and not exact:
            raise InputError(
                f"row {rows[np.argmax(arms == index)]}: the arms {label!r} and {twin!r} differ only in letter"
                " case. Spell them alike, or keep them apart with exact_labels (--exact-labels)"
            )
    return labels, arms
