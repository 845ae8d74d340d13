"""Delays that depend on when the pull was made."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_HORIZON, InputError
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.delays.base import Delay, as_steps, draw_each, pick
from delayed_bandit_env.delays.forms import DelayLike, as_delay
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import Floats


@hot
def wait_for_batch(delays: Any, steps: Any, size: int) -> Any:
    """Stretch each delay to the last step of the batch that it ends in."""
    return (np.floor((steps + delays) / size) + 1) * size - 1 - steps


class Batch(Delay):
    """Everything arrives on the last step of its batch."""

    def __init__(self, size: int) -> None:
        self.size = checks.whole("a batch's size", size, 1, MAX_HORIZON)

    def draw(self, block: Block) -> Floats:
        return np.asarray(wait_for_batch(0.0, block.steps, self.size))


class Batched(Delay):
    """Arrivals wait for the end of the batch."""

    def __init__(self, delay: DelayLike, size: int) -> None:
        self.delay = as_delay(delay)
        self.size = checks.whole("a batch's size", size, 1, MAX_HORIZON)

    def draw(self, block: Block) -> Floats:
        return np.asarray(wait_for_batch(self.delay.draw(block), block.steps, self.size))


class Trace(Delay):
    """The listed delays in order, and again from the start when they run out."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = as_steps("trace's values", values)

    def draw(self, block: Block) -> Floats:
        return self.values[block.steps % len(self.values)]


class Markov(Delay):
    """Congestion: starts in the first state, and moves to another after `stay` steps on average."""

    def __init__(self, *states: DelayLike, stay: float) -> None:
        if len(states) < 2:
            raise InputError("markov needs two states or more, as in markov(5, 800, stay=500)")
        self.states = [as_delay(state) for state in states]
        self.stay = checks.number("markov's stay", stay, 1)

    def draw(self, block: Block) -> Floats:
        count = len(self.states)
        # One draw decides whether to move after this step and, by where it falls below 1, how far.
        draw = block.uniform_by_step() * self.stay
        moves = np.where(draw < 1, 1 + draw * (count - 1), 0).astype(np.int64)
        after = block.memory.get("state", 0) + np.cumsum(moves, axis=1)
        block.memory["state"] = after[:, -1:] % count
        return pick((after - moves) % count, draw_each(self.states, block))
