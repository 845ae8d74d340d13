"""Chooses the pulls that replay can use, has them checked, and groups them into a `Log`."""

from dataclasses import replace

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs import balance
from delayed_bandit_env.logs.account import Account, some
from delayed_bandit_env.logs.doubts.inspection import Inspection
from delayed_bandit_env.logs.doubts.misreadings import are_few
from delayed_bandit_env.logs.log import TOO_RECENT, Log
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.parsing.others import OtherColumns
from delayed_bandit_env.logs.settling import Settled
from delayed_bandit_env.logs.timing import Recent, Timing


def assemble(
    settled: Settled, labels: list[str], others: OtherColumns, options: Options, clock: Clock, account: Account
) -> Log:
    timing = _timing(settled, options, clock)
    frame, labels = _without_thin_arms(settled.frame, labels, options.min_rows, account)
    recent, frame = frame.filter("young"), frame.filter(~pl.col("young")).rechunk()
    account.leave_out(len(recent), TOO_RECENT)

    inspection = Inspection(labels, others, options, clock, account)
    inspection.check_meaning(frame, settled.window)
    if options.adjust:
        factors = list(inspection.factors(frame, fine=True))
        frame = balance.with_estimated_propensities(frame, factors, options.adjust, account)
    if options.is_balanced:
        frame = balance.thinned(frame, account)
    elif settled.timeline and len(recent):
        timing = replace(timing, recent=_grouped_recent(recent, len(labels), settled.timeline.exported))
    inspection.check_comparison(frame)
    if options.ignore:
        account.notes.append(f"Set aside, as asked: {some(options.ignore, 20)}.")

    arms = frame["arm"].to_numpy()
    order = np.argsort(arms, kind="stable")
    rows, waits = np.empty((len(frame), 2)), frame["wait"].to_numpy()[order]
    rows[:, 0], rows[:, 1] = frame["reward"].to_numpy()[order], timing.delays(waits)
    return Log(
        labels,
        np.bincount(arms),
        rows,
        timing=replace(timing, waits=waits if timing.per_unit else None),
        lower_is_better=bool(options.lower_is_better),
        left_out=account.left_out,
        notes=account.notes,
        doubts=inspection.doubts,
        a_row=options.a_row,
    )


def _timing(settled: Settled, options: Options, clock: Clock) -> Timing:
    times, per_unit = settled.timeline, options.per_unit
    if per_unit is None and times and times.span:
        per_unit = len(settled.frame) / times.span
    if per_unit is None and (settled.window or settled.frame["wait"].sum()):
        raise InputError(
            "every pull has the same time, so no agent could have learnt. To spread them out, say how many decisions"
            " a unit holds, with --per-unit"
        )
    return Timing(
        unit=clock.unit if clock.is_calendar or options.unit else None,
        per_unit=per_unit,
        window=settled.window,
        exported=clock.show(times.exported) if times else None,
        send=times.send if times and options.per_unit is None else 1,
        inferred=frozenset(name for name in ("per_unit", "window", "exported") if getattr(options, name) is None),
    )


def _without_thin_arms(
    frame: pl.DataFrame, labels: list[str], min_rows: int, account: Account
) -> tuple[pl.DataFrame, list[str]]:
    """Leaves out arms that are too new, or below `min_rows`, and numbers the rest anew."""
    arms, young = frame["arm"].to_numpy(), frame["young"].to_numpy()
    recent, counts = (np.bincount(arms[rows], minlength=len(labels)) for rows in (young, ~young))
    too_new = (counts < recent) & are_few(counts)
    kept = ~too_new & (counts >= min_rows)
    if kept.all():
        return frame, labels
    if not kept.any():
        raise InputError(f"no arm has {min_rows:,} rows: give a lower --min-rows")
    for dropped, reason in ((too_new, "too new"), (~too_new & ~kept, "too small")):
        if dropped.any():
            names = some(labels[arm] for arm in np.flatnonzero(dropped))
            account.notes.append(f"Left out, as {reason} an arm to judge: {names}.")
            account.leave_out((counts + recent)[dropped].sum(), f"of arms that are {reason}")
    numbers = (np.cumsum(kept) - 1).astype(arms.dtype)
    frame = frame.with_columns(arm=numbers[arms]).filter(kept[arms])
    return frame, [label for label, stays in zip(labels, kept, strict=True) if stays]


def _grouped_recent(recent: pl.DataFrame, n_arms: int, exported: float) -> Recent:
    recent = recent.sort("arm")
    starts = np.searchsorted(recent["arm"].to_numpy(), np.arange(n_arms + 1))
    return Recent(starts, recent["wait"].to_numpy(), np.maximum(exported - recent["pull"].to_numpy(), 0))
