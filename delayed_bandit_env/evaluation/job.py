"""A job plays some agents on a batch of runs. It pickles, so any executor can take it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from delayed_bandit_env.compilation import can_compile
from delayed_bandit_env.evaluation.match import Match, Scores
from delayed_bandit_env.evaluation.players import CompiledPlayer, InterpretedAgent, read_figure
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

# These bound a tape's memory, and the time for which compiled code is deaf to Ctrl-C.
BLOCK_STEPS = 2**20
BLOCK_CELLS = 2**21


@dataclass
class Job:
    agents: list[Any]
    bandit: Bandit
    checkpoints: Ints
    trace: str | Callable[[Any], Any] | None = None
    compile: bool = True
    _kinds: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.problems = [self.bandit.problem(agent) for agent in self.agents]
        self.compiled = [self.compile and not callable(self.trace) and can_compile(a) for a in self.agents]
        self.trace_shapes = [self._trace_shape(index) for index in range(len(self.agents))]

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
        tape = self._native("tape", self.bandit.reel(noise.episode_keys(seeds[:1])).advance(1))
        for index, scores in enumerate(self.blank_scores(1)):
            self._match(index, seeds[:1], scores, []).method("play", tape, nogil=self.compiled[index])

    def __call__(self, seeds: Keys, tick: Callable[[int], None] = lambda steps: None) -> tuple[list[Scores], Floats]:
        """Each agent's scores, and uniform play's regrets. `tick` hears of the steps done, and may raise."""
        scores = self.blank_scores(len(seeds))
        callees: list[InterpretedAgent] = []
        matches = [self._match(index, seeds, own, callees) for index, own in enumerate(scores)]
        everyone = list(range(len(matches)))
        for readers in [everyone] if self.bandit.shares_tapes else [[index] for index in everyone]:
            reel = self.bandit.reel(noise.episode_keys(seeds))
            stop = 0
            while stop < self.bandit.horizon and scores[readers[0]].steps.max() == stop:
                block = reel.advance(self.block_steps)
                tape = self._native("tape", block)
                for index in readers:
                    matches[index].method("play", tape, nogil=self.compiled[index])(tape.handle)
                    tick(len(seeds) * (block.stop - block.start))
                stop = block.stop
            tick(len(readers) * len(seeds) * (self.bandit.horizon - stop))
        return scores, reel.uniform_regret

    def _match(self, index: int, seeds: Keys, scores: Scores, callees: list[InterpretedAgent]) -> Any:
        agent, problem = self.agents[index], self.problems[index]
        if self.compiled[index]:
            player: Any = CompiledPlayer(agent, problem, seeds, self.trace and str(self.trace))
        else:
            callees.append(InterpretedAgent(agent, problem, seeds, self.trace, scores))
            player = callees[-1].player
        return self._native(index, Match(player, Game(problem.n_arms, problem.horizon, self.bandit.lag), scores))

    def _native(self, role: object, instance: object) -> Any:
        from delayed_bandit_env.compilation.native import Native

        native = Native(instance, self._kinds.get(role))
        self._kinds[role] = native.kind
        return native

    def _trace_shape(self, index: int) -> tuple[int, ...]:
        if self.trace is None:
            return (0,)
        agent = copy.deepcopy(self.agents[index])
        agent.reset(self.problems[index], noise.agent_rng(0))
        return np.asarray(read_figure(agent, self.trace)).shape

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kinds": {}}
