"""Reads a log, and its file of outcomes if it has one, into one frame."""

from typing import Any, NamedTuple

import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs import pulls
from delayed_bandit_env.logs.account import DOUBTS, Account
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.parsing.conditions import Condition
from delayed_bandit_env.logs.parsing.labels import number_arms
from delayed_bandit_env.logs.parsing.others import OtherColumns
from delayed_bandit_env.logs.parsing.rows import OUTCOME_ROLES, Reader
from delayed_bandit_env.logs.parsing.tables import Table


class Sources(NamedTuple):
    log: Any
    outcomes: Any
    header: bool
    sheet: str | None
    where: list[Condition]


def gather(
    sources: Sources, options: Options, reader: Reader, exact_labels: bool, account: Account
) -> tuple[pl.DataFrame, OtherColumns, list[str]]:
    """The rows with their arms numbered, the log's other columns, and the arms' labels."""
    apart = {role: name for role, name in options.columns.items() if options.has_outcomes and role in OUTCOME_ROLES}
    own = {role: name for role, name in options.columns.items() if role not in apart}
    table = Table(sources.log, [*own.values(), *options.ids], sources.header, sources.sheet)
    for name in options.ignore:
        if name.lower() not in DOUBTS and not options.has_outcomes:
            table.find(name)
    where = [condition for condition in sources.where if table.has(condition.column) or not options.has_outcomes]
    frame, others, n_unwanted = reader.read(table, own, options.ids, where)
    account.leave_out(n_unwanted, f"without {' and '.join(map(str, where))}")
    labels, arms = number_arms(frame["arm"], frame["row"], options.columns["arm"], exact_labels)
    frame = frame.with_columns(arm=arms)
    if options.ids:
        frame = pulls.with_own_ids(frame, account)
    if options.has_outcomes:
        ids, rest = options.outcome_ids or options.ids, [each for each in sources.where if each not in where]
        try:
            outcomes = reader.read(Table(sources.outcomes, [*apart.values(), *ids], sources.header), apart, ids, rest)
        except InputError as error:
            raise InputError(f"in the file of outcomes: {error}") from None
        frame = pulls.joined(frame, outcomes.frame, account)
    return frame, others, labels
