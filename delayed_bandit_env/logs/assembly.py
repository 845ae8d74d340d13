"""Chooses the pulls that replay can use, checks them, and groups them into a `Log`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs import balance, confounding, misreadings, repeats
from delayed_bandit_env.logs.account import Account, Doubt, some
from delayed_bandit_env.logs.clock import Clock
from delayed_bandit_env.logs.log import TOO_RECENT, Log
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.others import Factor, OtherColumns
from delayed_bandit_env.logs.settling import Settled
from delayed_bandit_env.logs.tables import folded
from delayed_bandit_env.logs.timing import Recent, Timing


class Assembly:
    def __init__(self, options: Options, clock: Clock, others: OtherColumns, account: Account) -> None:
        self.options, self.clock, self.others, self.account = options, clock, others, account
        self.ignored = set(map(folded, options.ignore))
        self.propensities: list[str] = []
        """Columns that move with the arm by their nature, and have a check of their own."""
        self.is_balanced = bool(options.adjust) or "propensity" in options.columns

    def log(self, settled: Settled, labels: list[str]) -> Log:
        options, account, timing = self.options, self.account, self._timing(settled)
        frame, labels = self._without_thin_arms(settled.frame, labels)
        recent, frame = frame.filter("young"), frame.filter(~pl.col("young"))
        account.leave_out(len(recent), TOO_RECENT)
        self._check_meaning(frame, labels)
        if settled.window and settled.timeline:
            misreadings.check_outcomes_go_on(frame, settled.window, self.clock, options.columns["pull"], account)
        if options.adjust:
            factors = list(self._factors(frame, labels, fine=True))
            frame = balance.with_estimated_propensities(frame, factors, options.adjust, account)
        if self.is_balanced:
            frame = balance.thinned(frame, account)
        elif settled.timeline and len(recent):
            recent = recent.sort("arm")
            starts = np.searchsorted(recent["arm"].to_numpy(), np.arange(len(labels) + 1))
            ages = np.maximum(settled.timeline.exported - recent["pull"].to_numpy(), 0)
            timing = replace(timing, recent=Recent(starts, recent["wait"].to_numpy(), ages))
        # Until a row is a pull, no test of significance means anything.
        if len(labels) > 1 and not self._is_doubted("totals", "repeats"):
            self._check_comparison(frame, labels)
        if options.ignore:
            account.notes.append(f"Set aside, as asked: {some(options.ignore, 20)}.")

        arms = frame["arm"].to_numpy()
        order = np.argsort(arms, kind="stable")
        rows, waits = np.empty((len(frame), 2)), frame["wait"].to_numpy()[order]
        rows[:, 0], rows[:, 1] = frame["reward"].to_numpy()[order], timing.delays(waits)
        timing = replace(timing, waits=waits if timing.per_unit else None)
        lower = bool(options.lower_is_better)
        return Log(
            labels,
            np.bincount(arms),
            rows,
            timing,
            lower,
            account.left_out,
            account.notes,
            self._doubts(),
            options.a_row,
        )

    def _doubts(self) -> list[Doubt]:
        return [doubt for doubt in self.account.doubts if folded(doubt.name) not in self.ignored]

    def _is_doubted(self, *names: str) -> bool:
        return any(doubt.name in names for doubt in self._doubts())

    def _timing(self, settled: Settled) -> Timing:
        options, clock, times, per_unit = self.options, self.clock, settled.timeline, self.options.per_unit
        if per_unit is None and "delay" in options.columns and clock.is_calendar and options.unit is None:
            raise InputError(f"say what column {options.columns['delay']!r} counts, with unit (--unit), such as hour")
        if per_unit is None and times and times.span:
            per_unit = len(settled.frame) / times.span
        if per_unit is None and (settled.window or settled.frame["wait"].abs().sum()):
            raise InputError("every pull has the same time: say how many decisions a unit holds, with --per-unit")
        return Timing(
            unit=clock.unit if clock.is_calendar or options.unit else None,
            per_unit=per_unit,
            window=settled.window,
            exported=clock.show(times.exported) if times else None,
            inferred=frozenset(name for name in ("per_unit", "window", "exported") if getattr(options, name) is None),
        )

    def _without_thin_arms(self, frame: pl.DataFrame, labels: list[str]) -> tuple[pl.DataFrame, list[str]]:
        """Leaves out arms that are too new, or below `min_rows`, and numbers the rest anew."""
        arms, young = frame["arm"].to_numpy(), frame["young"].to_numpy()
        recent, counts = (np.bincount(arms[rows], minlength=len(labels)) for rows in (young, ~young))
        too_new = (counts < recent) & ((counts == 0) | ((counts < 30) & (20 * counts < counts.max())))
        kept = ~too_new & (counts >= self.options.min_rows)
        if kept.all():
            return frame, labels
        if not kept.any():
            raise InputError(f"no arm has {self.options.min_rows:,} rows: give a lower --min-rows")
        for dropped, reason in ((too_new, "too new"), (~too_new & ~kept, "too small")):
            if dropped.any():
                names = some(labels[arm] for arm in np.flatnonzero(dropped))
                self.account.notes.append(f"Left out, as {reason} an arm to judge: {names}.")
                self.account.leave_out((counts + recent)[dropped].sum(), f"of arms that are {reason}")
        numbers = (np.cumsum(kept) - 1).astype(arms.dtype)
        frame = frame.with_columns(arm=numbers[arms]).filter(kept[arms])
        return frame, [label for label, stays in zip(labels, kept, strict=True) if stays]

    def _factors(self, frame: pl.DataFrame, labels: list[str], fine: bool = False) -> Iterator[Factor]:
        yield from self.others.factors(frame["place"].to_numpy())
        if "pull" in frame.columns:
            yield from confounding.cycles(frame["pull"].to_numpy(), self.clock)
            yield confounding.periods(frame["pull"].to_numpy(), len(labels), self.clock, fine)

    def _check_meaning(self, frame: pl.DataFrame, labels: list[str]) -> None:
        columns, account = self.options.columns, self.account
        if self.options.lower_is_better is None:
            misreadings.check_direction(columns.get("reward", columns.get("outcome", "")), account)
        head, numbers = misreadings.numbers_beside(frame, self.others)
        if "pulls" not in columns:
            misreadings.check_totals(head, numbers, self.others, account)
        if not self.options.ids and "pulls" not in columns and not self._is_doubted("totals"):
            repeats.check_repeats(frame, self.others, account)
        self.propensities = misreadings.propensity_columns(head, numbers)
        for name in [] if self.is_balanced else self.propensities:
            misreadings.check_propensities_unused(head, name, numbers[name], account)
        misreadings.check_arms(labels, frame, columns["arm"], account)
        if self.options.cap is None:
            misreadings.check_outliers(frame["reward"].to_numpy(), account)

    def _check_comparison(self, frame: pl.DataFrame, labels: list[str]) -> None:
        rewards, answered = frame["reward"].to_numpy(), frame["answered"].to_numpy()
        pulls = confounding.Pulls(labels, frame["arm"].to_numpy(), rewards - rewards.mean(), answered)
        aside = self.ignored.union(map(folded, self.propensities))
        factors = (factor for factor in self._factors(frame, labels) if folded(factor.name) not in aside)
        confounders = confounding.find_confounders(pulls, factors, self.options.columns["arm"], self.account)
        self.account.doubts += confounders
        if "pull" in frame.columns and not confounders:  # they can fake a change of order
            period = confounding.periods(frame["pull"].to_numpy(), len(labels), self.clock)
            confounding.check_order(pulls, period, self.options.columns["pull"], self.account)
