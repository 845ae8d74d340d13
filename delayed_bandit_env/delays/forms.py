"""The ways to give a delay."""

import math
from numbers import Real
from typing import Protocol

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.delays.base import Constant, Delay, Never
from delayed_bandit_env.processes.arm_values import ArmDraw
from delayed_bandit_env.processes.process import parse_process


class Distribution(Protocol):
    """One of `scipy.stats`."""

    def support(self) -> object: ...


DelayLike = float | str | Delay | type[Never] | Distribution


def as_delay(delay: DelayLike) -> Delay:
    """From a whole number, a text form, a `Delay` or a `scipy.stats` distribution."""
    if isinstance(delay, str):
        delay = parse_process(delay, "delay", Delay, ArmDraw)
    if delay is Never or (isinstance(delay, float) and delay == math.inf):
        return Never()
    if isinstance(delay, Delay):
        return delay
    if isinstance(delay, Real):
        return Constant(delay)  # type: ignore[arg-type]
    if hasattr(delay, "support") and (hasattr(delay, "ppf") or hasattr(delay, "icdf")):
        from delayed_bandit_env.delays.distributions import SciPyLaw

        return SciPyLaw(delay)
    raise InputError(
        f"a delay is a whole number, a text such as 'uniform(0, 150)', a Delay or a scipy.stats distribution"
        f" of one number, not {delay!r:.80}"
    )
