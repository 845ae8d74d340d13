"""The delay process, and what its subclasses share."""

import math

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.process import Process
from delayed_bandit_env.protocols import Floats, Ints


class Delay(Process, named=False):
    """Says how late each reward arrives. To add your own, subclass this and write `sample`."""

    def sample(self, rng: np.random.Generator, steps: Ints) -> ArrayLike:
        """A delay for each of `steps`, or a row of one for each arm. `inf` never arrives."""
        raise InputError(f"{type(self).__name__} needs the method sample(rng, steps)")

    def draw(self, block: Block) -> Floats:
        """Whole numbers or `inf`, in a shape that broadcasts to (failure or success, arm, run, step)."""

        def checked(own: Delay, rng: np.random.Generator, steps: Ints) -> Floats:
            delays = np.asarray(own.sample(rng, steps), np.float64)
            if delays.shape not in ((len(steps),), (len(steps), block.n_arms)):
                raise InputError(f"{self}.sample gave shape {delays.shape} for {len(steps)} steps")
            return as_steps(f"the delays of {self}", delays.ravel()).reshape(len(steps), -1)

        return np.moveaxis(block.sampled(self, checked), 2, 0)

    def check_arms(self, n_arms: int) -> None:
        """Refuse a game whose number of arms does not fit."""
        for part in self.parts():
            if isinstance(part, Delay):
                part.check_arms(n_arms)


class Law(Delay, named=False):
    """Independent delays, one for each step, drawn by inverting the distribution function."""

    def quantile(self, chance: Floats) -> Floats:
        """The delay below which each share of the draws lies."""
        raise NotImplementedError

    def draw(self, block: Block) -> Floats:
        with np.errstate(over="ignore", divide="ignore"):  # a delay too long for a float never arrives
            return block.uniform_at(block.steps, lambda chance: np.rint(self.quantile(chance)))


class Constant(Delay):
    """Every reward takes the same number of steps."""

    def __init__(self, steps: int) -> None:
        self.steps = checks.whole("a delay", steps)

    def draw(self, block: Block) -> Floats:
        return np.array(float(self.steps))


class Never(Delay):
    """No reward ever arrives."""

    def draw(self, block: Block) -> Floats:
        return np.array(math.inf)


def as_steps(name: str, values: object) -> Floats:
    return np.rint(checks.numbers(name, values, 0, math.inf))


def as_weights(weights: object, count: int) -> Floats:
    given = np.ones(count) if weights is None else checks.numbers("weights", weights, 0)
    if len(given) != count or not given.any():
        raise InputError(f"weights must be {count} numbers, one for each choice, and not all 0")
    return given


def choose(weights: Floats, chance: Floats) -> Ints:
    """An index for each uniform draw, in proportion to the weights."""
    edges = np.cumsum(weights)
    return np.searchsorted(edges[:-1] / edges[-1], chance, side="right")


def draw_each(delays: list[Delay], block: Block) -> list[Floats]:
    """Independent draws, each with all four axes."""
    return [np.array(delay.draw(block.part(i)), ndmin=4, copy=None) for i, delay in enumerate(delays)]


def pick(which: Ints, choices: list[Floats]) -> Floats:
    return np.select([which == index for index in range(len(choices))], choices)
