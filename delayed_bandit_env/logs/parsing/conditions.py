"""Conditions on rows, such as device=mobile or shown_at>=2026-03-11."""

import operator
import re
from typing import NamedTuple

import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.parsing.cells import is_among, number

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(NamedTuple):
    column: str
    relation: str
    value: str

    @classmethod
    def parse(cls, text: str) -> "Condition":
        if not (match := re.fullmatch(r"(.+?)(==|!=|<=|>=|=|<|>)(.*)", text)):
            raise InputError(f"a condition is COLUMN=VALUE, or has !=, <, <=, > or >=, not {text!r}")
        column, relation, value = (part.strip().strip("'\"") for part in match.groups())
        return cls(column, relation.replace("==", "="), value)

    @property
    def orders(self) -> bool:
        return self.relation in _ORDERINGS

    @property
    def is_on_time(self) -> bool:
        return number(pl.Series([self.value]), ".")[0] is None

    def matches(self, cells: pl.Series) -> pl.Series:
        """For = and !=, whose value may be a list with commas."""
        equal = is_among(cells, [self.value, *self.value.split(",")])
        return equal if self.relation == "=" else ~equal

    def compares(self, values: pl.Series, bound: float) -> pl.Series:
        """For the other relations, once the cells and the value have been read."""
        return pl.Series(_ORDERINGS[self.relation](values, bound))

    def __str__(self) -> str:
        return "".join(self)
