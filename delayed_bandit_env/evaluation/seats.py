"""How the run loop reaches an agent: inside the same machine code, or by calling back to Python."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.errors import UNKNOWN_LAYOUT
from delayed_bandit_env.compilation.primitives import ask_python, call_python, checked_arm, clone
from delayed_bandit_env.evaluation.match import Scores
from delayed_bandit_env.players import Player
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints, Problem


@compilable
class NoFigure:
    @hot
    def read(self, agent: Any, scores: Scores, run: int, point: int) -> None:
        pass


@compilable
class Figure:
    name: str

    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, agent: Any, scores: Scores, run: int, point: int) -> None:
        scores.traces[run, point] = getattr(agent, self.name)


def _state_words(rng: np.random.Generator) -> Keys:
    """SFC64's state where it lies in memory: four words, then a fifth for the spare half of a draw."""
    words = np.ctypeslib.as_array((ctypes.c_uint64 * 5).from_address(rng.bit_generator.ctypes.state_address))
    rng.integers(2, dtype=np.uint32)  # leaves a spare half, so that the fifth word can be told too
    state = rng.bit_generator.state
    if [*words[:4], *words[4:].view(np.uint32)] != [*state["state"]["state"], state["has_uint32"], state["uinteger"]]:
        raise RuntimeError(UNKNOWN_LAYOUT.format("NumPy", "a generator"))
    return words


@compilable
class CompiledSeat:
    """Starts each run from a new copy of the agent, and re-seeds one generator in place."""

    prototype: Any
    agent: Any
    figure: Any
    problem: Problem
    rng: np.random.Generator
    rng_state: Keys
    run_states: np.ndarray[tuple[int, int], np.dtype[np.uint64]]

    def __init__(self, agent: Any, problem: Problem, seeds: Keys, figure: str | None) -> None:
        self.prototype = self.agent = agent
        self.figure = Figure(figure) if figure else NoFigure()
        self.problem = problem
        self.rng = noise.agent_rng(0)
        self.rng_state = _state_words(self.rng)
        self.run_states = noise.agent_states(seeds)

    def begin(self, run: int) -> None:
        for word in range(4):
            self.rng_state[word] = self.run_states[run, word]
        self.rng_state[4] = 0
        self.agent = clone(self.prototype)
        self.agent.reset(clone(self.problem), self.rng)

    @hot
    def act(self, step: int) -> Any:
        return self.agent.act(step)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        self.agent.observe(step, arm, reward)

    @hot
    def trace(self, scores: Scores, run: int, point: int) -> None:
        self.figure.read(self.agent, scores, run, point)


_BEGIN, _ACT, _OBSERVE, _TRACE, _CHECK = range(5)


@compilable
class CallbackSeat:
    addresses: Ints

    def __init__(self, addresses: Ints) -> None:
        self.addresses = addresses

    def begin(self, run: int) -> None:
        call_python(self.addresses[_BEGIN], (run,))

    @hot
    def act(self, step: int) -> int:
        return ask_python(self.addresses[_ACT], (step,), self.addresses[_CHECK])

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        call_python(self.addresses[_OBSERVE], (step, arm, reward))

    @hot
    def trace(self, scores: Scores, run: int, point: int) -> None:
        if self.addresses[_TRACE]:
            call_python(self.addresses[_TRACE], (run, point))


class InterpretedAgent:
    """The Python end of a `CallbackSeat`. It must outlive the match, which knows it only by address."""

    def __init__(self, player: Player, problem: Problem, seeds: Keys, figure: Any, scores: Scores) -> None:
        self.player, self.problem, self.seeds = player, problem, seeds
        self.figure, self.scores = figure, scores
        self.seat = CallbackSeat(np.zeros(5, np.int64))
        self.callbacks: dict[int, Callable[..., Any]] = {}
        self._offer(_BEGIN, self._begin)
        self._offer(_CHECK, lambda choice: checked_arm(choice, problem.n_arms))
        if figure:
            self._offer(_TRACE, self._trace)

    def _offer(self, place: int, callback: Callable[..., Any]) -> None:
        self.callbacks[place] = callback
        self.seat.addresses[place] = id(callback)

    def _begin(self, run: int) -> None:
        self.agent = self.player.fresh()
        self.agent.reset(
            self.problem._replace(delay_cdf=self.problem.delay_cdf.copy()), noise.agent_rng(int(self.seeds[run]))
        )
        self._offer(_ACT, self.agent.act)
        self._offer(_OBSERVE, self.agent.observe)

    def _trace(self, run: int, point: int) -> None:
        self.scores.traces[run, point] = read_figure(self.agent, self.figure)


def read_figure(agent: Any, figure: str | Callable[[Any], Any]) -> Any:
    if callable(figure):
        return figure(agent)
    if not hasattr(agent, figure):
        raise InputError(f"cannot trace {figure!r}: {type(agent).__name__} has no such attribute")
    return getattr(agent, figure)
