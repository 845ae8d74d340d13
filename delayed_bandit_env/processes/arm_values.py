"""One number for each arm, given outright or drawn anew for each episode."""

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.process import Process, parse_process
from delayed_bandit_env.protocols import Floats


class ArmDraw(Process, named=False):
    low: float
    high: float

    def quantile(self, chance: Floats) -> Floats:
        """The value below which each share of the draws lies."""
        raise NotImplementedError


class Between(ArmDraw):
    """Uniform between two numbers."""

    def __init__(self, low: float, high: float) -> None:
        self.low = checks.number("between's low", low)
        self.high = checks.number("between's high", high, self.low)

    def quantile(self, chance: Floats) -> Floats:
        return self.low + (self.high - self.low) * chance


class Around(ArmDraw):
    """Log-normal about a median, and at most 1."""

    low, high = 0.0, 1.0

    def __init__(self, median: float, sigma: float) -> None:
        self.median = checks.number("around's median", median, 0, 1)
        self.sigma = checks.number("around's sigma", sigma, 0, 10)

    def quantile(self, chance: Floats) -> Floats:
        from scipy.special import ndtri

        # Rounded, because the last bit of exp differs between processors.
        return np.minimum(self.median * np.exp(self.sigma * ndtri(chance)), 1.0).round(9)


class BetaLaw(ArmDraw):
    """Beta(a, b), whose mean is a / (a + b)."""

    low, high = 0.0, 1.0

    def __init__(self, a: float, b: float) -> None:
        self.a, self.b = checks.number("beta_law's a", a, 1e-3, 1e6), checks.number("beta_law's b", b, 1e-3, 1e6)

    def quantile(self, chance: Floats) -> Floats:
        from scipy.special import betaincinv

        return np.asarray(betaincinv(self.a, self.b, chance)).round(9)


ArmValues = str | ArmDraw | ArrayLike


def as_arm_values(name: str, values: ArmValues, low: float, high: float) -> Floats | ArmDraw:
    if isinstance(values, str):
        values = parse_process(values, f"form of {name}", ArmDraw)
    if not isinstance(values, ArmDraw):
        return checks.numbers(name, values, low, high)
    if values.low < low or values.high > high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {values}")
    return values


def draw_arm_values(values: Floats | ArmDraw, block: Block) -> Floats:
    """Runs (or one row for all) by arms."""
    return values.quantile(block.uniform_by_arm()) if isinstance(values, ArmDraw) else values[None]
