"""Reads the named columns of a table into one frame, where each goes by its role."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.parsing.cells import (
    MISSING,
    Amounts,
    Column,
    as_text,
    is_among,
    number_spellings,
    stripped,
)
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.parsing.conditions import Condition
from delayed_bandit_env.logs.parsing.others import OtherColumns
from delayed_bandit_env.logs.parsing.tables import ROW, RowSource, folded
from delayed_bandit_env.protocols import Floats

OUTCOME_ROLES = ("reward", "delay", "outcome")
_REMEDIES = {
    "reward": ". If it is a word, name the one that pays with success (--success)",
    "delay": ". If it means that no outcome came, give it as no_outcome (--no-outcome)",
}


class Rows(NamedTuple):
    frame: pl.DataFrame
    """`row` is the number in the file, and `place` the position in `others`. An empty cell is null."""
    others: OtherColumns
    n_unwanted: int
    """Rows that fail a condition."""
    passed_over: Floats
    """The times of those that fail one on the pull time. They still show when the log was exported."""


@dataclass(frozen=True)
class Reader:
    """How the cells of a log, and of its file of outcomes, are to be read."""

    clock: Clock
    decimal: str | None
    success: Sequence[str]
    no_outcome: Sequence[str]
    ignore: Sequence[str]
    marks: Mapping[str, Sequence[Condition]]
    """Each becomes a column, true of the rows that meet any of its conditions."""

    def read(self, table: RowSource, roles: dict[str, str], ids: Sequence[str], where: Sequence[Condition]) -> Rows:
        names = {role: table.find(name) for role, name in roles.items()}
        ids = [table.find(name) for name in ids]
        spoken_for = set(map(folded, [*names.values(), *ids, *self.ignore]))
        others = OtherColumns([name for name in table.names if folded(name) not in spoken_for])
        # A column that a condition orders is read like any other, with the condition's text as its role.
        ordered = {str(condition): condition for condition in where if condition.orders}
        timed = {names.get("pull"), names.get("outcome")}
        names |= {key: table.find(condition.column) for key, condition in ordered.items()}
        times = [role for role in names if names[role] in timed or (role in ordered and ordered[role].is_on_time)]
        columns = {role: self._column(table, role, names[role], role in times) for role in names if role != "arm"}

        parts, n_rows = [], 0
        for batch in table.batches():
            batch = _tidied(batch, [*names.values(), *ids])
            n_rows += len(batch)
            for condition in (condition for condition in where if not condition.orders):
                batch = batch.filter(condition.matches(batch[table.find(condition.column)]))
            cells = self._with_words_read({role: batch[name] for role, name in names.items()}, names)
            with ThreadPoolExecutor(1) as helper:  # Polars works on one column with one core
                noted = helper.submit(others.feed, batch)
                for role, column in columns.items():
                    column.feed(cells[role], batch[ROW])
                noted.result()
            identities = _identities(batch, cells.get("arm"), ids, [*names.values(), *others.sample.columns])
            parts.append(identities.with_columns(**self._marked(table, batch)))
        if not n_rows:
            raise InputError("the log has a header, but no rows")

        frame = self._with_values(pl.concat(parts, rechunk=False).with_row_index("place"), columns, times)
        passed_over = [np.empty(0)]
        for key, condition in ordered.items():
            values, is_on_pulls = frame[key], names[key] == names.get("pull")
            if ids and is_on_pulls and names[key] == names.get("outcome"):  # a pull's later events go with it
                values = frame.select(pl.col(key).min().over(pl.coalesce("id", "row"))).to_series()
            holds = condition.compares(values, self.given(f"the condition {key!r}", condition.value, key in times))
            if is_on_pulls:
                passed_over += [frame[role].filter(~holds).to_numpy() for role in ("pull", "outcome") if role in names]
            # To have no outcome is no reason to be left out.
            frame = frame.filter(holds.fill_null(names[key] in map(names.get, OUTCOME_ROLES)))
        if frame.is_empty():
            raise InputError(f"no row has {' and '.join(map(str, where))}")
        if self.success and "reward" in names and not frame["reward"].sum():
            raise InputError(f"no cell of column {names['reward']!r} is {' or '.join(map(repr, self.success))}")
        return Rows(frame.drop(*ordered), others, n_rows - len(frame), np.concatenate(passed_over))

    def given(self, name: str, value: object, is_time: bool = True) -> float:
        """An option's value, read as the log's own cells are."""
        numbers, no_rows = number_spellings(".", "", 1), pl.Series(dtype=pl.UInt32)
        column = self.clock.column(name, numbers) if is_time else Column(name, numbers, "a number")
        column.feed(pl.Series([str(value)]), no_rows)
        if (read := (self.clock.read([column], no_rows)[0] if is_time else column.values(no_rows)[1])[0]) is None:
            raise InputError(f"{name} needs a value")
        return float(read)

    def _column(self, table: RowSource, role: str, name: str, is_time: bool) -> Column:
        numbers = number_spellings(self.decimal, table.separator, self.clock.seconds)
        if is_time:
            return self.clock.column(f"column {name!r}", numbers, "latest" if role == "outcome" else "earliest")
        complaint = "a number or true/false, or is not spelled like the rows above it" + _REMEDIES.get(role, "")
        return (Amounts if role == "reward" else Column)(f"column {name!r}", numbers, complaint)

    def _marked(self, table: RowSource, batch: pl.DataFrame) -> dict[str, pl.Expr]:
        matches = {
            mark: [each.matches(batch[table.find(each.column)]) for each in conditions if table.has(each.column)]
            for mark, conditions in self.marks.items()
        }
        return {mark: pl.any_horizontal(found) for mark, found in matches.items() if found}

    def _with_values(self, frame: pl.DataFrame, columns: dict[str, Column], times: list[str]) -> pl.DataFrame:
        rows = frame["row"]
        values = {role: column.values(rows)[1] for role, column in columns.items() if role not in times}
        if times:
            values.update(zip(times, self.clock.read([columns[role] for role in times], rows), strict=True))
        return frame.with_columns(**values)

    def _with_words_read(self, cells: dict[str, pl.Series], names: dict[str, str]) -> dict[str, pl.Series]:
        """Applies `no_outcome` and `success`."""
        reward, waits = cells.get("reward"), {names.get("delay"), names.get("outcome")}
        for role in [role for role in cells if names[role] in waits and self.no_outcome]:
            cells[role] = _blanked(cells[role], is_among(cells[role], self.no_outcome))
        if reward is not None and self.success:
            unknown = is_among(reward, {"", *MISSING} - {"none", *map(str.lower, self.success)})
            cells["reward"] = _blanked(is_among(reward, self.success), unknown)
        elif reward is not None and self.no_outcome:
            nothing, wait = is_among(reward, self.no_outcome), cells.get("outcome", cells.get("delay"))
            nothing = nothing if wait is None else nothing & wait.is_null()
            cells["reward"] = pl.select(pl.when(nothing).then(pl.lit(0).cast(reward.dtype)).otherwise(reward))[:, 0]
        return cells


def _blanked(cells: pl.Series, blank: pl.Series) -> pl.Series:
    return pl.select(pl.when(~blank).then(cells)).to_series()


def _tidied(batch: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """Strips the named columns, and passes over rows that are empty in every column."""
    batch = batch.with_columns(stripped(batch[name]) for name in set(names))
    if not all(batch[name].has_nulls() for name in names):
        return batch
    return batch.filter(pl.any_horizontal(stripped(cells).is_not_null() for cells in batch.drop(ROW)))


def _identities(batch: pl.DataFrame, arm: pl.Series | None, ids: Sequence[str], compared: list[str]) -> pl.DataFrame:
    """Each row's number and arm; with ids, also hashes of them, and a `digest` that only its copies share."""
    frame = pl.DataFrame({"row": batch[ROW]})
    if arm is not None:
        frame = frame.with_columns(arm=arm.cast(pl.String).cast(pl.Categorical))
    if ids:
        key = pl.concat_str([pl.lit(as_text(batch[name])) for name in ids], separator="\x1f")
        digest = batch.select(list(dict.fromkeys([*ids, *compared]))).hash_rows()
        spellings = {"id": key, "loose_id": key.str.to_lowercase().str.replace_all(r"(^|\x1f)0+(\d)", "$1$2")}
        hashes = {name: pl.when(key.is_not_null()).then(text.hash()) for name, text in spellings.items()}
        frame = frame.with_columns(**hashes, digest=digest)
    return frame
