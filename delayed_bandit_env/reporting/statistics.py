"""Intervals and tests on per-run scores. Runs lie along the first axis."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike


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

    def first(self, count: int) -> "Estimate":
        return Estimate(self.mean[:count], self.margin[:count])

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers for JSON, which has no NaN."""
        return {name: np.where(np.isnan(part), np.array(None), part).tolist() for name, part in self._asdict().items()}

    def __format__(self, spec: str) -> str:
        return f"{self.mean:{spec}}" + ("" if np.isnan(self.margin) else f" ± {self.margin:{spec.strip()}}")


def estimate(scores: ArrayLike) -> Estimate:
    """Student's interval. One run gives no margin."""
    from scipy.special import stdtrit

    scores = np.asarray(scores, np.float64)
    runs, mean = len(scores), scores.mean(axis=0)
    if runs < 2:
        return Estimate(mean, mean * np.nan)
    return Estimate(mean, stdtrit(runs - 1, 0.975) * scores.std(axis=0, ddof=1) / np.sqrt(runs))


def rank_ranges(beats: Any) -> list[tuple[int, int]]:
    """Each entrant's best and worst rank, where `beats[i, j]` says that i is significantly better than j."""
    pairs = zip(beats.sum(axis=0).tolist(), beats.sum(axis=1).tolist(), strict=True)
    return [(1 + better, len(beats) - worse) for better, worse in pairs]


def show_rank(rank: tuple[int, int]) -> str:
    return str(rank[0]) if rank[0] == rank[1] else f"{rank[0]}-{rank[1]}"


def p_value(differences: ArrayLike) -> float:
    """Of a two-sided t-test that paired differences have mean 0. Unlike `ttest_rel`, it takes constant ones too."""
    from scipy.stats import t

    gaps = np.asarray(differences, np.float64)
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return float(2 * t.sf(abs(gaps.mean()) / error, len(gaps) - 1)) if error else float(not gaps.any())
