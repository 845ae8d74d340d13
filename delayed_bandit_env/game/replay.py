"""A log as a tape: each arm's rows are read in a shuffled order, by that arm's pull count."""

import math

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import unsigned
from delayed_bandit_env.delays.timing import wait_for_batch
from delayed_bandit_env.game.tape import DelayGrid
from delayed_bandit_env.processes.noise import Keys, bits, uniform
from delayed_bandit_env.protocols import LEAST_SUCCESS, Floats, Ints

QUEUE, REJECTION, RESAMPLE = range(3)
AHEAD = 32
"""Rows fetched for an arm at a time. Fetched together, their cache misses overlap."""

Rows = np.ndarray[tuple[int, int], np.dtype[np.float64]]
Counts = np.ndarray[tuple[int, int], np.dtype[np.int64]]


@hot
def _scramble(key: int, half: int, side: int) -> int:
    """A number below `side`."""
    return int((bits(key, unsigned(half)) >> 33) * unsigned(side) >> 31)


@hot
def shuffled(index: int, size: int, key: int) -> int:
    """Entry `index` of a random order of `size` things, without the time or memory to shuffle them all.

    A four-round Feistel network permutes a square that holds them, and is applied again from outside them.
    """
    side = max(int(math.sqrt(size - 1)) + 1, 8)
    high = int((index + 0.5) / side)
    low = index - high * side
    while True:
        for turn in range(4):
            mixed = high + _scramble(key, 4 * low + turn, side)
            high, low = low, mixed - side if mixed >= side else mixed
        if high * side + low < size:
            return high * side + low


@compilable
class ReplayTape:
    start: int
    method: int
    update_every: int
    rows: Rows
    starts: Ints
    means: Floats
    """Like the rewards in `rows`, in the log's units: the agent gets `(reward - offset) * scale` if
    `scale` is not 0."""
    offset: float
    scale: float
    rarest: int
    keys: Keys
    bootstraps: Keys
    """For each run, the key of its bootstrap sample of the log, or 0 for the log itself."""
    uses_own_delays: bool
    logged: float
    """The reward of the row that was taken last, in the log's units."""
    logged_delay: float
    delays: DelayGrid
    pulls: Counts
    """Runs by arms, and in a last column the rows that rejection replay has passed."""
    fetched: np.ndarray[tuple[int, int, int], np.dtype[np.float64]]

    @hot
    def take(self, run: int, arm: int) -> bool:
        count = self.pulls[run, arm]
        place = 0 if self.method == REJECTION else count & AHEAD - 1
        used_up = self.method == QUEUE and count == self.starts[arm + 1] - self.starts[arm]
        if used_up or (place == 0 and not self._fetch(run, arm)):
            return False
        self.pulls[run, arm] = count + 1
        self.logged, self.logged_delay = self.fetched[run, arm, 2 * place], self.fetched[run, arm, 2 * place + 1]
        return True

    @hot
    def payout(self, run: int, step: int, arm: int) -> tuple[float, float]:
        """Only of the pull just taken: a log does not tell what another arm would have paid."""
        if self.scale:
            return (self.means[arm] - self.offset) * self.scale, min((self.logged - self.offset) * self.scale, 1.0)
        return self.means[arm], self.logged

    @hot
    def delay(self, run: int, step: int, arm: int, reward: float) -> float:
        delay = self.logged_delay
        if not self.uses_own_delays:
            delay = self.delays[1 if reward >= LEAST_SUCCESS else 0, arm, run, step - self.start]
        return float(wait_for_batch(delay, step, self.update_every)) if self.update_every > 1 else delay

    @cold
    def _fetch(self, run: int, arm: int) -> bool:
        return self._scan(run, arm) if self.method == REJECTION else self._read_ahead(run, arm)

    @hot
    def _read_ahead(self, run: int, arm: int) -> bool:
        size, first = self.starts[arm + 1] - self.starts[arm], self.pulls[run, arm]
        key = bits(self.keys[run], unsigned(arm + 1))
        count = min(AHEAD, size - first) if self.method == QUEUE else AHEAD
        for place in range(count):
            if self.method == QUEUE:
                self.fetched[run, arm, 2 * place] = shuffled(first + place, size, key)
            else:
                self.fetched[run, arm, 2 * place] = int(uniform(key, unsigned(first + place)) * size)
        for place in range(count):
            self._copy_row(run, arm, place, int(self.fetched[run, arm, 2 * place]))
        return True

    @hot
    def _scan(self, run: int, arm: int) -> bool:
        """Pass rows until one is this arm's. They are thinned so that every arm's are as rare as the rarest."""
        cursor, total = len(self.means), self.starts[len(self.means)]
        size, key = self.starts[arm + 1] - self.starts[arm], bits(self.keys[run], unsigned(1))
        while self.pulls[run, cursor] < total:
            row = shuffled(self.pulls[run, cursor], total, key) - self.starts[arm]
            self.pulls[run, cursor] += 1
            if 0 <= row < size and uniform(self.keys[run], unsigned(self.pulls[run, cursor] + 1)) * size < self.rarest:
                self._copy_row(run, arm, 0, row)
                return True
        return False

    @hot
    def _copy_row(self, run: int, arm: int, place: int, row: int) -> None:
        first = self.starts[arm]
        if self.bootstraps[run]:
            row = int(uniform(self.bootstraps[run], unsigned(first + row)) * (self.starts[arm + 1] - first))
        self.fetched[run, arm, 2 * place] = self.rows[first + row, 0]
        self.fetched[run, arm, 2 * place + 1] = self.rows[first + row, 1]


@compilable
class BestLoggedMean:
    """The comparator of a log."""

    best_mean: float

    def __init__(self, best_mean: float) -> None:
        self.best_mean = best_mean

    @hot
    def losses(
        self, tape: ReplayTape, run: int, step: int, arm: int, mean: float, reward: float
    ) -> tuple[float, float, float]:
        scale = tape.scale or 1.0
        expected_loss = (self.best_mean - tape.means[arm]) * scale
        return expected_loss, (self.best_mean - tape.logged) * scale, expected_loss
