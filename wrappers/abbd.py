"""ABBD, Algorithm 1 of the thesis (BOLD in Joulani, György and Szepesvári 2013)."""

from typing import Generic, TypeVar

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import IntBuffer, clone, doubled, int_buffer
from delayed_bandit_env.game.ledger import Ledger
from delayed_bandit_env.needs import require_room
from delayed_bandit_env.protocols import Ints, Policy, Problem

Base = TypeVar("Base", bound=Policy)


@compilable
class ABBD(Generic[Base]):
    """Copies of the base take turns: the earliest one that is not waiting for a reward plays.

    The machines take successive draws from one generator, so their randomness is independent.
    """

    base: Base
    machines: list[Base]
    waiting: Ledger
    ready: IntBuffer
    """A binary heap of machine numbers, the least first."""
    n_ready: int
    problem: Problem
    rng: np.random.Generator

    def __init__(self, base: Base) -> None:
        self.base = base
        self.machines = []
        self.waiting = Ledger()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng = problem, rng
        self.waiting.reset(0)
        self.ready, self.n_ready = int_buffer(64), 0
        self.machines.clear()
        self._add_machine()

    @property
    def machine_count(self) -> int:
        return len(self.machines)

    @property
    def queue_sizes(self) -> Ints:
        return np.zeros(self.problem.n_arms, np.int64)

    @hot
    def act(self, step: int) -> int:
        if self.n_ready == 0:
            self._add_machine()
        machine = self._pop_earliest()
        self.waiting.add(step, step, machine, 0.0)
        return self.machines[machine].act()

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        machine = self.waiting.item[self.waiting.take(step)]
        self.machines[machine].update(arm, reward)
        self._push_ready(machine)

    @cold
    def _add_machine(self) -> None:
        require_room(len(self.machines) + 1, self.problem)
        machine = clone(self.base)
        machine.reset(self.problem, self.rng)
        if len(self.machines) == len(self.ready):
            self.ready = doubled(self.ready)
        self._push_ready(len(self.machines))
        self.machines.append(machine)

    @hot
    def _push_ready(self, machine: int) -> None:
        heap, hole = self.ready, self.n_ready
        while hole > 0 and heap[hole - 1 >> 1] > machine:
            heap[hole] = heap[hole - 1 >> 1]
            hole = hole - 1 >> 1
        heap[hole] = machine
        self.n_ready += 1

    @hot
    def _pop_earliest(self) -> int:
        self.n_ready -= 1
        heap, size = self.ready, self.n_ready
        earliest, last = heap[0], heap[size]
        hole = 0
        while 2 * hole + 1 < size:
            child = 2 * hole + 1
            child += 1 if heap[child + 1] < heap[child] else 0
            if heap[child] >= last:
                break
            heap[hole] = heap[child]
            hole = child
        heap[hole] = last
        return earliest
