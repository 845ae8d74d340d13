"""The thesis's regret bounds for Bernoulli arms. `longest` is E[τ*], the expected longest delay so far."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from delayed_bandit_env.protocols import Floats


def _gaps(means: ArrayLike) -> Floats:
    gaps = np.max(means) - np.asarray(means, np.float64)
    return np.asarray(gaps[gaps > 0])


def ucb1(means: ArrayLike, steps: Any) -> Any:
    """Theorem 2.1."""
    return 8 * np.log(steps) * (1 / _gaps(means)).sum() + (1 + math.pi**2 / 3) * _gaps(means).sum()


def klucb_leading_term(means: ArrayLike, steps: Any) -> Any:
    """Of Theorems 2.2 and 4.4. Their other terms have unspecified constants, so this is no bound."""
    best = float(np.max(means))
    worse = best - _gaps(means)
    divergence = rel_entr(worse, best) + rel_entr(1 - worse, 1 - best)
    return np.log(steps) * (_gaps(means) / divergence).sum()


def abbd_inf(n_arms: int, steps: Any, longest: Any) -> Any:
    """Theorem 3.1 with INF as the base, inequality (3.4)."""
    return 12.2 * np.sqrt((longest + 1) * steps * n_arms)


def sbbd(base_regret: Any, means: ArrayLike, longest: Any) -> Any:
    """Theorem 4.2."""
    return base_regret + _gaps(means).sum() * longest


def delayed_ucb1(means: ArrayLike, steps: Any, longest: Any) -> Any:
    """Theorem 4.3."""
    return 8 * np.log(steps) * (1 / _gaps(means)).sum() + _gaps(means).sum() * (longest + 3.5)
