"""A stretch of steps for several runs at once: what a process is asked to draw."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

PAGE = 1024
PIECE = 16_000


@dataclass(frozen=True)
class Block:
    keys: Keys
    n_arms: int
    horizon: int
    start: int = 0
    stop: int = 0
    memory: dict[Any, Any] = field(default_factory=dict)
    """What a process carries from one block to the next."""

    @property
    def steps(self) -> Ints:
        return np.arange(self.start, self.stop)

    def following(self, length: int) -> "Block":
        stop = min(self.stop + length, self.horizon)
        return Block(self.keys, self.n_arms, self.horizon, self.stop, stop, self.memory)

    def part(self, index: int) -> "Block":
        """The same steps, with randomness and memory of their own, for one part of a process."""
        if index not in self.memory:
            self.memory[index] = noise.branch(self.keys, index), {}
        keys, memory = self.memory[index]
        return Block(keys, self.n_arms, self.horizon, self.start, self.stop, memory)

    def uniform_by_step(self) -> Floats:
        """Runs by steps."""
        return self.uniform_at(self.steps)

    def uniform_by_arm(self) -> Floats:
        """Runs by arms, the same in every block."""
        return self.uniform_at(np.arange(self.n_arms))

    def uniform_at(self, indices: Ints, transform: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """Runs by indices. It works in pieces that stay in the processor's cache, which is three times as fast."""
        drawn, counters = np.empty((len(self.keys), len(indices))), indices.astype(np.uint64)
        rows = max(1, PIECE // len(indices))
        for row, column in product(range(0, len(self.keys), rows), range(0, len(indices), PIECE)):
            chances = noise.uniform(self.keys[row : row + rows, None], counters[column : column + PIECE])
            drawn[row : row + rows, column : column + PIECE] = transform(chances)
        return drawn

    def sampled(self, process: object, sample: Callable[[Any, np.random.Generator, Ints], Floats]) -> Floats:
        """Runs by steps, from a user's process.

        Each run has its own copy of the process and its own generator, and is asked for whole pages in
        order. So the process may keep state, and the length of a block cannot change what it draws.
        """
        if "runs" not in self.memory:
            runs = [(copy.deepcopy(process), np.random.default_rng(int(key))) for key in self.keys]
            self.memory.update(runs=runs, drawn=0, spare=[])
        pages = self.memory["spare"]
        while (first := self.memory["drawn"]) < self.stop:
            steps = np.arange(first, min(first + PAGE, self.horizon))
            pages.append(np.stack([sample(own, rng, steps) for own, rng in self.memory["runs"]]))
            self.memory["drawn"] += len(steps)
        drawn = np.concatenate(pages, axis=1)
        self.memory["spare"] = [drawn[:, self.stop - self.start :].copy()]
        return np.asarray(drawn[:, : self.stop - self.start])
