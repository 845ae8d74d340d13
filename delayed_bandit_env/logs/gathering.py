"""Reads a log, and its file of outcomes if it has one, into one frame."""

from typing import Any, NamedTuple

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs import outcomes, pulls
from delayed_bandit_env.logs.account import DOUBTS, Account
from delayed_bandit_env.logs.doubts.outcome_kinds import check_outcome_kinds
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.parsing.conditions import Condition
from delayed_bandit_env.logs.parsing.labels import number_arms
from delayed_bandit_env.logs.parsing.rows import OUTCOME_ROLES, Reader, Rows
from delayed_bandit_env.logs.parsing.tables import RowSource


class Sources(NamedTuple):
    log: Any
    outcomes: Any
    header: bool
    sheet: str | None
    where: list[Condition]


def gather(
    sources: Sources, options: Options, reader: Reader, exact_labels: bool, account: Account
) -> tuple[Rows, list[str]]:
    """The rows with their arms numbered, and the arms' labels."""
    apart = {role: name for role, name in options.columns.items() if options.has_outcomes and role in OUTCOME_ROLES}
    own = {role: name for role, name in options.columns.items() if role not in apart}
    table = RowSource(sources.log, [*own.values(), *options.ids], sources.header, sources.sheet)
    for name in options.ignore:
        if name.lower() not in DOUBTS and not options.has_outcomes:
            table.find(name)
    where = [condition for condition in sources.where if table.has(condition.column) or not options.has_outcomes]
    rows = reader.read(table, own, options.ids, where)
    account.leave_out(rows.n_unwanted, f"without {' and '.join(map(str, where))}")
    labels, arms = number_arms(rows.frame["arm"], rows.frame["row"], options.columns["arm"], exact_labels)
    frame, outcome_table, told = rows.frame.with_columns(arm=arms), table, rows
    if options.has_outcomes:
        ids, rest = options.outcome_ids or options.ids, [each for each in sources.where if each not in where]
        try:
            outcome_table = RowSource(sources.outcomes, [*apart.values(), *ids], sources.header)
            told = reader.read(outcome_table, apart, ids, rest)
        except InputError as error:
            raise InputError(f"in the file of outcomes: {error}") from None
        frame, orders = pulls.with_ids_alike([frame, told.frame], exact_labels, account)
        frame = pulls.joined(pulls.with_own_ids(frame, account), orders, account)
    elif options.ids:
        frame = pulls.with_own_ids(pulls.with_ids_alike([frame], exact_labels, account)[0], account)
    _check_columns(outcome_table, table, options, reader)
    frame = outcomes.with_marks_applied(frame, options, account)
    if "pulls" not in options.columns:
        shared = [name for name in told.others.names if options.has_outcomes and table.has(name)]
        chosen_by = [] if options.ids else [table.find(condition.column) for condition in where]
        check_outcome_kinds(frame, told.others, shared, chosen_by, account)
    return rows._replace(frame=frame.drop("outcome_place", strict=False)), labels


def _check_columns(outcome_table: RowSource, table: RowSource, options: Options, reader: Reader) -> None:
    for condition in options.marked_by:
        if not table.has(condition.column):
            outcome_table.find(condition.column)
    delay, is_paced = options.columns.get("delay"), options.unit or options.per_unit
    if delay and reader.clock.is_calendar and not is_paced and not outcome_table.holds_durations(delay):
        raise InputError(f"say what column {delay!r} counts, with unit (--unit), such as hour")
