"""Opens a file or a data frame as batches of the wanted columns, each row with its number."""

import csv
import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import polars as pl

from delayed_bandit_env.checks import InputError

ROW = "#row"
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
BATCH_ROWS = 250_000


class Table:
    """`columns` maps each role, such as "arm", to the column's name in any letter case."""

    def __init__(self, source: Any, columns: dict[str, str]) -> None:
        self.separator, self.first_row, self.wanted = "", 1, columns
        if isinstance(source, str | Path):
            try:
                self.frame = self._scan(Path(source))
            except UnicodeDecodeError as error:
                raise InputError(f"the log is not {error.encoding} text throughout: save it as UTF-8") from None
        elif isinstance(source, pl.DataFrame | pl.LazyFrame):
            self.frame = source.lazy()
        elif hasattr(source, "iloc"):
            named = source.rename(columns=str)
            used = {_find(name, list(named.columns)) for name in columns.values()}
            self.frame = pl.from_pandas(named[list(used)].convert_dtypes().apply(_mixed_as_text)).lazy()
        elif isinstance(source, dict) or hasattr(source, "__arrow_c_stream__"):
            self.frame = pl.DataFrame(source, strict=False).lazy()
        else:
            raise InputError(f"a log is a CSV, TSV or Parquet file, or a data frame, not {type(source).__name__}")

    def batches(self) -> Iterator[pl.DataFrame]:
        """Text is stripped, and empty text is null. Only rows that are empty in every column are passed over."""
        try:
            schema = self.frame.collect_schema()
            names = {role: _find(name, schema.names()) for role, name in self.wanted.items()}
            frame = self.frame.with_columns(
                pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String).str.strip_chars().replace("", None)
            ).with_row_index(ROW, self.first_row)
            if self.separator:
                frame = frame.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
            columns = frame.select(
                ROW, **{role: pl.nth(schema.names().index(name) + 1) for role, name in names.items()}
            )
            yield from columns.collect_batches(chunk_size=BATCH_ROWS)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"cannot read the log: {self._broken_row() or str(error).splitlines()[0]}") from None

    def _scan(self, path: Path) -> pl.LazyFrame:
        if not path.is_file():
            raise InputError(f"there is no log file {str(path)!r}")
        if path.suffix.lower() in (".parquet", ".pq"):
            return pl.scan_parquet(path, glob=False)
        with path.open("rb") as file:
            start = file.read(2**20) + file.readline(2**20)
        whole_characters = start if start[:2] not in (b"\xff\xfe", b"\xfe\xff") else start[:4096]
        text = charset_normalizer.from_bytes(
            whole_characters,
            cp_isolation=["utf_8", "utf_16", "cp1252"],
            threshold=1,
            preemptive_behaviour=False,
        ).best()
        if text is None or "\0" in str(text):
            raise InputError(f"{path.name} is not a text table: save it as CSV, TSV or Parquet")
        self.path, self.encoding = path, text.encoding
        self.separator, skipped = self._find_header(str(text))
        self.first_row = skipped + 2
        plain = text.encoding in ("ascii", "utf_8") and b"\n" in start
        return pl.scan_csv(
            path if plain else path.read_text(text.encoding).encode(),
            separator=self.separator,
            skip_lines=skipped,
            infer_schema=False,
            glob=False,
        )

    def _find_header(self, text: str) -> tuple[str, int]:
        """The header is the first line that names the wanted columns, whatever stands above it."""
        wanted = {_folded(name) for name in self.wanted.values()}
        lines = list(islice(io.StringIO(text, newline=None), HEADER_WITHIN))
        if not any(line.strip() for line in lines):
            raise InputError("the log is empty")

        def fit(place: tuple[str, int]) -> tuple[int, int, int]:
            cells = next(csv.reader([lines[place[1]][:100_000]], delimiter=place[0], skipinitialspace=True), [])
            found = len(wanted & set(map(_folded, cells)))
            return found, len(cells) if found else len(cells) > 1, -place[1]

        return max(((separator, line) for separator in SEPARATORS for line in range(len(lines))), key=fit)

    def _broken_row(self) -> str | None:
        """Polars does not say where a file goes wrong, so look for the row."""
        if not self.separator:
            return None
        with self.path.open(encoding=self.encoding, errors="replace", newline="") as file:
            rows = csv.reader(islice(file, self.first_row - 2, None), delimiter=self.separator, strict=True)
            number, width = self.first_row - 1, len(next(rows))
            try:
                for number, cells in enumerate(rows, self.first_row):
                    if len(cells) > width:
                        return f"row {number} has {len(cells)} cells, but the header has {width}"
                    if any("\ufffd" in cell for cell in cells):
                        return f"row {number} is not UTF-8 text like the rows above it: save the file as UTF-8"
            except csv.Error as error:
                return f"row {number + 1} has a stray quote ({error})"
        return None


def _mixed_as_text(column: Any) -> Any:
    return column.astype("string") if column.dtype == object else column


def _folded(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").strip('\ufeff" ').split())


def _find(name: str, existing: list[str]) -> str:
    matches = [column for column in existing if _folded(column) == _folded(name)]
    if f"{name}_duplicated_0" in existing or (len(matches) > 1 and matches.count(name) != 1):
        raise InputError(f"the log has more than one column {name!r}")
    if not matches:
        raise InputError(f"the log has no column {name!r}. Its columns are: {', '.join(map(repr, existing))}")
    return name if name in matches else matches[0]
