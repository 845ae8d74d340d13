"""A game as a reinforcement learner sees it: the summary observation and the reward paid at each step."""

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
    history: FloatBuffer
    """Three numbers for each arm: pulls, rewards seen, and their sum."""
    arrivals: IntBuffer
    """The first `n_arrivals` are this step's slots in `game.in_flight`."""
    n_arrivals: int

    def __init__(self, game: Game, pays_at_once: bool) -> None:
        self.game = game
        self.pays_at_once = pays_at_once

    def reset(self) -> None:
        self.game.reset()
        self.over, self.paid = False, 0.0
        self.history = float_buffer(3 * self.game.n_arms)
        self.arrivals, self.n_arrivals = int_buffer(16), 0

    @hot
    def step(self, tape: Tape, run: int, arm: int, summary: Summary) -> float:
        """Play a checked arm, bring `summary` up to date from the last step's, and return what is paid."""
        game, history = self.game, self.history
        flight, n_arms = game.in_flight, game.n_arms
        while self.n_arrivals:
            self.n_arrivals -= 1
            source = flight.item[self.arrivals[self.n_arrivals]]
            summary[source] = summary[n_arms + source] = 0.0
        if not game.pull(tape, run, arm):
            self.over = True
            return 0.0 if self.pays_at_once else game.total_reward - self.paid

        history[3 * arm] += 1
        arrived, stale = 0.0, True
        slot = game.first_arrival()
        while slot != NONE:
            source, reward = flight.item[slot], flight.value[slot]
            if self.n_arrivals == len(self.arrivals):
                self._make_room()
            self.arrivals[self.n_arrivals] = slot
            self.n_arrivals += 1
            arrived += reward
            seen = history[3 * source + 1] = history[3 * source + 1] + 1
            total = history[3 * source + 2] = history[3 * source + 2] + reward
            summary[source] += 1
            summary[n_arms + source] += reward
            summary[2 * n_arms + source] = total / seen
            summary[4 * n_arms + source] = seen / game.horizon
            self._show_pulls(source, summary)
            stale = stale and source != arm
            slot = game.next_arrival()
        if stale:
            self._show_pulls(arm, summary)
        summary[6 * n_arms] = game.steps / game.horizon

        self.over = game.steps == game.horizon
        if self.pays_at_once:
            return game.last_reward
        if self.over:
            return game.total_reward - self.paid
        self.paid += arrived
        return arrived

    @hot
    def _show_pulls(self, arm: int, summary: Summary) -> None:
        history, n_arms = self.history, self.game.n_arms
        pulls = history[3 * arm]
        summary[3 * n_arms + arm] = history[3 * arm + 2] / pulls
        summary[5 * n_arms + arm] = (pulls - history[3 * arm + 1]) / self.game.horizon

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
        self.episode.step(self, 0, arm, self.summary)

    def pull(self, run: int, step: int, arm: int) -> tuple[float, float, float]:
        """It is its own tape, which pays the reward just recorded."""
        return self.reward, 0.0, 0.0

    def delay(self, run: int, step: int, arm: int, reward: float) -> float:
        return 0.0
