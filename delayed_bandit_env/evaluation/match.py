"""The run loop. It is always compiled; an agent that is not gets called back from it."""

from typing import Any

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.game.ledger import NONE
from delayed_bandit_env.game.tape import Tape
from delayed_bandit_env.protocols import Floats, Ints

Matrix = np.ndarray[tuple[int, int], np.dtype[np.float64]]
Traces = np.ndarray[tuple[int, int, int], np.dtype[np.float64]]


@compilable
class Scores:
    """A row for each run. The curves hold totals after each checkpoint, and NaN if a run ended before it."""

    checkpoints: Ints
    steps: Ints
    pseudo_regret: Floats
    regret: Floats
    reward: Floats
    regret_curves: Matrix
    reward_curves: Matrix
    traces: Traces

    def __init__(self, runs: int, checkpoints: Ints, trace_width: int) -> None:
        self.checkpoints = checkpoints
        self.steps = np.zeros(runs, np.int64)
        self.pseudo_regret, self.regret, self.reward = np.zeros((3, runs))
        self.regret_curves, self.reward_curves = np.full((2, runs, len(checkpoints)), np.nan)
        self.traces = np.full((runs, len(checkpoints), trace_width), np.nan)

    def put(self, first_run: int, part: "Scores") -> None:
        for name, rows in vars(part).items():
            if name != "checkpoints":
                getattr(self, name)[first_run : first_run + len(rows)] = rows


@compilable
class Match:
    """One agent on a batch of runs. The batch's tape is one block, or else the batch is one run."""

    seat: Any
    game: Game
    scores: Scores
    point: int

    def __init__(self, seat: Any, game: Game, scores: Scores) -> None:
        self.seat, self.game, self.scores = seat, game, scores

    def play(self, tape: Tape) -> None:
        game, scores = self.game, self.scores
        for run in range(len(scores.steps)):
            if tape.start == 0:
                game.reset()
                self.seat.begin(run)
                self.point = 0
            self._play_block(tape, run)
            scores.steps[run] = game.steps
            scores.pseudo_regret[run] = game.pseudo_regret
            scores.regret[run] = game.regret
            scores.reward[run] = game.total_reward

    @hot
    def _play_block(self, tape: Tape, run: int) -> None:
        game, seat, scores = self.game, self.seat, self.scores
        flight, checkpoint = game.in_flight, scores.checkpoints[self.point]
        for step in range(tape.start, tape.stop):
            if not game.pull(tape, run, checked_arm(seat.act(step), game.n_arms)):
                return
            slot = game.first_arrival()
            while slot != NONE:
                seat.observe(int(flight.step[slot]), int(flight.item[slot]), flight.value[slot])
                slot = game.next_arrival()
            if step + 1 == checkpoint:
                scores.regret_curves[run, self.point] = game.pseudo_regret
                scores.reward_curves[run, self.point] = game.total_reward
                seat.trace(scores, run, self.point)
                self.point = min(self.point + 1, len(scores.checkpoints) - 1)
                checkpoint = scores.checkpoints[self.point]
