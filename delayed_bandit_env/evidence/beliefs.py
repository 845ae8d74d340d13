"""The arms' means under a prior that is fitted to all of them: an arm with few rewards is probably like the others."""

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.evidence.scatter import Scatter
from delayed_bandit_env.protocols import Floats

_SPREAD = 1.5
"""The variance of the arms' log-odds, before any evidence."""
_LEAST_SPREAD = 0.06
"""The share of that which is always kept, because one arm may stand out from many alike."""


@compilable
class Beliefs:
    """Fill in `counts` and `sums`, and `review` does the rest."""

    counts: Floats
    sums: Floats
    means: Floats
    prior_mean: float
    prior_weight: float
    """How many rewards the prior is worth."""
    leader: int
    best: float
    second: float

    @cold
    def reset(self, n_arms: int) -> None:
        self.counts, self.sums, self.means = np.zeros(n_arms), np.zeros(n_arms), np.zeros(n_arms)

    @hot
    def review(self, scatter: Scatter) -> None:
        self.prior_weight = 2.0
        self._fit_prior(scatter)
        self._fit_prior(scatter)
        self.leader, self.best, self.second = 0, -np.inf, -np.inf
        for arm in range(len(self.means)):
            mean = (self.sums[arm] + self.prior_weight * self.prior_mean) / (self.counts[arm] + self.prior_weight)
            self.means[arm], self.second = mean, max(self.second, min(mean, self.best))
            if mean > self.best:
                self.leader, self.best = arm, mean

    @hot
    def rival(self, arm: int) -> float:
        """The highest mean of the other arms."""
        return self.second if arm == self.leader and len(self.means) > 1 else self.best

    @hot
    def _fit_prior(self, scatter: Scatter) -> None:
        """By moments. An arm counts by how well it is known."""
        total, weights = (0.15, 0.3) if scatter.bounded else (0.0, 1e-9)  # a faint pull keeps the mean off 0 and 1
        for arm in range(len(self.means)):
            share = self.prior_weight / (self.counts[arm] + self.prior_weight)
            total, weights = total + share * self.sums[arm], weights + share * self.counts[arm]
        mean = self.prior_mean = total / weights
        noise = scatter.variance(mean)
        guess = _SPREAD * (mean * (1 - mean) * mean * (1 - mean) if scatter.bounded else noise / 4)
        excess, weights = guess / 2, 0.5
        for arm in range(len(self.means)):
            count = self.counts[arm]
            if count > 0:
                trust, gap = count / (count + self.prior_weight), self.sums[arm] / count - mean
                excess += trust * trust * (gap * gap - noise / (count + 1))
                weights += trust * trust
        weight = noise / max(excess / weights, _LEAST_SPREAD * guess, 1e-200)
        self.prior_weight = max(weight - scatter.factor, scatter.factor) if scatter.bounded else max(weight, 0.01)
