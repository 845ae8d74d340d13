"""Delays drawn independently at each step. SciPy is imported on use, to keep `gym.make` quick."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_HORIZON
from delayed_bandit_env.delays.base import Law, as_steps, as_weights, choose
from delayed_bandit_env.protocols import Floats


class Uniform(Law):
    """Any whole number from low to high, both included."""

    def __init__(self, low: int, high: int) -> None:
        self.low = checks.whole("uniform's low", low)
        self.high = checks.whole("uniform's high", high, self.low)

    def quantile(self, chance: Floats) -> Floats:
        return np.floor(chance * float(self.high - self.low + 1)) + float(self.low)


class Exponential(Law):
    """Exponential with this mean."""

    def __init__(self, mean: float) -> None:
        self.mean = checks.number("exponential's mean", mean, 0)

    def quantile(self, chance: Floats) -> Floats:
        return -self.mean * np.log(1 - chance)


class Normal(Law):
    """Normal, truncated at 0. The mean and deviation are those before truncation."""

    def __init__(self, mean: float, sd: float) -> None:
        self.mean = checks.number("normal's mean", mean, 0)
        self.sd = checks.positive("normal's sd", sd)

    def quantile(self, chance: Floats) -> Floats:
        from scipy.special import ndtr, ndtri

        return np.maximum(self.mean - self.sd * ndtri((1 - chance) * ndtr(self.mean / self.sd)), 0.0)


class InverseGamma(Law):
    """Inverse gamma with this mean and deviation: a heavy tail about a fixed mean."""

    def __init__(self, mean: float, sd: float) -> None:
        self.mean = checks.number("inverse_gamma's mean", mean, 1e-6, MAX_HORIZON)
        self.sd = checks.number("inverse_gamma's sd", sd, 1e-6)

    def quantile(self, chance: Floats) -> Floats:
        from scipy.special import gammainccinv

        shape = 2 + (self.mean / self.sd) ** 2
        return np.asarray(self.mean * (shape - 1) / gammainccinv(shape, chance))


class Geometric(Law):
    """Geometric from 0, with this mean."""

    def __init__(self, mean: float) -> None:
        self.mean = checks.number("geometric's mean", mean, 0)

    def quantile(self, chance: Floats) -> Floats:
        rate = math.log1p(1 / self.mean) if self.mean else math.inf
        return np.floor(-np.log(1 - chance) / rate)


class Poisson(Law):
    """Poisson with this mean."""

    def __init__(self, mean: float) -> None:
        self.mean = checks.number("poisson's mean", mean, 0, MAX_HORIZON)

    def quantile(self, chance: Floats) -> Floats:
        values, cdf = self._table
        return values[np.searchsorted(cdf, chance)]

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        from scipy.special import pdtr

        reach = 10 * math.sqrt(self.mean) + 20  # the tails beyond are thinner than a uniform draw's grid
        values = np.arange(max(0, math.floor(self.mean - reach)), self.mean + reach, dtype=np.float64)
        return values, np.asarray(pdtr(values[:-1], self.mean))


class Lognormal(Law):
    """Log-normal with this median."""

    def __init__(self, median: float, sigma: float) -> None:
        self.median = checks.positive("lognormal's median", median)
        self.sigma = checks.number("lognormal's sigma", sigma, 0)

    def quantile(self, chance: Floats) -> Floats:
        from scipy.special import ndtri

        return self.median * np.exp(self.sigma * ndtri(chance))


class Pareto(Law):
    """Pareto from 0: the chance of more than d is (1 + d / scale) ** -tail."""

    def __init__(self, tail: float, scale: float) -> None:
        self.tail = checks.positive("pareto's tail", tail)
        self.scale = checks.positive("pareto's scale", scale)

    def quantile(self, chance: Floats) -> Floats:
        return np.asarray(self.scale * (np.exp(-np.log(1 - chance) / self.tail) - 1))


class Empirical(Law):
    """One of the values, in proportion to the weights."""

    def __init__(self, values: ArrayLike, weights: ArrayLike | None = None) -> None:
        self.values = as_steps("empirical's values", values)
        self.weights = None if weights is None else as_weights(weights, len(self.values))

    def quantile(self, chance: Floats) -> Floats:
        if self.weights is None:
            return self.values[(chance * len(self.values)).astype(np.int64)]
        return self.values[choose(self.weights, chance)]
