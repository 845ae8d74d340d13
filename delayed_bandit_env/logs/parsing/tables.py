"""Opens a file or a data frame as batches of rows, each row with its number."""

import codecs
import csv
import gzip
import io
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from delayed_bandit_env.checks import InputError

ROW = "#row"
SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
BATCH_ROWS = 250_000
_MARKED_JSON = (b"\xef\xbb\xbf{", b"\xef\xbb\xbf[")  # Polars passes over a byte-order mark only in CSV
_STRAY_QUOTE = 'has a stray quote. Remove it, or write such a cell as "5"" disk"'


class RowSource:
    """`wanted` are some of its columns, in any letter case: the header is the first row that names them."""

    def __init__(self, source: object, wanted: Iterable[str], header: bool = True, sheet: str | None = None) -> None:
        self.wanted, self.header, self.separator, self.first_row = set(map(folded, wanted)), header, "", 1
        try:
            frame = self._scan(Path(source), sheet) if isinstance(source, str | Path) else _as_frame(source)
            self.frame = _flattened(frame)
            self.names = self.frame.collect_schema().names()
        except (pl.exceptions.PolarsError, UnicodeError, EOFError, gzip.BadGzipFile) as error:
            raise InputError(f"cannot read the log: {str(error).splitlines()[0]}") from None
        if not header:
            self.names = [str(place + 1) for place in range(len(self.names))]

    def has(self, name: str) -> bool:
        return folded(name) in map(folded, self.names)

    def find(self, name: str) -> str:
        matches = [column for column in self.names if folded(column) == folded(name)]
        if f"{name}_duplicated_0" in self.names or (len(matches) > 1 and matches.count(name) != 1):
            raise InputError(f"the log has more than one column {name!r}")
        if not matches:
            hint = "" if any(map(self.has, self.wanted)) else ". If it has no header, give --no-header and numbers"
            raise InputError(f"the log has no column {name!r}. Its columns are: {repr(self.names)[1:-1]:.1000}{hint}")
        return name if name in matches else matches[0]

    def holds_durations(self, name: str) -> bool:
        return self.frame.collect_schema().dtypes()[self.names.index(self.find(name))] == pl.Duration

    def batches(self) -> Iterator[pl.DataFrame]:
        frame = self.frame.select(pl.nth(place).alias(name) for place, name in enumerate(self.names))
        frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
        try:
            yield from frame.with_row_index(ROW, self.first_row).collect_batches(chunk_size=BATCH_ROWS)
        except pl.exceptions.PolarsError as error:
            raise InputError(f"cannot read the log: {self._broken_row() or str(error).splitlines()[0]}") from None

    def _scan(self, path: Path, sheet: str | None) -> pl.LazyFrame:
        if not path.is_file():
            raise InputError(f"there is no log file {str(path)!r}")
        if path.suffix.lower() in (".parquet", ".pq"):
            return pl.scan_parquet(path, glob=False)
        if path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            return self._scan_workbook(path, sheet)
        self.path = path
        with self._open() as file:
            start = file.read(2**20) + file.readline(2**20)
        text, self.encoding = _decoded(start)
        content: Any = path
        if self.encoding != "utf-8" or b"\n" not in start or start.startswith(_MARKED_JSON):
            with io.TextIOWrapper(self._open(), self.encoding) as file:
                content = file.read().removeprefix("\ufeff").encode()
        if re.match(r"\s*\[\s*\{", text):
            return pl.read_json(content, infer_schema_length=None).lazy()
        if text.lstrip().startswith("{"):  # as text, because a field's type may change from line to line
            try:
                fields = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
            except pl.exceptions.ComputeError as error:
                raise InputError(f"each line must be one object of strict JSON, with null for NaN: {error}") from None
            return pl.scan_ndjson(content, schema=_as_text(fields))
        lines = [line[:100_000] for line in islice(io.StringIO(text, newline=None), HEADER_WITHIN)]
        splits = {mark: [next(csv.reader([line], delimiter=mark), []) for line in lines] for mark in SEPARATORS}
        self.separator = max(splits, key=lambda mark: self._best_header(splits[mark]))
        above = -self._best_header(splits[self.separator])[-1]
        self.first_row = above + 1 + self.header
        return pl.scan_csv(
            content, has_header=self.header, separator=self.separator, skip_lines=above, infer_schema=False, glob=False
        )

    def _scan_workbook(self, path: Path, sheet: str | None) -> pl.LazyFrame:
        import fastexcel

        logging.getLogger("fastexcel").setLevel(logging.ERROR)  # it warns of each empty column
        try:
            book = fastexcel.read_excel(path)
            tops = {
                name: book.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEADER_WITHIN, dtypes="string")
                for name in ([sheet] if sheet else book.sheet_names)
            }
            fits = {name: self._best_header(pl.DataFrame(top).rows()) for name, top in tops.items()}
            name, *rivals = [name for name in fits if fits[name][0] == max(fits.values())[0]]
            if rivals and fits[name][0]:
                raise InputError(f"the sheets {name!r} and {rivals[0]!r} both fit. Choose one with sheet (--sheet)")
            above = -fits[name][-1]
            self.first_row = above + 1 + self.header
            header_row, skip_rows = (above, None) if self.header else (None, above)
            cells = book.load_sheet(name, header_row=header_row, skip_rows=skip_rows, schema_sample_rows=None)
            return pl.LazyFrame(pl.DataFrame(cells))
        except fastexcel.FastExcelError as error:
            raise InputError(f"cannot read {path.name}: {str(error).splitlines()[0]}") from None

    def _best_header(self, rows: Sequence[Sequence[str | None]]) -> tuple[int, int, int]:
        """How many wanted columns the best row names, its width, and minus the number of rows above it."""
        fits = [(0, 0, 0)]
        for place, cells in enumerate(rows):
            filled = [folded(cell) for cell in cells if cell]
            found = len(self.wanted.intersection(filled)) * self.header
            fits.append((found, len(cells) if found else len(filled) > 1, -place))
        return max(fits)

    def _open(self) -> Any:
        return gzip.open(self.path) if self.path.suffix.lower() == ".gz" else self.path.open("rb")

    def _broken_row(self) -> str | None:
        """Polars does not say where a file goes wrong, so look for the row."""
        if not self.separator:
            return None
        with io.TextIOWrapper(self._open(), self.encoding, errors="replace", newline="") as file:
            number, lines = self.first_row - 1, islice(file, self.first_row - 1, None)
            plain = (line.replace('""', "") for line in lines)  # so that any quote left in a cell is a stray one
            try:
                for number, cells in enumerate(
                    csv.reader(plain, delimiter=self.separator, strict=True), self.first_row
                ):
                    if len(cells) > len(self.names):
                        return f"row {number} has {len(cells)} cells, but the header has {len(self.names)}"
                    if "\ufffd" in (text := "".join(cells)):
                        return f"row {number} is not UTF-8 text like the rows above it: save the file as UTF-8"
                    if '"' in text:
                        return f"row {number} {_STRAY_QUOTE}"
            except csv.Error:
                return f"row {number + 1} {_STRAY_QUOTE}"
        return None


