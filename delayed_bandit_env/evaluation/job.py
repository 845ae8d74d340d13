"""A job plays some agents on a batch of runs. It pickles, so any executor can take it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from delayed_bandit_env.compilation import can_compile
from delayed_bandit_env.compilation.checked.watch import naming_lines
from delayed_bandit_env.evaluation.match import Match, Scores
from delayed_bandit_env.evaluation.seats import CompiledSeat, InterpretedAgent, read_figure
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.players import Player
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.players.rehearsal import rehearse
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

Outcome = tuple[list[Scores], Floats]
"""Each player's scores, and uniform play's regrets."""

# These bound a tape's memory, and the time for which compiled code is deaf to Ctrl-C.
BLOCK_STEPS = 2**20
BLOCK_CELLS = 2**21


@dataclass
class Job:
    players: list[Player]
    bandit: Bandit
    runs: int
    checkpoints: Ints
    trace: str | Callable[[Any], Any] | None = None
    compile: bool = True
    _kinds: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        from delayed_bandit_env.compilation.native import JIT_IS_OFF

        may_compile = self.compile and not callable(self.trace) and not JIT_IS_OFF
        self.problems = [self.bandit.problem(player) for player in self.players]
        self.compiled = [may_compile and can_compile(player.prototype) for player in self.players]
        self.examples = [
            rehearse(player.prototype, problem, self.runs) if compiled else []
            for player, problem, compiled in zip(self.players, self.problems, self.compiled, strict=True)
        ]
        self.trace_shapes = [self._trace_shape(index) for index in range(len(self.players))]

    @property
    def block_steps(self) -> int:
        return max(1, min(BLOCK_STEPS, BLOCK_CELLS // self.bandit.n_arms))

    @property
    def batch_runs(self) -> int:
        """The most runs that one call should be given."""
        return max(1, self.block_steps // max(self.bandit.horizon, 32))

    def blank_scores(self, runs: int) -> list[Scores]:
        return [Scores(runs, self.checkpoints, int(np.prod(shape))) for shape in self.trace_shapes]

    def prepare(self, seeds: Keys) -> None:
        """Compile now: on the thread that Ctrl-C reaches, and before any batch is timed."""
        tape = _twin(self.bandit.reel(noise.episode_keys(seeds[:1])).advance(1))
        for index, scores in enumerate(self.blank_scores(1)):
            self._match(index, seeds[:1], scores, []).method("play", tape, nogil=self.compiled[index])

    def __call__(self, seeds: Keys, tick: Callable[[int], None] = lambda steps: None) -> Outcome:
        """`tick` hears of the steps done, and may raise."""
        with no_exit(), naming_lines():
            return self._play(seeds, tick)

    def _play(self, seeds: Keys, tick: Callable[[int], None]) -> Outcome:
        scores = self.blank_scores(len(seeds))
        callees: list[InterpretedAgent] = []
        matches = [self._match(index, seeds, own, callees) for index, own in enumerate(scores)]
        everyone = list(range(len(matches)))
        for readers in [everyone] if self.bandit.shares_tapes else [[index] for index in everyone]:
            reel = self.bandit.reel(noise.episode_keys(seeds))
            stop = 0
            while stop < self.bandit.horizon and scores[readers[0]].steps.max() == stop:
                block = reel.advance(self.block_steps)
                tape = _twin(block)
                for index in readers:
                    matches[index].method("play", tape, nogil=self.compiled[index])(tape.handle)
                    tick(len(seeds) * (block.stop - block.start))
                stop = block.stop
            tick(len(readers) * len(seeds) * (self.bandit.horizon - stop))
        return scores, reel.uniform_regret

    def _match(self, index: int, seeds: Keys, scores: Scores, callees: list[InterpretedAgent]) -> Any:
        from delayed_bandit_env.compilation.native import Native
        from delayed_bandit_env.compilation.structs import struct_of

        player, problem = self.players[index], self.problems[index]
        if self.compiled[index]:
            if index not in self._kinds:
                self._kinds[index] = struct_of(player.prototype, self.examples[index])
            figure = str(self.trace) if self.trace else None
            seat: Any = CompiledSeat(Native(player.prototype, self._kinds[index]), problem, seeds, figure)
            shape: object = self._kinds[index], figure
        else:
            callees.append(InterpretedAgent(player, problem, seeds, self.trace, scores))
            seat, shape = callees[-1].seat, None
        return _twin(Match(seat, Game(problem.n_arms, problem.horizon, self.bandit.lag), scores), shape)

    def _trace_shape(self, index: int) -> tuple[int, ...]:
        if self.trace is None:
            return (0,)
        agent = self.players[index].fresh()
        agent.reset(self.problems[index], noise.agent_rng(0))
        return np.asarray(read_figure(agent, self.trace)).shape

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kinds": {}}


_twin_kinds: dict[object, Any] = {}


def _twin(part: object, shape: object = None) -> Any:
    """A tape or a match in compiled memory. Its type follows from its class and its `shape`, so it is found once."""
    from delayed_bandit_env.compilation.native import Native

    twin = Native(part, _twin_kinds.get(key := (type(part), shape)))
    _twin_kinds[key] = twin.kind
    return twin
