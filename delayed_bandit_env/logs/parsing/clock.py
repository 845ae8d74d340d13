"""Reads time stamps as a count of units, and shows them again."""

import re
import zoneinfo
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.parsing.cells import Column, Spelling, as_text
from delayed_bandit_env.logs.units import UNITS
from delayed_bandit_env.protocols import Floats

Fold = Literal["earliest", "latest"]
"""Which is meant of a time that came twice, when the clocks went back."""

_GIVEN, _SHORT_YEAR = "time_format", "year first (yy-mm-dd)"
_DATES = {
    "year first": ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"],
    "day first": [f"%d{mark}%m{mark}{year}" for mark in "/.-" for year in ("%y", "%Y")],
    "month first": [f"%m{mark}%d{mark}{year}" for mark in "/-" for year in ("%y", "%Y")],
    _SHORT_YEAR: [f"%y{mark}%m{mark}%d" for mark in "/.-"],
    "named month": ["%d-%b-%y", "%d-%b-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y", "%a, %d %b %Y", "%A, %B %d, %Y"],
}
_CLOCKS = ["%H:%M:%S", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
_ZONES = ["", "%#z", " %#z", " UTC", " GMT"]
_TIMES = ["", "%H%M%S", "%H%M", *(gap + clock + zone for zone in _ZONES for clock in _CLOCKS for gap in " T")]
_PACKED_DATE = r"^((19|20)?\d\d(0[1-9]|1[0-2])[0-3]\d|(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d\d){1,3}|\d{3,4}20[0-3]\d)$"
_SPREADSHEET_1970, _SPREADSHEET_DAYS = 25_569, (36_526, 54_789)
"""A spreadsheet's numbers for 2000 to 2050. To take them as dates changes no delay, and gives hours and weekdays."""
_COMPLAINT = (
    "a date or a time, or is not spelled like the rows above it. Give its form with time_format (--time-format),"
    " or no_outcome (--no-outcome) if it means that none came"
)


class Clock:
    """The times of one log. They must all be plain numbers, all have a zone, or all lack one."""

    def __init__(self, unit: str | None, order: str | None, form: str | None, zone: str | None) -> None:
        self.unit = checks.one_of("unit", (unit or "day").lower().removesuffix("s"), UNITS)
        self.seconds, self.form, self.zone = UNITS[self.unit], form, zone
        self.order = order and checks.one_of("date order", order, ("day-first", "month-first", "year-first"))
        if zone is not None and zone not in zoneinfo.available_timezones():
            raise InputError(f"unknown time zone {zone!r}: give a name such as UTC or Europe/Berlin")
        self.kinds: set[str] = set()
        self._met: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._agreed: set[str] = set()
        self._counts_from_1900 = False

    @property
    def is_calendar(self) -> bool:
        return bool(self.kinds - {"number"})

    def column(self, name: str, numbers: dict[str, Spelling], fold: Fold = "earliest") -> Column:
        unwanted = {key for key in list(_DATES)[1:4] if self.order and not key.startswith(self.order[:3])}
        forms = {key: [date + time for date in _DATES[key] for time in _TIMES] for key in _DATES if key not in unwanted}
        if self.form:
            forms = {} if self.form in ("number", "%s") else {_GIVEN: [self.form], "year first": forms["year first"]}
        spellings: dict[str, Spelling] = {
            key: partial(self._dates, forms[key], [], self._met[name, key], fold) for key in forms
        }
        spellings |= {key: partial(self._numbers, number, self._met[name, key]) for key, number in numbers.items()}
        skipped = f". An hour that {self.zone} skipped is no time either" if self.zone else ""
        return Column(name, spellings, _COMPLAINT + skipped)

    def read(self, columns: Sequence[Column], rows: pl.Series) -> list[pl.Series]:
        """Columns that belong together: where one can be read in only one way, so are the others."""
        self._agreed = self._agreed or set.intersection(*(set(column.parts) for column in columns))
        if _SHORT_YEAR in self._agreed and len(self._agreed) > 1:
            # 13/01/24 to 20/01/24 is a week, not the 24th of January in eight years.
            readings = {key: pl.concat(columns[0].parts[key]).drop_nulls().to_numpy() for key in self._agreed}
            spans = {key: np.ptp(times) if len(times) else 0 for key, times in readings.items()}
            if spans.pop(_SHORT_YEAR) >= min(spans.values()):
                self._agreed.remove(_SHORT_YEAR)
        times = []
        for column in columns:
            spelling, values = column.values(rows, {_GIVEN} if self.form else self._agreed)
            kinds = self._met[column.name, spelling]
            if kinds == {"number"} and not self.kinds and self.unit == "day" and not (self.form or self.zone):
                self._counts_from_1900 = values.is_between(*_SPREADSHEET_DAYS).all()
            if kinds == {"number"} and self._counts_from_1900:
                kinds, values = {"local"}, values - _SPREADSHEET_1970
            self.kinds |= kinds
            times.append(values)
        if "number" in self.kinds and len(self.kinds) > 1:
            raise InputError(
                f"{columns[-1].name} and the other times mix dates with plain numbers. If a number means that no"
                " outcome came, give it as no_outcome (--no-outcome); if it is a delay, give --delay-column"
            )
        if len(self.kinds) > 1:
            raise InputError(
                f"some time stamps have a time zone and some have none (see {columns[-1].name}), so their order is"
                " unknown. Give the zone of those without one with timezone (--timezone), such as UTC"
            )
        return times

    def wall_seconds(self, times: Floats) -> Floats:
        """Seconds since 1970, as the clock on the wall counts them."""
        seconds = np.rint(times * self.seconds)
        if self.zone is None:
            return seconds
        stamps = pl.from_epoch(pl.Series(seconds, nan_to_null=True).cast(pl.Int64)).dt.convert_time_zone(self.zone)
        return stamps.dt.replace_time_zone(None).dt.epoch("s").cast(pl.Float64).to_numpy()

    def are_dates(self, times: Floats) -> bool:
        """Whether none has a time of day."""
        return self.is_calendar and not np.any(self.wall_seconds(times) % UNITS["day"])

    def show(self, time: float) -> str:
        if not self.is_calendar:
            return f"{time:.12g}"
        stamp = datetime.fromtimestamp(round(time * self.seconds), zoneinfo.ZoneInfo(self.zone) if self.zone else UTC)
        return str(stamp if "zoned" in self.kinds else stamp.replace(tzinfo=None))

    def _dates(self, forms: list[str], needed: list[str], met: set[str], fold: Fold, cells: pl.Series) -> pl.Series:
        """It tries on each batch only the forms that some cell has `needed`."""
        if cells.dtype in (pl.Datetime, pl.Date):
            zoned = getattr(cells.dtype, "time_zone", None) is not None
            met.add("zoned" if zoned or self.zone else "local")
            stamps = pl.first() if zoned else pl.first().cast(pl.Datetime)
            return self._in_units(cells.to_frame().select(self._seconds(stamps, zoned, fold)).to_series())
        frame = (cells if cells.dtype == pl.String else as_text(cells)).to_frame()
        while True:
            readings = (self._parse(frame, form, fold) for form in needed)
            times = pl.select(pl.coalesce(*readings, pl.repeat(None, len(frame), dtype=pl.Float64))).to_series()
            if (unread := frame.filter(times.is_null() & cells.is_not_null()).head(1)).is_empty():
                return times
            likely = (form for form in forms if _has_marks_of(form, unread.item()))
            if not (form := next((form for form in likely if self._parse(unread, form, fold).count()), None)):
                return times
            needed.append(form)
            met.add("zoned" if _is_zoned(form) or self.zone else "local")

    def _parse(self, cells: pl.DataFrame, form: str, fold: Fold) -> pl.Series:
        text = pl.first()
        if re.fullmatch(r"(%[YymdHMS])+", form):  # or else 200011 would be 2000-1-1
            text = pl.when(text.str.len_bytes() == len(form) + 2 * ("Y" in form)).then(text)
        if "%H" in form and "%M" not in form:  # Polars takes no hour without minutes
            text, form = text + " 00", form + " %M"
        stamps = text.str.to_datetime(form, strict=False, time_unit="us", cache=False)
        return self._in_units(cells.select(self._seconds(stamps, _is_zoned(form), fold)).to_series())

    def _seconds(self, stamps: pl.Expr, zoned: bool, fold: Fold) -> pl.Expr:
        if self.zone and not zoned:
            stamps = stamps.dt.replace_time_zone(self.zone, ambiguous=fold, non_existent="null")
        return stamps.dt.epoch("us") / 1e6

    def _in_units(self, seconds: pl.Series) -> pl.Series:
        """From 1900 to 2286. A year such as 0024 is a two-digit year under the wrong form."""
        return pl.select(pl.when(seconds.is_between(-2.21e9, 1e10)).then(seconds / self.seconds)).to_series()

    def _numbers(self, spelling: Spelling, met: set[str], cells: pl.Series) -> pl.Series:
        """Unix time in seconds to nanoseconds, told by its size; a smaller number is in the log's own unit."""
        numbers = spelling(cells)
        if (head := numbers.drop_nulls().head(100)).is_empty():
            return numbers
        if self.form not in ("number", "%s") and as_text(head).str.contains(_PACKED_DATE).sum() > 0.9 * len(head):
            return numbers.clear(len(numbers))
        size = float(np.quantile(np.abs(head.to_numpy()), 0.99, method="higher"))
        met.add("zoned" if 1e8 <= size < 1e20 else "number")
        return numbers / (1000 ** ((np.log10(size) - 8) // 3) * self.seconds) if 1e8 <= size < 1e20 else numbers


def _has_marks_of(form: str, cell: str) -> bool:
    """A quick way to pass over most forms."""
    marks = re.sub(r"%[#.]?\d?\w| ", "", form)
    return all(cell.count(mark) >= marks.count(mark) for mark in marks)


def _is_zoned(form: str) -> bool:
    return "z" in form or form.endswith(("Z", "UTC", "GMT"))
