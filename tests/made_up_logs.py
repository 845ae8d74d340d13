"""Conversion logs with a known truth, each with one thing wrong that real exports have. Arm B is never worse."""

from datetime import datetime

import numpy as np
import polars as pl

DAYS, START = 30, datetime(2026, 3, 2)
COLUMNS = {"arm": "variant", "pull_time": "shown_at", "outcome_time": "bought_at", "window": 3}


def stamps(days):
    seconds = pl.Series(np.floor(days * 86_400), nan_to_null=True).cast(pl.Int64)
    return pl.select(pl.lit(START) + pl.duration(seconds=seconds)).to_series()


class Shop:
    """Each public method makes one kind of log."""

    def __init__(self, seed, rows=6000):
        self.rng, self.rows = np.random.default_rng(seed), rows
        self.day = np.sort(self.rng.uniform(0, DAYS, rows))
        self.coin = self._flips(0.5)

    def _flips(self, chance):
        return self.rng.random(self.rows) < chance

    def _log(self, is_b, rate, mean_wait=0.3):
        bought = self.day + self.rng.exponential(mean_wait, self.rows)
        bought[~self._flips(rate) | (bought > DAYS)] = np.nan
        columns = {"variant": np.where(is_b, "B", "A"), "shown_at": stamps(self.day), "bought_at": stamps(bought)}
        return pl.DataFrame(columns).with_row_index("id")

    def _uneven(self, group, rate):
        """B goes mostly to the group, which buys less."""
        chance = np.where(group, 0.8, 0.2)
        is_b = self._flips(chance)
        log = self._log(is_b, np.where(group, rate / 4, rate) * np.where(is_b, 1.6, 1))
        return log.with_columns(chance=np.where(is_b, chance, 1 - chance))

    def clean(self):
        """A 0.1, B 0.2."""
        return self._log(self.coin, np.where(self.coin, 0.2, 0.1))

    def irrelevant(self):
        """The same, with ten more columns."""
        sizes = [2, 2, 3, 3, 5, 8, 12, 30, 100, 2000]
        return self.clean().with_columns(
            **{f"column {place}": self.rng.integers(size, size=self.rows) for place, size in enumerate(sizes)}
        )

    def revenue(self):
        """A 10, B 21."""
        log = self._log(self.coin, np.where(self.coin, 0.3, 0.1))
        return log.with_columns(revenue=np.where(self.coin, 70, 100) * log["bought_at"].is_not_null().to_numpy())

    def segments(self):
        """A 0.25, B 0.4."""
        mobile = self._flips(0.5)
        return self._uneven(mobile, 0.4).with_columns(device=np.where(mobile, "mobile", "desktop"))

    def daily_cycle(self):
        """A 0.25, B 0.4."""
        return self._uneven(self.day % 1 > 0.5, 0.4)

    def weekly_cycle(self):
        """Over 27 days, A 0.278 and B 0.444."""
        return self._uneven(self.day % 7 >= 4, 0.4)

    def ramp(self):
        """Over 27 days, A 0.256 and B 0.409."""
        return self._uneven(self.day > 14, 0.4)

    def novelty(self):
        """From day 10 on, A 0.06 and B 0.15."""
        return self._log(self.coin, np.where(self.coin, 0.15, np.where(self.day < 10, 0.5, 0.06)))

    def joined(self):
        """`clean`, where A's buyers have four rows each."""
        log = self.clean()
        again = log.filter(pl.col("variant") == "A", pl.col("bought_at").is_not_null())
        later = [again.with_columns(pl.col("bought_at") + pl.duration(minutes=minutes)) for minutes in (1, 2, 3)]
        return pl.concat([log, *later]).sort("id")

    def joined_without_id(self):
        return self.joined().drop("id")

    def stray_date(self):
        """Within 14 days, A 0.2 and B 0.26, but B is slow. One date is a year late."""
        log = self._log(self.coin, np.where(self.coin, 0.3, 0.2), np.where(self.coin, 7, 0.2))
        return log.with_columns(log["bought_at"].scatter(3, datetime(2027, 3, 2)))

    def date_only(self):
        return self.clean().with_columns(pl.col("bought_at").dt.date())

    def totals(self):
        """A 0.1 and B 0.2, but A is shown nine times as often."""
        is_b = self._flips(0.1)
        days = self._log(is_b, np.where(is_b, 0.2, 0.1)).group_by("variant", day=pl.col("shown_at").dt.date())
        return days.agg(shown=pl.len(), sales=pl.col("bought_at").count()).sort("day", "variant")
