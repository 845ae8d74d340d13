"""Rewards counted by arm and by a factor, and the tests of significance on them."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy import stats

from delayed_bandit_env.logs.parsing.others import Codes
from delayed_bandit_env.protocols import Floats

LEAST_A_CELL = 5
"""Levels with fewer rows for each arm are pooled: the χ² law does not hold for them."""
SAMPLE_ROWS = 300_000


def sampled(frame: pl.DataFrame) -> pl.DataFrame:
    """A long log's rows at random, since a stride may keep in step with the arms."""
    if len(frame) <= SAMPLE_ROWS:
        return frame
    places = np.random.default_rng(0).geometric(SAMPLE_ROWS / len(frame), SAMPLE_ROWS).cumsum() - 1
    return frame[pl.Series(places[places < len(frame)])]


class Tally:
    """Arms by levels. Every arm must have a row."""

    def __init__(self, arms: Codes, codes: Codes, rewards: Floats) -> None:
        self._rewards, n_arms, n_levels = rewards, int(arms.max()) + 1, int(codes.max()) + 1
        self._cells = arms.astype(np.intp)
        self._cells *= n_levels
        self._cells += codes
        self._shape = (n_arms, n_levels)
        counts = self._total(None)
        self.share_in_one_arm = float(counts.max(axis=0).sum() / len(arms))
        """The rows that have their level's usual arm: 1 if each level goes with one arm."""
        self._common = counts.sum(axis=0) >= LEAST_A_CELL * n_arms
        self._any_rare = counts[:, ~self._common].any()
        self.levels = np.flatnonzero(self._common)
        """The code of each column. One more column may follow, for all the rare ones."""
        self.counts = self._pooled(counts)

    @cached_property
    def sums(self) -> Floats:
        return self._pooled(self._total(self._rewards))

    @cached_property
    def squares(self) -> Floats:
        return self._pooled(self._total(self._rewards**2))

    def chance_of_allocation(self) -> float:
        """The p-value of a χ² test that every level had the same mix of arms."""
        return float(stats.chi2_contingency(self.counts).pvalue)

    def chance_of_rewards(self) -> float:
        """The p-value of an F-test that, within each arm, every level had the same mean."""
        by_cell = (self.sums**2 / np.maximum(self.counts, 1)).sum()
        by_arm = (self.sums.sum(axis=1) ** 2 / self.counts.sum(axis=1)).sum()
        cells, total = np.count_nonzero(self.counts), self.squares.sum()
        extra, left = cells - len(self.counts), self.counts.sum() - cells
        if extra < 1 or left < 1 or by_cell - by_arm <= 1e-12 * total:
            return 1.0
        return float(stats.f.sf((by_cell - by_arm) / extra / max((total - by_cell) / left, 1e-12 * total), extra, left))

    def largest_shift(self) -> float:
        """How far an arm's mean would move if it had the whole log's mix of levels, in its standard errors."""
        sizes = self.counts.sum(axis=1, keepdims=True)
        means = self.sums.sum(axis=1, keepdims=True) / sizes
        shifts = (self.sums - means * self.counts) / np.maximum(self.counts, 1) @ self.counts.sum(axis=0) / sizes.sum()
        variances = (self.squares.sum(axis=1, keepdims=True) / sizes - means**2) / sizes
        return float((np.abs(shifts) / np.sqrt(np.maximum(variances.ravel(), 1e-300))).max())

    def least_overlap(self) -> float:
        """Of the arm whose levels are least like the other arms': 1 if just alike, 0 if it had them to itself."""
        rest = self.counts.sum(axis=0) - self.counts
        own, others = (counts / counts.sum(axis=1, keepdims=True) for counts in (self.counts, rest))
        return float(np.minimum(own, others).sum(axis=1).min())

    def _total(self, weights: Floats | None) -> Floats:
        totals = np.bincount(self._cells, weights, self._shape[0] * self._shape[1])
        return totals.reshape(self._shape).astype(np.float64)

    def _pooled(self, table: Floats) -> Floats:
        rare = [table[:, ~self._common].sum(axis=1, keepdims=True)] if self._any_rare else []
        return np.hstack([table[:, self._common], *rare])
