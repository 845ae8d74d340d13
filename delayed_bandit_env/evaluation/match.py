"""The run loop. It is always compiled; an agent that is not gets called back from it."""

from typing import Protocol

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.game.game import Game, Seat, Stretch
from delayed_bandit_env.game.scores import Scores


class MatchSeat(Seat, Protocol):
    def begin(self, run: int) -> None:
        """Seat a new copy of the agent."""

    def trace(self, scores: Scores, run: int, point: int) -> None:
        """Note the figure that the user asked for, if any."""


@compilable
class Match:
    """One agent on a batch of runs. The batch's tape is one stretch, or else the batch is one run."""

    seat: MatchSeat
    game: Game
    scores: Scores
    point: int

    def __init__(self, seat: MatchSeat, game: Game, scores: Scores) -> None:
        self.seat, self.game, self.scores = seat, game, scores

    def play(self, stretch: Stretch) -> None:
        for run in range(len(self.scores.steps)):
            if stretch.start == 0:
                self.game.reset()
                self.seat.begin(run)
                self.point = 0
            self._play_run(stretch, run)
            self.scores.note_totals(run, self.game)

    @hot
    def _play_run(self, stretch: Stretch, run: int) -> None:
        game, seat, scores = self.game, self.seat, self.scores
        checkpoint = scores.checkpoints[self.point]
        for _ in range(stretch.start, stretch.stop):
            if not game.turn(stretch, run, seat):
                return
            if game.steps == checkpoint:
                scores.note_checkpoint(run, self.point, game)
                seat.trace(scores, run, self.point)
                self.point = min(self.point + 1, len(scores.checkpoints) - 1)
                checkpoint = scores.checkpoints[self.point]
