"""The Bernoulli GLR test for a change in an arm's mean (Besson, Kaufmann, Maillard and Seznec 2022)."""

import math

import numpy as np

from delayed_bandit_env.agents.klucb import kl
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.protocols import Floats, Ints, Problem

_TEST_EVERY = 10
_SPLIT_EVERY = 5
_KEPT = 32
"""Splits of each spacing."""


@compilable
class ChangeTest:
    """Sees a change if a split s of an arm's n rewards has `s kl(early, mean) + (n - s) kl(late, mean) >= level`.

    The level is `scale ln(n^1.5 sqrt(T))`. It tests at every 10th reward. The paper tries every 5th split, which costs
    O(n). Here old splits thin out: the latest 32 multiples of 5 are tried, the latest 32 of 10, of 20, and so on.
    """

    scale: float
    log_horizon: float
    spacings: int
    counts: Ints
    sums: Floats
    early_sums: Floats
    """A ring for each spacing and arm, with the sum of the rewards before each split."""

    def reset(self, problem: Problem, scale: float) -> None:
        self.scale = scale
        self.log_horizon, self.spacings = math.log(problem.horizon), 1
        while _KEPT * _SPLIT_EVERY << self.spacings - 1 < problem.horizon:
            self.spacings += 1
        self.counts, self.sums = np.zeros(problem.n_arms, np.int64), np.zeros(problem.n_arms)
        self.early_sums = np.zeros(self.spacings * problem.n_arms * _KEPT)

    @hot
    def forget(self) -> None:
        for arm in range(len(self.counts)):
            self.counts[arm], self.sums[arm] = 0, 0.0

    @hot
    def sees_change(self, arm: int, reward: float) -> bool:
        """Take in one more reward."""
        self.counts[arm] += 1
        self.sums[arm] += reward
        count = int(self.counts[arm])
        if count % _SPLIT_EVERY:
            return False
        changed = count % _TEST_EVERY == 0 and self._test(arm, count)
        for spacing in range(self.spacings):
            multiple = count // _SPLIT_EVERY >> spacing
            self.early_sums[self._place(spacing, arm, multiple)] = self.sums[arm]
            if multiple & 1:
                break
        return changed

    @hot
    def _place(self, spacing: int, arm: int, multiple: int) -> int:
        return (spacing * len(self.counts) + arm) * _KEPT + multiple % _KEPT

    @hot
    def _test(self, arm: int, count: int) -> bool:
        total = self.sums[arm]
        mean, level = total / count, self.scale * (1.5 * math.log(count) + 0.5 * self.log_horizon)
        if not 0 < mean < 1:
            return False
        tried = count  # splits from here on have been
        for spacing in range(self.spacings):
            latest = (count - 1) // _SPLIT_EVERY >> spacing
            for multiple in range((tried - 1) // _SPLIT_EVERY >> spacing, max(latest - _KEPT, 0), -1):
                tried = multiple * _SPLIT_EVERY << spacing
                early, rest = self.early_sums[self._place(spacing, arm, multiple)], count - tried
                # kl is at most chi-squared, which rules out most splits without a logarithm.
                lead = early - tried * mean
                if lead * lead * count < level * mean * (1 - mean) * tried * rest:
                    continue
                if tried * kl(early / tried, mean) + rest * kl((total - early) / rest, mean) >= level:
                    return True
        return False
