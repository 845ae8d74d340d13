"""KL-UCB on a sliding window (Garivier and Moulines 2011, as in Besson, Kaufmann, Maillard and Seznec 2022)."""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import RealClock, checked_scale
from delayed_bandit_env.agents.forgetting import CHANGES, best_kl_bound, checked_changes
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Problem


@compilable
class SlidingKLUCB(RealClock):
    """KL-UCB on the pulls of the latest steps.

    Plays the highest q with `n kl(mean, q) <= scale ln min(t, window)`, over the `n` rewards that have arrived for an
    arm's pulls in the last `window` steps. It needs rewards in [0, 1]. From Garivier and Moulines (2011), in the form
    of Besson, Kaufmann, Maillard and Seznec (2022).

    Args:
        window: in steps. By default `2 sqrt(T ln T / changes)`, for a horizon T.
        changes: how many changes of the arms to expect.
        scale: scales the level. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(SlidingKLUCB(window=500), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    25.5
    """

    needs = UNIT_REWARDS

    window: int | None
    changes: float
    scale: float
    span: int
    """The window in use."""
    oldest: int
    """The first step in it."""
    kept: Ledger

    def __init__(self, window: int | None = None, changes: float = CHANGES, scale: float = 1.0) -> None:
        self.window = None if window is None else checks.whole("window", window, 1, checks.MAX_HORIZON)
        self.changes = checked_changes(changes, "window", window)
        self.scale = checked_scale(scale)
        self.kept = Ledger()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.span = max(1, math.ceil(2 * math.sqrt(problem.horizon * math.log(problem.horizon) / self.changes)))
        if self.window is not None:
            self.span = self.window
        self.oldest = 0
        self.kept.reset(0)

    @hot
    def choose(self, t: int) -> int:
        while self.oldest < t - 1 - self.span:
            self._forget(self.oldest)
            self.oldest += 1
        return best_kl_bound(self.counts, self.sums, self.scale * math.log(min(t, self.span)), self.scores, self.rng)

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        if step >= self.oldest:
            self.kept.add(step, step, arm, reward)
            self.tally(arm, reward)

    @hot
    def _forget(self, step: int) -> None:
        slot = self.kept.take(step)
        if slot != NONE:
            arm = self.kept.item[slot]
            self.counts[arm] -= 1
            self.sums[arm] -= self.kept.value[slot]
