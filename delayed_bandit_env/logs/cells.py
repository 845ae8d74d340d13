"""Reads a column of numbers or times, however it is spelled.

Every spelling is tried, and one that fails on any cell is dropped. If the spellings that remain disagree
(01/02/2024, or 1,234), the column is ambiguous, and nothing is guessed.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.protocols import Floats

Spelling = Callable[[pl.Series], pl.Series]

UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
"""In seconds."""

_MISSING = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n"]
_TRUTHS = {word: float(truth) for truth, words in enumerate(["false no f n", "true yes t y"]) for word in words.split()}
_DATES = {
    "year first": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"],
    "day first": [f"%d{mark}%m{mark}{year}" for mark in "/.-" for year in ("%y", "%Y")],
    "month first": [f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%y", "%Y")],
    "named month": [
        "%d-%b-%y",
        "%d-%b-%Y",
        "%d %B %Y",
        "%B %d, %Y",
        "%B %d %Y",
        "%a, %d %b %Y",
        "%A, %B %d, %Y",
    ],
}
_CLOCKS = ["%H:%M:%S", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
_TIMES = [""] + [
    f"{gap}{clock}{zone}" for zone in ("", "%#z", " %#z", " UTC", " GMT") for clock in _CLOCKS for gap in " T"
]


def _number(cells: pl.Series, decimal: str) -> pl.Series:
    plain = cells.cast(pl.Float64, strict=False)
    if decimal == "." and plain.null_count() == cells.null_count():
        return plain
    if len(cells) > 100 and 2 * len(distinct := cells.drop_nulls().unique()) < len(cells):
        return cells.replace_strict(distinct, _number(distinct, decimal), default=None)
    group = "[, '\u00a0\u202f]" if decimal == "." else "[. '\u00a0\u202f]"
    form = rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)(\{decimal}\d*)?(e[-+]?\d+)?$".replace(r"\,", ",")
    text = (
        pl.first()
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace("\u2212", "-")
        .str.replace_all(r"\s*[$€£¥%]\s*", "")
    )
    digits = text.str.replace_all(group, "").str.replace(",", ".").cast(pl.Float64, strict=False)
    value: pl.Expr = pl.when(text.str.contains(form)).then(digits)
    value = pl.when(pl.first().str.ends_with("%")).then(value / 100).otherwise(value)
    truth = text.replace_strict(_TRUTHS, default=None, return_dtype=pl.Float64)
    return cells.to_frame().select(pl.coalesce(value, truth, plain if decimal == "." else None)).to_series()


class _Dates:
    """One order of day, month and year. It tries on each batch only the formats that some cell has needed."""

    def __init__(self, dates: list[str], unit: float) -> None:
        self.formats = [date + time for date in dates for time in _TIMES]
        self.needed: list[str] = []
        self.unit = unit

    def __call__(self, cells: pl.Series) -> pl.Series:
        frame = cells.to_frame()
        while True:
            times = frame.select(
                pl.coalesce(*map(_instant, self.needed), cells.clear(len(cells)).cast(pl.Float64))
            ).to_series()
            unread = frame.filter(times.is_null() & cells.is_not_null()).head(1)
            if unread.is_empty():
                break
            trials = unread.select(_instant(form).alias(form) for form in self.formats).row(0, named=True)
            if not (fitting := [form for form, time in trials.items() if time is not None]):
                break
            self.needed.append(fitting[0])
        return times / self.unit

    @property
    def zoned(self) -> set[bool]:
        return {form.endswith(("z", "UTC", "GMT")) for form in self.needed}


def _instant(form: str) -> pl.Expr:
    """Seconds since 1970. A year such as 0024 is a two-digit year under the wrong format."""
    seconds = pl.first().str.to_datetime(form, strict=False, time_unit="us", cache=False).dt.epoch("us") / 1e6
    return pl.when(seconds.is_between(-5e9, 1e10)).then(seconds)


def _clock_number(numbers: pl.Series, unit: float) -> pl.Series:
    """Unix time in seconds to nanoseconds, told by its size; a smaller number is in the log's own unit."""
    size = numbers.abs().median()
    if not isinstance(size, float) or not 1e8 <= size < 1e20:
        return numbers
    return numbers / (math.pow(1000, (math.log10(size) - 8) // 3) * unit)


class Column:
    """Feed it each batch of a column, and then take `values`. An empty cell is NaN.

    With `prefers_point`, 1.234 is taken as a decimal. That holds unless semicolons separate the cells.
    """

    def __init__(self, name: str, decimal: str | None, prefers_point: bool, unit: float) -> None:
        self.name, self.unit, self.prefers_point = name, unit, prefers_point
        self.kind = "a number or true/false"
        self.spellings: dict[str, Spelling] = {
            f"decimal {mark!r}": partial(_number, decimal=mark) for mark in decimal or ".,"
        }
        self.parts: dict[str, list[Floats]] = {}
        self.zoned: set[bool] = set()

    def feed(self, cells: pl.Series, rows: pl.Series) -> None:
        if cells.dtype != pl.String:
            self.parts.setdefault("typed", []).append(self._typed(cells).cast(pl.Float64).to_numpy())
            return
        if (cells.str.len_bytes() <= 4).any():
            cells = cells.set(cells.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
        if self.prefers_point and "decimal '.'" in self.spellings and cells.str.contains(r"^[^,]*\.[^,]*$").any():
            self.spellings.pop("decimal ','", None)
            self.parts.pop("decimal ','", None)
        latest_failure = 0
        for name, spelling in list(self.spellings.items()):
            for sample in (cells.head(100), cells):  # the head rules most spellings out cheaply
                values = spelling(sample)
                if len(failed := (values.is_null() & sample.is_not_null()).arg_true()):
                    latest_failure = max(latest_failure, failed[0])
                    del self.spellings[name]
                    self.parts.pop(name, None)
                    break
            else:
                self.parts.setdefault(name, []).append(values.to_numpy())
        if not self.spellings:
            raise InputError(
                f"row {rows[latest_failure]}: {cells[latest_failure]!r:.60} in column {self.name!r} is not"
                f" {self.kind}, or is not spelled like the rows above it"
            )

    def values(self, rows: Any, agreed: set[str] | None = None) -> Floats:
        """`agreed` has the spellings that a related column allows."""
        names = [name for name in self.parts if name in (agreed or ())] or list(self.parts)
        first = np.concatenate(self.parts[names[0]])
        for name in names[1:]:
            other = np.concatenate(self.parts[name])
            if len(differing := np.flatnonzero((first != other) & ~np.isnan(first))):
                setting = "decimal" if "decimal" in name else "date_order"
                raise InputError(
                    f"row {rows[differing[0]]}: column {self.name!r} can be read as {names[0]} or as {name}."
                    f" Say which with {setting} (--{setting.replace('_', '-')})"
                )
        spelling = self.spellings.get(names[0])
        self.zoned |= spelling.zoned if isinstance(spelling, _Dates) else set()
        self.parts.clear()
        return first

    def _typed(self, cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.Duration:
            return cells.dt.total_microseconds() / 1e6 / self.unit
        if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
            return cells
        raise InputError(f"column {self.name!r} holds {cells.dtype}, not {self.kind}")


class TimeColumn(Column):
    """Times, as a count of units."""

    def __init__(self, name: str, decimal: str | None, prefers_point: bool, unit: float, order: str | None) -> None:
        super().__init__(name, decimal, prefers_point, unit)
        self.kind = "a date or a time"
        numbers = {key: partial(self._as_clock, spelling) for key, spelling in self.spellings.items()}
        unwanted = {"day-first": "month first", "month-first": "day first"}.get(order or "")
        self.spellings = {key: _Dates(dates, unit) for key, dates in _DATES.items() if key != unwanted}
        self.spellings.update(numbers)

    def values(self, rows: Any, agreed: set[str] | None = None) -> Floats:
        if "year first" in self.parts:  # 20240131 is a date, and 24-01-31 cannot get here
            agreed = {"year first"}
        return super().values(rows, agreed)

    def _as_clock(self, number: Spelling, cells: pl.Series) -> pl.Series:
        return _clock_number(number(cells), self.unit)

    def _typed(self, cells: pl.Series) -> pl.Series:
        if cells.dtype not in (pl.Datetime, pl.Date):
            return _clock_number(super()._typed(cells).cast(pl.Float64), self.unit)
        self.zoned.add(getattr(cells.dtype, "time_zone", None) is not None)
        return cells.dt.epoch("us") / 1e6 / self.unit
