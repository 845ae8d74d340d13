"""Intervals and tests on per-run scores. Runs lie along the first axis."""

from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.protocols import Floats


class Estimate(NamedTuple):
    """A mean and half the width of its 95% interval, as numbers or as arrays."""

    mean: Any
    margin: Any

    @property
    def low(self) -> Any:
        return self.mean - self.margin

    @property
    def high(self) -> Any:
        return self.mean + self.margin

    @property
    def excludes_zero(self) -> bool:
        """For paired differences, the outcome of a two-sided t-test at 5%."""
        return bool(abs(self.mean) > self.margin)

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}} ± {self.margin:{spec}}"


def estimate(scores: Floats) -> Estimate:
    """Student's interval. One run gives no margin."""
    from scipy.special import stdtrit

    runs, mean = len(scores), scores.mean(axis=0)
    if runs < 2:
        return Estimate(mean, mean * np.nan)
    return Estimate(mean, stdtrit(runs - 1, 0.975) * scores.std(axis=0, ddof=1) / np.sqrt(runs))
