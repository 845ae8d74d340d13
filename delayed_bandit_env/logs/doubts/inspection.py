"""Runs the checks that a log's options leave open, in order."""

from collections.abc import Iterator

import polars as pl

from delayed_bandit_env.logs.account import Account, Doubt, some
from delayed_bandit_env.logs.doubts import confounding, misreadings, repeats, waits
from delayed_bandit_env.logs.options import Options
from delayed_bandit_env.logs.parsing.clock import Clock
from delayed_bandit_env.logs.parsing.others import ID_WORDS, Factor, OtherColumns, is_named
from delayed_bandit_env.logs.parsing.tables import folded


class Inspection:
    """`check_meaning` sees the pulls as they were logged, and `check_comparison` as they will be replayed."""

    def __init__(
        self, labels: list[str], others: OtherColumns, options: Options, clock: Clock, account: Account
    ) -> None:
        self.labels, self.others, self.options, self.clock, self.account = labels, others, options, clock, account
        self.propensities: list[str] = []
        """Columns that move with the arm by their nature, and have a check of their own."""

    @property
    def doubts(self) -> list[Doubt]:
        """Those that the user has not set aside."""
        ignored = set(map(folded, self.options.ignore))
        return [doubt for doubt in self.account.doubts if folded(doubt.name) not in ignored]

    def factors(self, frame: pl.DataFrame, fine: bool = False) -> Iterator[Factor]:
        yield from self.others.factors(frame["place"].to_numpy())
        if "pull" in frame.columns:
            yield from confounding.cycles(frame["pull"].to_numpy(), self.clock)
            yield confounding.periods(frame["pull"].to_numpy(), len(self.labels), self.clock, fine)

    def check_meaning(self, frame: pl.DataFrame, window: float | None) -> None:
        options, columns, account = self.options, self.options.columns, self.account
        head, numbers = misreadings.numbers_beside(frame, self.others)
        if "pulls" not in columns:
            misreadings.check_totals(head, numbers, self.others, account)
            if not options.ids and not self._is_doubted("totals"):
                repeats.check_repeats(frame, self.others, account)
        if options.lower_is_better is None:
            misreadings.check_direction(columns.get("reward", columns.get("outcome", "")), account)
        self.propensities = misreadings.propensity_columns(head, numbers)
        for name in [] if options.is_balanced else self.propensities:
            misreadings.check_propensities_unused(head, name, numbers[name], account)
        misreadings.check_arms(self.labels, frame, columns["arm"], account)
        if options.cap is None:
            misreadings.check_outliers(frame["reward"].to_numpy(), account)
        if "pull" in columns and not self._is_doubted("totals", "repeats"):
            waits.check_silence(frame, window or 0, self.labels, self.clock, columns["pull"], account)

    def check_comparison(self, frame: pl.DataFrame) -> None:
        if len(self.labels) < 2 or self._is_doubted("totals", "repeats"):  # the tests take each row for one pull
            return
        options, rewards = self.options, frame["reward"].to_numpy()
        pulls = confounding.Pulls(
            self.labels, frame["arm"].to_numpy(), rewards - rewards.mean(), frame["answered"].to_numpy()
        )
        marked = [condition.column for condition in options.marked_by]
        aside = set(map(folded, [*options.ignore, *options.adjust, *self.propensities, *marked]))
        factors = (factor for factor in self.factors(frame) if folded(factor.name) not in aside)
        confounders = confounding.find_confounders(pulls, factors, options.columns["arm"], self.account)
        self.account.doubts += confounders
        self._name_unchecked(aside)
        can_fake_an_order = confounders or self._is_doubted("silence")
        if "pull" in frame.columns and not can_fake_an_order:
            period = confounding.periods(frame["pull"].to_numpy(), len(self.labels), self.clock)
            confounding.check_order(pulls, period, options.columns["pull"], self.account)

    def _name_unchecked(self, aside: set[str]) -> None:
        names = [name for name in self.others.names if folded(name) not in aside and not is_named(name, ID_WORDS)]
        if wide := [name for name in names if not self.others.has_few_values(name)]:
            self.account.notes.append(f"Too many values to check, so taken to be alike for all arms: {some(wide, 10)}.")

    def _is_doubted(self, *names: str) -> bool:
        return any(doubt.name in names for doubt in self.doubts)
