"""Delays made of other delays."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.delays.base import Delay, as_weights, choose, draw_each, pick
from delayed_bandit_env.delays.forms import DelayLike, as_delay
from delayed_bandit_env.processes.arm_values import ArmValues, as_arm_values, draw_arm_values
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import Floats


class Lossy(Delay):
    """Feedback is lost with chance p: a number, a list with one for each arm, or between(low, high)."""

    def __init__(self, delay: DelayLike, p: ArmValues) -> None:
        self.delay = as_delay(delay)
        check = checks.number if isinstance(p, Real) else as_arm_values
        self.p = check("lossy's p", p, 0, 1)

    def draw(self, block: Block) -> Floats:
        chance = self.p if isinstance(self.p, float) else draw_arm_values(self.p, block.part(1)).T[..., None]
        return np.where(block.uniform_by_step() < chance, math.inf, self.delay.draw(block.part(0)))

    def check_arms(self, n_arms: int) -> None:
        if isinstance(self.p, np.ndarray) and len(self.p) != n_arms:
            raise InputError(f"lossy has {len(self.p)} chances for {n_arms} arms")
        super().check_arms(n_arms)


class Censored(Delay):
    """Feedback later than the window is lost."""

    def __init__(self, delay: DelayLike, window: int) -> None:
        self.delay = as_delay(delay)
        self.window = checks.whole("censored's window", window)

    def draw(self, block: Block) -> Floats:
        delays = self.delay.draw(block)
        return np.where(delays > float(self.window), math.inf, delays)


class Capped(Delay):
    """Feedback that would be later than `most` arrives then."""

    def __init__(self, delay: DelayLike, most: int) -> None:
        self.delay = as_delay(delay)
        self.most = checks.whole("capped's most", most)

    def draw(self, block: Block) -> Floats:
        return np.minimum(self.delay.draw(block), float(self.most))


class Mixture(Delay):
    """At each step, one of the delays, in proportion to the weights."""

    def __init__(self, *delays: DelayLike, weights: ArrayLike | None = None) -> None:
        if not delays:
            raise InputError("mixture needs at least one delay")
        self.delays = [as_delay(delay) for delay in delays]
        self.weights = as_weights(weights, len(delays))

    def draw(self, block: Block) -> Floats:
        return pick(choose(self.weights, block.uniform_by_step()), draw_each(self.delays, block))


class PerArm(Delay):
    """A delay for each arm, which follows its arm when arms are shuffled."""

    def __init__(self, *delays: DelayLike) -> None:
        listed = delays[0] if len(delays) == 1 and isinstance(delays[0], list | tuple) else delays
        self.delays = [as_delay(delay) for delay in listed]

    def draw(self, block: Block) -> Floats:
        drawn = draw_each(self.delays, block)
        own = [delays[:, arm % delays.shape[1]] for arm, delays in enumerate(drawn)]
        return np.stack(np.broadcast_arrays(*own), axis=1)

    def check_arms(self, n_arms: int) -> None:
        if len(self.delays) != n_arms:
            raise InputError(f"per_arm has {len(self.delays)} delays for {n_arms} arms")
        super().check_arms(n_arms)


class ByReward(Delay):
    """One delay for a success, which is a reward of 0.5 or more, and another for a failure."""

    def __init__(self, success: DelayLike, failure: DelayLike) -> None:
        self.success = as_delay(success)
        self.failure = as_delay(failure)

    def draw(self, block: Block) -> Floats:
        failure, success = draw_each([self.failure, self.success], block)
        return np.stack(np.broadcast_arrays(failure[0], success[-1]))
