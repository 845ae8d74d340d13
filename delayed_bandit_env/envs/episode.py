"""A game as a reinforcement learner sees it: the summary observation and the reward paid at each step."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import (
    FloatBuffer,
    IntBuffer,
    doubled,
    float_buffer,
    int_buffer,
)
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.game.ledger import NONE
from delayed_bandit_env.game.tape import Tape

FEATURES = ("arrived", "arrived_sum", "mean", "mean_per_pull", "observed", "pending")
"""The summary is these, each with a number for every arm, and then the time."""

Summary = NDArray[np.float32]


def summary_size(n_arms: int) -> int:
    return len(FEATURES) * n_arms + 1


@compilable
class Episode:
    game: Game
    pays_at_once: bool
    over: bool
    paid: float
    pulls: FloatBuffer
    seen: FloatBuffer
    sums: FloatBuffer
    arrivals: IntBuffer
    """The first `n_arrivals` are this step's slots in `game.in_flight`."""
    n_arrivals: int

    def __init__(self, game: Game, pays_at_once: bool) -> None:
        self.game = game
        self.pays_at_once = pays_at_once

    def reset(self) -> None:
        self.game.reset()
        self.over, self.paid = False, 0.0
        n_arms = self.game.n_arms
        self.pulls, self.seen, self.sums = float_buffer(n_arms), float_buffer(n_arms), float_buffer(n_arms)
        self.arrivals, self.n_arrivals = int_buffer(16), 0

    @hot
    def step(self, tape: Tape, run: int, arm: int, summary: Any) -> float:
        """Play a checked arm, bring `summary` up to date from the last step's, and return what is paid."""
        game, pulls = self.game, self.pulls
        flight, n_arms, horizon = game.in_flight, game.n_arms, game.horizon
        count = self.n_arrivals
        while count:
            count -= 1
            source = flight.item[self.arrivals[count]]
            summary[source] = summary[n_arms + source] = 0.0
        if not game.pull(tape, run, arm):
            self.over, self.n_arrivals = True, 0
            return 0.0 if self.pays_at_once else game.total_reward - self.paid

        seen, sums, arrived = self.seen, self.sums, 0.0
        pulls[arm] += 1.0
        slot = game.first_arrival()
        while slot != NONE:
            source, reward = flight.item[slot], flight.value[slot]
            if count == len(self.arrivals):
                self._make_room()
            self.arrivals[count] = slot
            count += 1
            arrived += reward
            answers = seen[source] = seen[source] + 1.0
            total = sums[source] = sums[source] + reward
            summary[source] += 1.0
            summary[n_arms + source] += reward
            summary[2 * n_arms + source] = total / answers
            summary[4 * n_arms + source] = answers / horizon
            if source != arm:
                self._show_pulls(source, summary)
            slot = game.next_arrival()
        self._show_pulls(arm, summary)
        summary[6 * n_arms] = game.steps / horizon

        self.n_arrivals = count
        if game.steps == horizon:
            self.over = True
            arrived = game.total_reward - self.paid
        self.paid += arrived
        return game.last_reward if self.pays_at_once else arrived

    @hot
    def _show_pulls(self, arm: int, summary: Summary) -> None:
        game, pulls = self.game, self.pulls[arm]
        summary[3 * game.n_arms + arm] = self.sums[arm] / pulls
        summary[5 * game.n_arms + arm] = (pulls - self.seen[arm]) / game.horizon

    @cold
    def _make_room(self) -> None:
        self.arrivals = doubled(self.arrivals)


class UndelayedSummary:
    """The summary that a bandit without delay would show, for rewards that come from elsewhere."""

    start = stop = 0

    def __init__(self, n_arms: int, horizon: int) -> None:
        self.summary = np.zeros(summary_size(n_arms), np.float32)
        self.episode = Episode(Game(n_arms, horizon, lag=0), pays_at_once=True)
        self.episode.reset()

    def record(self, arm: int, reward: float) -> None:
        self.reward = reward
        self.episode.step(self, 0, arm, self.summary.data)

    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float]:
        """It is its own tape, which pays the reward just recorded."""
        return self.reward, 0.0, 0.0

    def delay(self, run: int, step: int, arm: int, reward: float) -> float:
        return 0.0
