"""What the log itself says, before any agent plays it."""

import numpy as np
from scipy import special

from delayed_bandit_env.evaluation.statistics import Estimate
from delayed_bandit_env.logs import Log
from delayed_bandit_env.protocols import Floats, Ints

FOLDS = 5
PERIODS = 12


def _tally(groups: Ints, rewards: Floats, shape: tuple[int, int]) -> tuple[Floats, Floats]:
    """Counts and sums, for groups numbered row by row."""
    size = shape[0] * shape[1]
    counts = np.bincount(groups, minlength=size).reshape(shape).astype(np.float64)
    return counts, np.bincount(groups, rewards, size).reshape(shape).astype(np.float64)


def _explained(counts: Floats, sums: Floats) -> float:
    return float((sums**2 / np.maximum(counts, 1)).sum())


def _chance_of_split(rewards: Floats, finer: tuple[Floats, Floats], coarser: tuple[Floats, Floats]) -> float:
    """The p-value of an F-test that the finer groups explain no more than the coarser."""
    extra, left = (
        np.count_nonzero(finer[0]) - np.count_nonzero(coarser[0]),
        len(rewards) - np.count_nonzero(finer[0]),
    )
    gain, noise = _explained(*finer) - _explained(*coarser), float(rewards @ rewards) - _explained(*finer)
    if extra < 1 or left < 1 or gain <= 1e-12 * float(rewards @ rewards):
        return 1.0
    return float(special.fdtrc(extra, left, gain / extra / max(noise / left, 1e-300)))


def arms_differ(log: Log) -> bool:
    centred = log.rewards - log.rewards.mean()
    by_arm = _tally(log.arms, centred, (len(log.labels), 1))
    return _chance_of_split(centred, by_arm, (np.array([len(centred)]), np.zeros(1))) < 0.05


def best_arm_value(log: Log) -> Estimate:
    """Cross-fitted: each fold's best arm is chosen on the other folds. The highest mean itself is lucky."""
    n_arms, arms = len(log.labels), log.arms
    folds = np.random.default_rng(0).integers(FOLDS, size=len(arms))
    counts, sums = _tally(arms * FOLDS + folds, log.rewards, (n_arms, FOLDS))
    others = (sums.sum(axis=1, keepdims=True) - sums) / np.maximum(counts.sum(axis=1, keepdims=True) - counts, 1)
    chosen = np.where(counts > 0, others, -np.inf).argmax(axis=0), np.arange(FOLDS)
    held_out = counts[chosen].sum()
    spread = max(log.rewards[log.starts[arm] : log.starts[arm + 1]].std() for arm in set(chosen[0]))
    return Estimate(sums[chosen].sum() / held_out, 1.96 * spread / np.sqrt(held_out))


def confounded_by_time(log: Log) -> bool:
    """Whether the allocation moved while the rates moved too, or some arm ran almost alone.

    Either way the arms were logged under different conditions, and their means cannot be compared.
    """
    if log.pull_times is None or len(log.labels) < 2:
        return False
    edges = np.unique(np.quantile(log.pull_times, np.arange(1, PERIODS) / PERIODS))
    periods = np.searchsorted(edges, log.pull_times, side="right")
    centred = log.rewards - log.rewards.mean()
    counts, sums = _tally(log.arms * PERIODS + periods, centred, (len(log.labels), PERIODS))
    counts, sums = counts[:, counts.any(axis=0)], sums[:, counts.any(axis=0)]
    expected = np.outer(log.counts, counts.sum(axis=0)) / counts.sum()
    freedom = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    if freedom < 1 or special.chdtrc(freedom, ((counts - expected) ** 2 / expected).sum()) > 0.001:
        return False
    rest = counts.sum(axis=0) - counts
    overlap = np.minimum(counts / log.counts[:, None], rest / rest.sum(axis=1, keepdims=True)).sum(axis=1)
    rates_moved = _chance_of_split(centred, (counts, sums), (counts.sum(axis=1), sums.sum(axis=1))) < 0.05
    return rates_moved or bool(overlap.min() < 0.2)
