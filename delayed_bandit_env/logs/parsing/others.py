"""Keeps enough of the columns that no option names to look in them for trouble."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

FEW = 2500
SAMPLE_ROWS = 100_000
ID_WORDS = "id uid uuid guid"

Codes = NDArray[np.integer]


def is_named(column: str, words: str) -> bool:
    """Whether a name such as `pageViews` or `order_id` has one of the words, or its plural."""
    own = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).lower())
    return not {*own, *(word.removesuffix("s") for word in own)}.isdisjoint(words.split())


class Factor(NamedTuple):
    """Something of few values that was true of each row."""

    name: str
    codes: Codes
    levels: list[str]
    is_time: bool = False


class OtherColumns:
    """A small code a cell for a column of few values, a hash for any other, and the first rows in full."""

    def __init__(self, names: list[str]) -> None:
        self.names, self.sample = names, pl.DataFrame()
        self._levels: dict[str, list[str]] = {}
        self._parts: dict[str, list[Codes]] = {}

    def feed(self, batch: pl.DataFrame) -> None:
        if self.sample.is_empty():
            self.sample = (
                batch.select(self.names).select(~pl.selectors.nested() - pl.selectors.object()).head(SAMPLE_ROWS)
            )
            self._parts = {name: [] for name in self.sample.columns}
            self._levels = {name: [] for name in self._parts if self.sample[name].n_unique() <= FEW}
        for name, parts in list(self._parts.items()):
            if name not in self._levels:
                hashes = (batch[name].hash() % (2**32 - 1) + 1) * batch[name].is_not_null()
                parts.append(hashes.cast(pl.UInt32).to_numpy())
            elif (codes := self._encode(batch[name], self._levels[name])) is not None:
                parts.append(codes)
            else:
                del self._parts[name], self._levels[name]

    def codes(self, name: str) -> Codes:
        """Equal cells have equal codes, and an empty one has 0."""
        if len(self._parts[name]) > 1:
            self._parts[name] = [np.concatenate(self._parts[name])]
        return self._parts[name][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def factors(self, places: Codes) -> Iterator[Factor]:
        """The columns of few values, at these places among the rows that were read."""
        places = places.astype(np.intp)  # or else NumPy converts them for each column
        for name in filter(self.has_few_values, self.names):
            yield Factor(name, self.codes(name)[places], ["", *self._levels[name]])

    def has_few_values(self, name: str) -> bool:
        return name in self._levels and 2 * len(self._levels[name]) <= sum(map(len, self._parts[name]))

    @staticmethod
    def _encode(cells: pl.Series, levels: list[str]) -> Codes | None:
        text = cells.cast(pl.String) if cells.dtype not in (pl.Duration, pl.Binary) else cells.hash().cast(pl.String)
        known = text.cast(pl.Enum(levels), strict=False)
        if known.null_count() > text.null_count():
            levels += text.filter(known.is_null()).drop_nulls().unique(maintain_order=True).head(FEW + 1).to_list()
            known = text.cast(pl.Enum(levels), strict=False)
        small = pl.UInt8 if len(levels) < 256 else pl.UInt16
        return None if len(levels) > FEW else (known.to_physical().cast(small) + 1).fill_null(0).to_numpy()
