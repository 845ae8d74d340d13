"""The summary observation: where each of its numbers lies, and what it means."""

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import FloatBuffer, float_buffer
from delayed_bandit_env.envs.inbox import Inbox
from delayed_bandit_env.evidence.rows import Cells

FEATURES = ("arrived", "arrived_sum", "mean", "mean_per_pull", "observed", "pending", "time")
"""In this order, each with a number for every arm. The time is one number."""
ARRIVED, ARRIVED_SUM, MEAN, MEAN_PER_PULL, OBSERVED, PENDING, TIME = range(len(FEATURES))


def summary_size(n_arms: int) -> int:
    return TIME * n_arms + 1


def places(n_arms: int) -> dict[str, slice]:
    """Of each feature, in a flat summary."""
    return {
        name: slice(row * n_arms, min((row + 1) * n_arms, summary_size(n_arms))) for row, name in enumerate(FEATURES)
    }


@compilable
class Summariser(Inbox):
    """Keeps the flat summaries of one or more copies up to date."""

    n_arms: int
    horizon: int
    pulls: FloatBuffer
    seen: FloatBuffer
    sums: FloatBuffer

    def __init__(self, n_arms: int, horizon: int, copies: int = 1) -> None:
        self.n_arms, self.horizon, self.copies, self.size = n_arms, horizon, copies, summary_size(n_arms)

    @cold
    def reset(self) -> None:
        super().reset()
        size = self.copies * self.n_arms
        self.pulls, self.seen, self.sums = float_buffer(size), float_buffer(size), float_buffer(size)

    @hot
    def begin(self, copy: int, n_arms: int, horizon: int, bounded: bool, cells: Cells) -> None:
        for tally in range(copy * n_arms, (copy + 1) * n_arms):
            self.pulls[tally] = self.seen[tally] = self.sums[tally] = 0.0

    @hot
    def clear(self, cells: Cells) -> None:
        while self.used:
            self.used -= 4
            cell = int(self.arrivals[self.used]) * self.size + int(self.arrivals[self.used + 2])
            cells[cell + ARRIVED * self.n_arms] = cells[cell + ARRIVED_SUM * self.n_arms] = 0.0

    @hot
    def count_pull(self, steps: int, cells: Cells) -> None:
        self.pulls[self.copy * self.n_arms + self.arm] += 1.0
        self._show_pulls(self.copy, self.arm, cells)
        cells[self.copy * self.size + TIME * self.n_arms] = steps / self.horizon

    @hot
    def absorb(self, cells: Cells) -> None:
        n_arms, arrivals, seen, sums, place = self.n_arms, self.arrivals, self.seen, self.sums, 0
        while place < self.used:
            copy, arm, reward = int(arrivals[place]), int(arrivals[place + 2]), arrivals[place + 3]
            tally, cell, place = copy * n_arms + arm, copy * self.size + arm, place + 4
            answers = seen[tally] = seen[tally] + 1.0
            total = sums[tally] = sums[tally] + reward
            cells[cell + ARRIVED * n_arms] += 1.0
            cells[cell + ARRIVED_SUM * n_arms] += reward
            cells[cell + MEAN * n_arms] = total / answers
            cells[cell + OBSERVED * n_arms] = answers / self.horizon
            self._show_pulls(copy, arm, cells)

    @hot
    def _show_pulls(self, copy: int, arm: int, cells: Cells) -> None:
        tally, cell = copy * self.n_arms + arm, copy * self.size + arm
        cells[cell + MEAN_PER_PULL * self.n_arms] = self.sums[tally] / self.pulls[tally]
        cells[cell + PENDING * self.n_arms] = (self.pulls[tally] - self.seen[tally]) / self.horizon


class UndelayedSummary:
    """The summary that a bandit without delay would show, for rewards that come from elsewhere."""

    def __init__(self, n_arms: int, horizon: int) -> None:
        self.summary = np.zeros(summary_size(n_arms), np.float32)
        self.steps = 0
        self.summariser = Summariser(n_arms, horizon)
        self.summariser.reset()

    def record(self, arm: int, reward: float) -> None:
        summariser = self.summariser
        summariser.clear(self.summary)
        summariser.choose(0, arm)
        summariser.observe(self.steps, arm, reward)
        self.steps += 1
        summariser.count_pull(self.steps, self.summary)
        summariser.absorb(self.summary)
