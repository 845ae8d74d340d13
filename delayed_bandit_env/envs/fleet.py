"""Many episodes stepped in one compiled call."""

from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import checked_arm, clone
from delayed_bandit_env.envs.episode import Episode
from delayed_bandit_env.envs.inbox import Inbox
from delayed_bandit_env.envs.stakes import Stakes
from delayed_bandit_env.evidence.rows import Cells
from delayed_bandit_env.game.game import Stretch
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.protocols import Cube, Floats, Ints, Matrix

E = TypeVar("E", bound=Episode)
S = TypeVar("S", bound=Stretch)
Flags = NDArray[np.bool_]


@compilable
class Fleet(Generic[E, S]):
    """Its arrays are shared with its compiled twin, which writes each action's outcome into them."""

    prototype: E
    episodes: list[E]
    first_stretch: S
    stretches: list[S]
    inbox: Inbox
    scores: Scores
    cells: Cells
    most_actions: int
    # For each copy:
    runs: Ints
    """Its row in its stretch."""
    points: Ints
    """Its next checkpoint."""
    actions: Ints
    """How many it has taken."""
    steps: Ints
    """How many the latest one lasted."""
    counts: Ints
    """Of its arrivals, while they are put in a batch."""
    paid: Floats
    terminated: Flags
    truncated: Flags
    waiting: Flags
    """Whether its action has run past the end of its stretch."""
    unfinished: int
    """How many are waiting."""
    ended: int
    """How many have ended, and not begun again."""

    def __init__(self, prototype: E, stretch: S, inbox: Inbox, scores: Scores, most_actions: int) -> None:
        self.prototype, self.episodes, self.first_stretch, self.stretches = prototype, [], stretch, []
        self.inbox, self.scores, self.most_actions = inbox, scores, most_actions
        self.cells, self.paid = np.zeros(inbox.copies * inbox.size, np.float32), np.zeros(inbox.copies)
        self.runs, self.points, self.actions, self.steps, self.counts = np.zeros((5, inbox.copies), np.int64)
        self.terminated, self.truncated, self.waiting = np.zeros((3, inbox.copies), np.bool_)
        self.unfinished = self.ended = 0

    def build(self) -> None:
        self.inbox.reset()
        for _ in range(self.inbox.copies):
            self.episodes.append(clone(self.prototype))
            self.stretches.append(self.first_stretch)

    def begin(self, stretch: S, copies: Ints, n_arms: int, horizon: int, bounded: bool, stakes: Matrix) -> None:
        """Start these copies' episodes, on the rows of the stretch in turn."""
        for run, copy in enumerate(copies):
            self.stretches[copy], self.runs[copy] = stretch, run
            self.episodes[copy].reset(
                n_arms, horizon, Stakes(stakes[run, 0], stakes[run, 1], stakes[run, 2], stakes[run, 3])
            )
            for cell in range(copy * self.inbox.size, (copy + 1) * self.inbox.size):
                self.cells[cell] = 0.0
            self.inbox.begin(copy, n_arms, horizon, bounded, self.cells)
            self.ended -= self.terminated[copy] or self.truncated[copy]
            self.points[copy] = self.actions[copy] = self.steps[copy] = 0
            self.terminated[copy] = self.truncated[copy] = self.waiting[copy] = False

    def load(self, stretch: S, copies: Ints) -> None:
        for copy in copies:
            self.stretches[copy] = stretch

    @hot
    def step(self, actions: Ints, n_actions: int) -> tuple[int, int]:
        """How many copies are waiting, and how many have ended. One that has ended stands still."""
        for copy in range(len(actions)):  # all first, so that a bad action leaves every copy as it was
            if not 0 <= actions[copy] < n_actions and not (self.terminated[copy] or self.truncated[copy]):
                checked_arm(actions[copy], n_actions)
        self.inbox.clear(self.cells)
        self.unfinished = 0
        for copy in range(len(actions)):
            self.paid[copy], self.steps[copy] = 0.0, 0
            if not (self.terminated[copy] or self.truncated[copy]):
                self.episodes[copy].choose(actions[copy])
                self._play(copy)
        return self._finish()

    @hot
    def resume(self) -> tuple[int, int]:
        """Go on with the waiting copies, which have been given their next stretch."""
        self.unfinished = 0
        for copy in range(len(self.waiting)):
            if self.waiting[copy]:
                self.waiting[copy] = False
                self._play(copy)
        return self._finish()

    @hot
    def _play(self, copy: int) -> None:
        episode, stretch, game = self.episodes[copy], self.stretches[copy], self.episodes[copy].game
        run, began, checkpoint = self.runs[copy], game.steps, self.scores.checkpoints[self.points[copy]]
        while episode.held and game.steps < stretch.stop:
            episode.turn(stretch, run, copy, self.inbox, self.cells)
            if game.steps == checkpoint:
                checkpoint = self._note_checkpoint(copy)
        self.steps[copy] += game.steps - began
        if episode.held:
            self.waiting[copy], self.unfinished = True, self.unfinished + 1
            return
        self.paid[copy], self.actions[copy] = episode.reward, self.actions[copy] + 1
        if episode.over or self.actions[copy] == self.most_actions:
            self._end(copy)

    @cold
    def _note_checkpoint(self, copy: int) -> int:
        """Returns the next."""
        self.scores.note_checkpoint(copy, self.points[copy], self.episodes[copy].game)
        self.points[copy] = min(self.points[copy] + 1, len(self.scores.checkpoints) - 1)
        return int(self.scores.checkpoints[self.points[copy]])

    @cold
    def _end(self, copy: int) -> None:
        self.terminated[copy], self.truncated[copy] = self.episodes[copy].over, self.actions[copy] == self.most_actions
        self.scores.note_totals(copy, self.episodes[copy].game)
        self.ended += 1

    @hot
    def _finish(self) -> tuple[int, int]:
        if not self.unfinished:
            self.inbox.absorb(self.cells)
        return self.unfinished, self.ended

    @cold
    def arrivals(self) -> Cube:
        """Those of the latest action, as a `FeedbackBatch` has them."""
        batch = np.full((len(self.paid), self._count_arrivals(), 3), -1.0)
        self._fill(batch)
        return batch

    @hot
    def _count_arrivals(self) -> int:
        """Returns the most that a copy has."""
        arrivals, counts, most = self.inbox.arrivals, self.counts, 0
        for arrival in range(self.inbox.used >> 2):
            copy = int(arrivals[4 * arrival])
            counts[copy] += 1
            most = max(most, counts[copy])
        return most

    @hot
    def _fill(self, batch: Cube) -> None:
        """From the last, which counts each copy back down to 0."""
        arrivals, counts, place = self.inbox.arrivals, self.counts, self.inbox.used
        while place:
            place -= 4
            copy = int(arrivals[place])
            row = counts[copy] = counts[copy] - 1
            batch[copy, row, 0], batch[copy, row, 1] = arrivals[place + 1], arrivals[place + 2]
            batch[copy, row, 2] = arrivals[place + 3]

    @hot
    def reveal(self, cells: Cells) -> None:
        for copy in range(len(self.paid)):
            start = copy * (len(cells) // len(self.paid))
            self.episodes[copy].reveal(self.stretches[copy], self.runs[copy], cells, start)
