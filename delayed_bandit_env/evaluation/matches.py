"""The job for agents: each plays its runs one after another, and all read the same tapes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from delayed_bandit_env.compilation import can_compile
from delayed_bandit_env.evaluation.callbacks import Figure, InterpretedAgent, read_figure
from delayed_bandit_env.evaluation.job import Job, Tick
from delayed_bandit_env.evaluation.match import Match, MatchSeat
from delayed_bandit_env.evaluation.seats import FusedSeat, LinkedSeat, addresses_of
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.players import Player
from delayed_bandit_env.players.rehearsal import rehearse
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints

if TYPE_CHECKING:
    from delayed_bandit_env.compilation.kinds import Struct
    from delayed_bandit_env.compilation.native import Native

# These bound a tape's memory, and the time for which compiled code is deaf to Ctrl-C.
BLOCK_STEPS = 2**20
BLOCK_CELLS = 2**21
WORTH_A_BATCH = 2**17
"""Steps by arms, of compiled agents."""
WORTH_FUSING = 10**9
"""Steps of one agent. A `FusedSeat` saves about two nanoseconds at each, and these repay the wait for it."""


class Matches(Job):
    def __init__(
        self, players: list[Player], bandit: Bandit, checkpoints: Ints, runs: int, trace: Figure | None, compile: bool
    ) -> None:
        from delayed_bandit_env.compilation.native import JIT_IS_OFF

        super().__init__(players, bandit, checkpoints)
        may_compile = compile and not callable(trace) and not JIT_IS_OFF
        self.trace, self.may_link = trace, trace is None and runs * bandit.horizon < WORTH_FUSING
        self.problems = [bandit.problem(player) for player in players]
        self.compiled = [may_compile and can_compile(player.prototype) for player in players]
        self.examples = [
            rehearse(player.prototype, problem, runs) if compiled else []
            for player, problem, compiled in zip(players, self.problems, self.compiled, strict=True)
        ]
        if trace is not None:
            self.trace_shapes = [self._trace_shape(index) for index in range(len(players))]
        self.block_steps = max(1, min(BLOCK_STEPS, BLOCK_CELLS // bandit.n_arms))
        self.batch_runs = max(1, self.block_steps // max(bandit.horizon, 32))
        self.least_runs = WORTH_A_BATCH // (bandit.horizon * bandit.n_arms) if all(self.compiled) else 1
        self._kinds: dict[int, Struct] = {}

    def prepare(self, seeds: Keys) -> None:
        stretch = _twin(self.bandit.reel(noise.episode_keys(seeds[:1])).advance(1))
        for index, scores in enumerate(self.blank_scores(1)):
            self._match(index, seeds[:1], scores, []).method("play", stretch, nogil=self.compiled[index])

    def _play(self, seeds: Keys, tick: Tick) -> list[Scores]:
        scores = self.blank_scores(len(seeds))
        callees: list[InterpretedAgent] = []
        matches = [self._match(index, seeds, own, callees) for index, own in enumerate(scores)]
        everyone = list(range(len(matches)))
        for readers in [everyone] if self.bandit.shares_tapes else [[index] for index in everyone]:
            reel = self.bandit.reel(noise.episode_keys(seeds))
            stop = 0
            while stop < self.bandit.horizon and scores[readers[0]].steps.max() == stop:
                stretch = reel.advance(self.block_steps)
                twin, stop = _twin(stretch), stretch.stop
                for index in readers:
                    matches[index].method("play", twin, nogil=self.compiled[index])(twin.handle)
                    tick(len(seeds) * (stop - stretch.start))
            tick(len(readers) * len(seeds) * (self.bandit.horizon - stop))
            for index in readers:
                scores[index].close(reel)
        return scores

    def _match(self, index: int, seeds: Keys, scores: Scores, callees: list[InterpretedAgent]) -> "Native":
        if self.compiled[index]:
            seat = self._compiled_seat(index, seeds)
        else:
            callees.append(InterpretedAgent(self.players[index], self.problems[index], seeds, self.trace, scores))
            seat = callees[-1].seat
        return _twin(Match(seat, self.bandit.new_game(), scores))

    def _compiled_seat(self, index: int, seeds: Keys) -> MatchSeat:
        from delayed_bandit_env.compilation.linking import Handle
        from delayed_bandit_env.compilation.native import Native
        from delayed_bandit_env.compilation.structs import struct_of

        prototype, problem, examples = self.players[index].prototype, self.problems[index], self.examples[index]
        if index not in self._kinds:
            self._kinds[index] = struct_of(prototype, examples)
        twin = Native(prototype, self._kinds[index])
        # An agent that was rehearsed has methods that Python can call, and they serve here too.
        if self.may_link and (addresses := addresses_of(twin.kind, for_python=bool(examples))):
            return LinkedSeat(Handle(twin), problem, seeds, addresses)
        return FusedSeat(twin, problem, seeds, str(self.trace) if self.trace else None)

    def _trace_shape(self, index: int) -> tuple[int, ...]:
        agent = self.players[index].fresh()
        agent.reset(self.problems[index], noise.agent_rng(0))
        return np.asarray(read_figure(agent, self.trace)).shape

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kinds": {}}


def _twin(machinery: object) -> "Native":
    from delayed_bandit_env.compilation.native import twin_of  # importing the package must not wait for Numba

    return twin_of(machinery)
