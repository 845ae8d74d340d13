"""What reading a log has to tell its user."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from delayed_bandit_env.checks import InputError

DOUBTS = (
    "hour",
    "weekday",
    "period",
    "order",
    "repeats",
    "totals",
    "strays",
    "outliers",
    "untimed",
    "early",
    "silence",
    "chances",
    "instant",
    "window",
)
"""What `ignore` takes, besides columns."""


class Doubt(NamedTuple):
    """A reason not to trust the arms' means. `ignore=name` sets it aside."""

    name: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.cause}. {self.remedy}."


@dataclass
class Account:
    """The stages of reading each add to it."""

    left_out: dict[str, int] = field(default_factory=dict)
    """Rows, by the reason."""
    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def leave_out(self, count: int, reason: str) -> None:
        if count:
            self.left_out[reason] = self.left_out.get(reason, 0) + int(count)


def refuse(frame: pl.DataFrame, faulty: pl.Expr, fault: str) -> None:
    """Stop at the first faulty row, if there is one."""
    if len(rows := frame.select(pl.col("row").filter(faulty)).to_series()):
        others = f" (and in {len(rows) - 1:,} more rows)" if len(rows) > 1 else ""
        raise InputError(f"row {rows[0]}{others}: {fault}")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def some(names: Iterable[str], most: int = 3) -> str:
    """The first few, quoted."""
    listed = list(names)
    return ", ".join(f"{name!r:.60}" for name in listed[:most]) + f" and {len(listed) - most:,} more" * (
        len(listed) > most
    )
