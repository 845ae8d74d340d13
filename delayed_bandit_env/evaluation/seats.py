"""How the run loop reaches a compiled agent: through function pointers, or inside the same machine code."""

import ctypes
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.errors import UNKNOWN_LAYOUT
from delayed_bandit_env.compilation.primitives import call_compiled, checked_arm, clone
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Agent, Problem

if TYPE_CHECKING:
    from delayed_bandit_env.compilation.kinds import Struct


class Reading(Protocol):
    def read(self, agent: Agent, scores: Scores, run: int, point: int) -> None: ...


@compilable
class NoReading:
    @hot
    def read(self, agent: Agent, scores: Scores, run: int, point: int) -> None:
        pass


@compilable
class AttributeReading:
    name: str

    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, agent: Agent, scores: Scores, run: int, point: int) -> None:
        scores.traces[run, point] = np.asarray(getattr(agent, self.name)).ravel()


def _state_words(rng: np.random.Generator) -> Keys:
    """SFC64's state where it lies in memory: four words, then a fifth for the spare half of a draw."""
    words = np.ctypeslib.as_array((ctypes.c_uint64 * 5).from_address(rng.bit_generator.ctypes.state_address))
    rng.integers(2, dtype=np.uint32)  # leaves a spare half, so that the fifth word can be told too
    state = rng.bit_generator.state
    if [*words[:4], *words[4:].view(np.uint32)] != [*state["state"]["state"], state["has_uint32"], state["uinteger"]]:
        raise RuntimeError(UNKNOWN_LAYOUT.format("NumPy", "a generator"))
    return words


@compilable
class Generators:
    """One generator, which is re-seeded in place for each run."""

    rng: np.random.Generator
    state: Keys
    run_states: np.ndarray[tuple[int, int], np.dtype[np.uint64]]

    def __init__(self, seeds: Keys) -> None:
        self.rng = noise.agent_rng(0)
        self.state, self.run_states = _state_words(self.rng), noise.agent_states(seeds)

    @hot
    def seed(self, run: int) -> None:
        for word in range(4):
            self.state[word] = self.run_states[run, word]
        self.state[4] = 0


@compilable
class FusedSeat:
    """The loop is compiled anew around the agent. That takes a second or two, and saves a little at each step."""

    prototype: Agent
    agent: Agent
    reading: Reading
    problem: Problem
    generators: Generators

    def __init__(self, twin: Any, problem: Problem, seeds: Keys, figure: str | None) -> None:
        self.prototype = self.agent = twin
        self.reading = AttributeReading(figure) if figure else NoReading()
        self.problem, self.generators = problem, Generators(seeds)

    def begin(self, run: int) -> None:
        self.generators.seed(run)
        self.agent = clone(self.prototype)
        self.agent.reset(clone(self.problem), self.generators.rng)

    @hot
    def act(self, step: int) -> int:
        return checked_arm(self.agent.act(step), self.problem.n_arms)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        self.agent.observe(step, arm, reward)

    @hot
    def trace(self, scores: Scores, run: int, point: int) -> None:
        self.reading.read(self.agent, scores, run, point)


Addresses = tuple[int, int, int, int]
_CLONE, _RESET, _ACT, _OBSERVE = range(4)


def addresses_of(kind: "Struct", for_python: bool) -> Addresses | None:
    """For a `LinkedSeat`. None if a method returns something unusual, which only a `FusedSeat` can take."""
    from delayed_bandit_env.compilation.linking import address_of, address_of_clone

    found = (
        address_of_clone(kind),
        address_of(kind, "reset", (Problem(1, 1), noise.agent_rng(0)), None, for_python),
        address_of(kind, "act", (0,), 0, for_python),
        address_of(kind, "observe", (0, 0, 0.0), None, for_python),
    )
    return found if all(found) else None


@compilable
class LinkedSeat:
    """One compiled loop serves every agent."""

    prototype: object
    agent: object
    addresses: Addresses
    problem: Problem
    generators: Generators

    def __init__(self, handle: object, problem: Problem, seeds: Keys, addresses: Addresses) -> None:
        self.prototype = self.agent = handle
        self.problem, self.generators, self.addresses = problem, Generators(seeds), addresses

    def begin(self, run: int) -> None:
        self.generators.seed(run)
        self.agent = call_compiled(self.addresses[_CLONE], self.prototype, (self.prototype,))
        call_compiled(self.addresses[_RESET], None, (self.agent, clone(self.problem), self.generators.rng))

    @hot
    def act(self, step: int) -> int:
        return checked_arm(call_compiled(self.addresses[_ACT], 0, (self.agent, step)), self.problem.n_arms)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        call_compiled(self.addresses[_OBSERVE], None, (self.agent, step, arm, reward))

    @hot
    def trace(self, scores: Scores, run: int, point: int) -> None:
        pass
