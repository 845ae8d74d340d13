"""Discounted KL-UCB (Garivier and Moulines 2011, as in Besson, Kaufmann, Maillard and Seznec 2022)."""

import math

from delayed_bandit_env.agents.base import checked_scale
from delayed_bandit_env.agents.forgetting import CHANGES, Discounting, best_kl_bound
from delayed_bandit_env.compilation import compilable, hot


@compilable
class DiscountedKLUCB(Discounting):
    """KL-UCB on rewards that count for less as their pulls grow old.

    A reward has the weight `discount ** age of its pull`. With `n` the sum of an arm's weights, it plays the highest q
    with `n kl(mean, q) <= scale ln Σ n`. It needs rewards in [0, 1]. From Garivier and Moulines (2011), in the form of
    Besson, Kaufmann, Maillard and Seznec (2022).

    Args:
        discount: by default `1 - sqrt(changes / T) / 4`, for a horizon T.
        changes: how many changes of the arms to expect.
        scale: scales the level. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(DiscountedKLUCB(discount=0.999), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    12.5
    """

    scale: float

    def __init__(self, discount: float | None = None, changes: float = CHANGES, scale: float = 1.0) -> None:
        super().__init__(discount, changes)
        self.scale = checked_scale(scale)

    @hot
    def choose(self, t: int) -> int:
        total = 0.0
        for arm in range(len(self.counts)):
            total += self.counts[arm]
        return best_kl_bound(self.counts, self.sums, self.scale * math.log(max(total, 1.0)), self.scores, self.rng)
