"""Many episodes stepped in one compiled call."""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import FloatBuffer, checked_arm, clone
from delayed_bandit_env.envs.episode import Episode
from delayed_bandit_env.envs.summary import Summariser, Summary
from delayed_bandit_env.game.game import Stretch
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.protocols import Feedback, Floats, Ints

E = TypeVar("E", bound=Episode)


@compilable
class Fleet(Generic[E]):
    """Its arrays are shared with its compiled twin, which writes each step's outcome into them."""

    prototype: E
    episodes: list[E]
    summariser: Summariser
    cells: Summary
    paid: Floats

    def __init__(self, prototype: E, copies: int) -> None:
        self.prototype, self.episodes = prototype, []
        self.summariser = Summariser(prototype.game.n_arms, prototype.game.horizon, copies)
        self.cells, self.paid = np.zeros(copies * self.summariser.size, np.float32), np.zeros(copies)

    def reset(self) -> None:
        self.cells.fill(0)
        self.summariser.reset()
        while len(self.episodes) < len(self.paid):
            self.episodes.append(clone(self.prototype))
        for copy in range(len(self.paid)):
            self.episodes[copy].reset()

    def step(self, stretch: Stretch, actions: Ints) -> FloatBuffer:
        """The step's arrivals, in a new array."""
        self._play(stretch, actions)
        return self.summariser.arrivals[: self.summariser.used].copy()

    def note(self, scores: Scores, point: int) -> None:
        """Write down the totals so far, and a point of the curves for the copies that stand at that checkpoint."""
        for copy in range(len(self.paid)):
            game = self.episodes[copy].game
            scores.note_totals(copy, game)
            if game.steps == scores.checkpoints[point]:
                scores.note_checkpoint(copy, point, game)

    @hot
    def _play(self, stretch: Stretch, actions: Ints) -> None:
        for copy in range(len(actions)):  # all first, so that a bad action leaves every copy as it was
            checked_arm(actions[copy], self.prototype.game.n_arms)
        self.summariser.clear(self.cells)
        for copy in range(len(actions)):
            episode = self.episodes[copy]
            if not episode.over:
                self.paid[copy] = episode.step(stretch, copy, actions[copy], self.summariser, self.cells)
        self.summariser.absorb(self.cells)


class FeedbackBatch:
    """Every copy's arrivals at one step. `batch[i]` is copy i's tuple of `Feedback`, built on demand.

    `env`, `step`, `arm` and `reward` are arrays over all the arrivals, in order of copy and then of step.
    """

    def __init__(self, numbers: Floats, copies: int) -> None:
        self._numbers, self._copies = numbers, copies

    @property
    def env(self) -> Ints:
        return self._numbers[0::4].astype(np.int64)

    @property
    def step(self) -> Ints:
        return self._numbers[1::4].astype(np.int64)

    @property
    def arm(self) -> Ints:
        return self._numbers[2::4].astype(np.int64)

    @property
    def reward(self) -> Floats:
        return self._numbers[3::4]

    @property
    def counts(self) -> Ints:
        return np.bincount(self.env, minlength=self._copies)

    def __len__(self) -> int:
        return self._copies

    def __getitem__(self, copy: int) -> tuple[Feedback, ...]:
        copy = range(self._copies)[copy]
        first, last = np.searchsorted(self._numbers[0::4], [copy, copy + 1])
        rows = self._numbers.reshape(-1, 4)[first:last].tolist()
        return tuple(Feedback(int(step), int(arm), reward) for _, step, arm, reward in rows)

    def __iter__(self) -> Iterator[tuple[Feedback, ...]]:
        return (self[copy] for copy in range(self._copies))

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        return np.fromiter(self, dtype=object, count=self._copies)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return FeedbackBatch, (self._numbers, self._copies)

    # It stands in for `SyncVectorEnv`'s array of tuples, and Gymnasium's DictInfoToList asserts that type.
    __class__ = property(lambda self: np.ndarray)
