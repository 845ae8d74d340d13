"""How the run loop reaches an agent that is not compiled: by calling back to Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import ask_python, call_python, checked_arm
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.players import Player
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Agent, Ints, Problem

Figure = str | Callable[[Any], Any]
"""The name of an agent's attribute, or a function of the agent."""

_BEGIN, _ACT, _OBSERVE, _TRACE, _CHECK = range(5)


@compilable
class CallbackSeat:
    n_arms: int
    addresses: Ints

    def __init__(self, n_arms: int) -> None:
        self.n_arms, self.addresses = n_arms, np.zeros(5, np.int64)

    def begin(self, run: int) -> None:
        call_python(self.addresses[_BEGIN], (run,))

    @hot
    def act(self, step: int) -> int:
        return checked_arm(ask_python(self.addresses[_ACT], (step,), self.addresses[_CHECK]), self.n_arms)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        call_python(self.addresses[_OBSERVE], (step, arm, reward))

    @hot
    def trace(self, scores: Scores, run: int, point: int) -> None:
        if self.addresses[_TRACE]:
            call_python(self.addresses[_TRACE], (run, point))


class InterpretedAgent:
    """The Python end of a `CallbackSeat`. It must outlive the match, which knows it only by address."""

    def __init__(self, player: Player, problem: Problem, seeds: Keys, figure: Figure | None, scores: Scores) -> None:
        self.player, self.problem, self.seeds = player, problem, seeds
        self.figure, self.scores = figure, scores
        self.seat = CallbackSeat(problem.n_arms)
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
        self.scores.traces[run, point] = np.ravel(read_figure(self.agent, self.figure))


def read_figure(agent: Agent, figure: Figure | None) -> Any:
    if callable(figure):
        return figure(agent)
    if figure is None or not hasattr(agent, figure):
        raise InputError(f"cannot trace {figure!r}: {type(agent).__name__} has no such attribute")
    return getattr(agent, figure)
