"""What the log itself says of its arms, before any agent plays it."""

import numpy as np
from scipy import stats

from delayed_bandit_env.logs import Log
from delayed_bandit_env.reporting.statistics import Estimate

FOLDS = 5


def arms_differ(log: Log) -> bool:
    """By an F-test at 5%."""
    if not 1 < len(log.labels) < len(log.rows) or np.ptp(log.means) == 0:
        return False
    by_arm = np.split(log.rewards, log.starts[1:-1])
    return not any(map(np.ptp, by_arm)) or bool(stats.f_oneway(*by_arm).pvalue < 0.05)


def arm_means(log: Log) -> Estimate:
    """Student's intervals. An arm whose rewards are all equal gets none: its spread is unknown."""
    squares = np.add.reduceat((log.rewards - np.repeat(log.means, log.counts)) ** 2, log.starts[:-1])
    freedom = np.maximum(log.counts - 1, 1)
    margins = stats.t.ppf(0.975, freedom) * np.sqrt(squares / freedom / log.counts)
    return Estimate(log.means, np.where(margins > 1e-12 * np.abs(log.means), margins, np.nan))


def best_arm_value(log: Log) -> Estimate:
    """Cross-fitted: each fold's best arm is chosen on the other folds. The best mean itself is lucky."""
    n_arms = len(log.labels)
    cells, rng = log.arms * FOLDS + np.arange(len(log.rows)) % FOLDS, np.random.default_rng(0)
    for own in np.split(cells, log.starts[1:-1]):
        rng.shuffle(own)
    counts, sums = (np.bincount(cells, each, n_arms * FOLDS).reshape(n_arms, FOLDS) for each in (None, log.rewards))
    others = (sums.sum(axis=1, keepdims=True) - sums) / np.maximum(counts.sum(axis=1, keepdims=True) - counts, 1)
    chosen = np.where(counts > 0, log.sign * others, -np.inf).argmax(axis=0), np.arange(FOLDS)
    held_out = counts[chosen].sum()
    spread = max(log.rewards[log.starts[arm] : log.starts[arm + 1]].std() for arm in set(chosen[0]))
    return Estimate(sums[chosen].sum() / held_out, 1.96 * spread / np.sqrt(held_out))