def folded(name: str) -> str:
    return "".join(name.casefold().replace("_", " ").strip('\ufeff" ').split())


def _as_text(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: pl.Struct(_as_text(kind.to_schema())) if kind == pl.Struct and kind.fields else pl.String
        for name, kind in fields.items()
    }


def _flattened(frame: pl.LazyFrame) -> pl.LazyFrame:
    """The field `device` of `context` becomes the column `context.device`."""
    while nested := [name for name, kind in frame.collect_schema().items() if kind == pl.Struct]:
        frame = frame.unnest(nested, separator=".")
    return frame


def _as_frame(source: Any) -> pl.LazyFrame:
    if hasattr(source, "iloc"):
        source = source.reset_index([name for name in source.index.names if name and name not in source.columns])
        mixed = [name for name, kind in source.dtypes.items() if kind.kind == "O"]
        source = pl.from_pandas(source.astype(dict.fromkeys(mixed, "string")).rename(columns=str))
    if not isinstance(source, dict | pl.LazyFrame) and not hasattr(source, "__arrow_c_stream__"):
        raise InputError(f"a log is a file or a data frame, not {type(source).__name__}")
    return (source if isinstance(source, pl.DataFrame | pl.LazyFrame) else pl.DataFrame(source, strict=False)).lazy()


def _decoded(start: bytes) -> tuple[str, str]:
    """The start of a file as text, and its encoding."""
    if not start.strip():
        raise InputError("the log is empty")
    for encoding in ["utf-16"] if start.startswith((codecs.BOM_LE, codecs.BOM_BE)) else ["utf-8", "cp1252"]:
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(start)  # it may end inside a character
        except UnicodeDecodeError as error:
            if b"\0" not in start and not start.decode(errors="ignore").isascii():
                row = start.count(b"\n", 0, error.start) + 1
                raise InputError(
                    f"row {row} is not UTF-8 text, but other rows are: save the whole file as UTF-8"
                ) from None
        else:
            if "\0" not in text:
                return text.removeprefix("\ufeff"), encoding
    raise InputError("the log is not a text table: save it as CSV, TSV, JSON Lines, Excel or Parquet")
