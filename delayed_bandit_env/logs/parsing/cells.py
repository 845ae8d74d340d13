"""Reads a column, however it is spelled.

Every spelling is tried, and one that fails on any cell is dropped. If the spellings that remain disagree
(01/02/2024, or 1,234), the column is ambiguous, and nothing is guessed.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial

import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import some

Spelling = Callable[[pl.Series], pl.Series]

MISSING = ["na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n"]
_TRUTHS = {word: float(truth) for truth, words in enumerate(["false no f n", "true yes t y"]) for word in words.split()}


def stripped(cells: pl.Series) -> pl.Series:
    """An empty cell becomes null."""
    if cells.dtype == pl.String:
        cells = cells.str.strip_chars()
        return cells.replace("", None) if cells.str.len_bytes().min() == 0 else cells
    return cells.fill_nan(None) if cells.dtype.is_float() else cells


def as_text(cells: pl.Series) -> pl.Series:
    """For comparing: 7.0 is 7, and midnight is its date."""
    return stripped(cells).cast(pl.String).str.replace(r"^(-?\d+)\.0+$|^(.+) 00:00:00(?:\.0+)?$", "$1$2")


def is_among(cells: pl.Series, values: Iterable[object]) -> pl.Series:
    """In any letter case. The value "" matches an empty cell."""
    wanted = as_text(pl.Series(list(map(str, values)))).str.to_lowercase().fill_null("")
    return as_text(cells).str.to_lowercase().fill_null("").is_in(wanted.to_list())


def number(cells: pl.Series, decimal: str, unit: float = 1) -> pl.Series:
    """Null where a cell is no number. A duration is counted in `unit` seconds."""
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6 / unit
    if cells.dtype.is_temporal() or cells.dtype.is_nested():
        return pl.repeat(None, len(cells), dtype=pl.Float64, eager=True)
    plain = cells.cast(pl.Float64, strict=False)
    if plain.null_count() == cells.null_count() and (decimal == "." or not _has_point(cells)):
        return plain
    group = "[, '\u00a0\u202f]" if decimal == "." else "[. '\u00a0\u202f]"
    form = rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)([{decimal}]\d*)?(e[-+]?\d+)?$"
    text = pl.first().str.replace_all(r"\s*[\p{Sc}%]\s*", "").str.normalize("NFKC").str.to_lowercase()
    text = text.str.replace(r"^\((.+)\)$", "-$1").str.replace("\u2212", "-")  # accountants write -50 as (50)
    digits = text.str.replace_all(group, "").str.replace(",", ".").cast(pl.Float64, strict=False)
    value = pl.when(text.str.contains(form)).then(
        digits / pl.when(pl.first().str.contains(r"%\)?$")).then(100).otherwise(1)
    )
    truth = text.replace_strict(_TRUTHS, default=None, return_dtype=pl.Float64)
    return cells.to_frame().select(pl.coalesce(value, truth, plain if decimal == "." else None)).to_series()


def _has_point(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and bool(cells.str.contains(".", literal=True).any())


def number_spellings(decimal: str | None, separator: str, unit: float) -> dict[str, Spelling]:
    """1.234 can be a thousand and more only beside a currency sign, or where the comma is free for decimals."""

    def with_comma(cells: pl.Series) -> pl.Series:
        values = number(cells, ",", unit)
        if decimal is None and separator in ("", ",") and _has_point(cells):
            return values.set(cells.str.contains(r"^[^,\p{Sc}]*\.[^,\p{Sc}]*$").fill_null(False), None)
        return values

    spellings = {".": partial(number, decimal=".", unit=unit), ",": with_comma}
    return {f"decimal {mark!r}": spellings[mark] for mark in decimal or ".,"}  # type: ignore[misc]


class Column:
    """Feed it each batch of a column, and then take `values`. `complaint` says what a bad cell is not."""

    def __init__(self, name: str, spellings: dict[str, Spelling], complaint: str) -> None:
        self.name, self.spellings, self.complaint = name, spellings, complaint
        self.parts: dict[str, list[pl.Series]] = defaultdict(list)

    def feed(self, cells: pl.Series, rows: pl.Series) -> None:
        given, places = cells, None
        if cells.dtype in (pl.Datetime, pl.Date):  # it has a type, and so no spelling
            self.spellings = dict(list(self.spellings.items())[:1])
        if cells.dtype == pl.String and cells.head(1000).n_unique() < len(cells.head(1000)) / 2:
            cells = cells.drop_nulls().unique(maintain_order=True)  # each is read only once
            places = given.cast(pl.Enum(cells)).to_physical()
        if cells.dtype == pl.String and (cells.str.len_bytes() <= 4).any():
            cells = cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
        self._inspect(cells)
        latest_failure = 0
        samples = [cells.head(100), cells] if len(cells) > 100 else [cells]  # the head rules most spellings out cheaply
        for name, spelling in list(self.spellings.items()):
            for sample in samples:
                values = spelling(sample)
                if len(failed := (values.is_null() & sample.is_not_null()).arg_true()):
                    latest_failure = max(latest_failure, failed[0])
                    del self.spellings[name]
                    self.parts.pop(name, None)
                    break
            else:
                self.parts[name].append(values if places is None else values.gather(places))
        if not self.spellings:
            at = latest_failure if places is None else (places == latest_failure).arg_true()[0]
            place = f"row {rows[at]}: " if len(rows) else ""
            raise InputError(f"{place}{given[at]!r:.60} in {self.name} is not {self.complaint}")

    def values(self, rows: pl.Series, preferred: Collection[str] = ()) -> tuple[str, pl.Series]:
        """The spelling, and what it reads. Only `preferred` spellings count, if any of them fits."""
        name, *rivals = [name for name in self.parts if name in preferred] or list(self.parts)
        values = pl.concat(self.parts[name], rechunk=False)
        for rival in rivals:
            if len(differing := (values != pl.concat(self.parts[rival], rechunk=False)).arg_true()):
                place = f"row {rows[differing[0]]}: " if len(rows) else ""
                setting = "decimal (--decimal)" if "decimal" in rival else "date_order (--date-order)"
                raise InputError(f"{place}{self.name} can be read as {name} or as {rival}. Say which with {setting}")
        self.parts.clear()
        return name, values

    def _inspect(self, cells: pl.Series) -> None:
        """Sees each batch's cells before they are read."""


class Amounts(Column):
    """Numbers that are added up, and so must be in one currency."""

    def __init__(self, name: str, spellings: dict[str, Spelling], complaint: str) -> None:
        super().__init__(name, spellings, complaint)
        self._examples: dict[str, str] = {}

    def _inspect(self, cells: pl.Series) -> None:
        if cells.dtype != pl.String:
            return
        priced = cells.filter(cells.str.contains(r"\p{Sc}.*[1-9]|[1-9].*\p{Sc}"))
        signs = priced.str.extract(r"(\p{Sc})").str.normalize("NFKC")
        self._examples |= {signs[first]: priced[first] for first in signs.arg_unique()}
        if len(self._examples) > 1:
            raise InputError(
                f"{self.name} mixes currencies, as in {some(self._examples.values())}. Convert them to one"
            )
