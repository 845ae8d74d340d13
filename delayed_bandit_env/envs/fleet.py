"""Many episodes stepped in one compiled call."""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import FloatBuffer, checked_arm, clone, doubled, float_buffer
from delayed_bandit_env.envs.episode import Episode, summary_size
from delayed_bandit_env.game.tape import Tape
from delayed_bandit_env.protocols import Feedback, Floats, Ints

E = TypeVar("E", bound=Episode)


@compilable
class Fleet(Generic[E]):
    """Its arrays are shared with its compiled twin, which writes each step's outcome into them."""

    prototype: E
    episodes: list[E]
    summaries: np.ndarray[tuple[int, int], np.dtype[np.float32]]
    paid: Floats
    arrivals: FloatBuffer
    """Four numbers for each: copy, step, arm and reward."""

    def __init__(self, prototype: E, copies: int) -> None:
        self.prototype, self.episodes = prototype, []
        self.summaries = np.zeros((copies, summary_size(prototype.game.n_arms)), np.float32)
        self.paid = np.zeros(copies)

    def reset(self) -> None:
        self.summaries.fill(0)
        self.arrivals = float_buffer(1024)
        while len(self.episodes) < len(self.paid):
            self.episodes.append(clone(self.prototype))
        for copy in range(len(self.paid)):
            self.episodes[copy].reset()

    def step(self, tape: Tape, actions: Ints) -> Any:
        """The step's arrivals, in a new array."""
        used = self._play(tape, actions)
        return self.arrivals[:used].copy()

    def scores(self) -> Floats:
        """Rows of pseudo-regret, regret, reward and steps, with a column for each copy."""
        table = np.empty((4, len(self.paid)))
        for copy in range(len(self.paid)):
            game = self.episodes[copy].game
            table[0, copy], table[1, copy] = game.pseudo_regret, game.regret
            table[2, copy], table[3, copy] = game.total_reward, game.steps
        return table

    @hot
    def _play(self, tape: Tape, actions: Ints) -> int:
        for copy in range(len(actions)):  # all first, so that a bad action leaves every copy as it was
            checked_arm(actions[copy], self.prototype.game.n_arms)
        used = 0
        for copy in range(len(actions)):
            episode = self.episodes[copy]
            if episode.over:
                continue
            self.paid[copy] = episode.step(tape, copy, actions[copy], self.summaries[copy])
            flight = episode.game.in_flight
            for index in range(episode.n_arrivals):
                if used == len(self.arrivals):
                    self._make_room()
                arrivals, slot = self.arrivals, episode.arrivals[index]
                arrivals[used], arrivals[used + 1] = copy, flight.step[slot]
                arrivals[used + 2], arrivals[used + 3] = flight.item[slot], flight.value[slot]
                used += 4
        return used

    @cold
    def _make_room(self) -> None:
        self.arrivals = doubled(self.arrivals)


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

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return np.fromiter(self, dtype=object, count=self._copies)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return FeedbackBatch, (self._numbers, self._copies)

    # It stands in for `SyncVectorEnv`'s array of tuples, and Gymnasium's DictInfoToList asserts that type.
    __class__ = property(lambda self: np.ndarray)
