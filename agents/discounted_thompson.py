"""Discounted Thompson sampling, with the discount of Garivier and Moulines (2011)."""

from delayed_bandit_env.agents.base import checked_scale
from delayed_bandit_env.agents.forgetting import CHANGES, Discounting
from delayed_bandit_env.agents.thompson import best_beta_draw
from delayed_bandit_env.compilation import compilable, hot


@compilable
class DiscountedThompson(Discounting):
    """Thompson sampling on rewards that count for less as their pulls grow old.

    A reward has the weight `discount ** age of its pull`. With `n` the sum of an arm's weights, it plays the highest
    draw from `Beta(1 + weighted sum, 1 + n - weighted sum)`. It needs rewards in [0, 1]. The discount is that of
    Garivier and Moulines (2011), as in Besson, Kaufmann, Maillard and Seznec (2022).

    Args:
        discount: by default `1 - sqrt(changes / T) / 4`, for a horizon T.
        changes: how many changes of the arms to expect.
        variance: scales each posterior's variance about its mean. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(DiscountedThompson(discount=0.999), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    7.8
    """

    variance: float

    def __init__(self, discount: float | None = None, changes: float = CHANGES, variance: float = 1.0) -> None:
        super().__init__(discount, changes)
        self.variance = checked_scale(variance, "variance")

    @hot
    def choose(self, t: int) -> int:
        return best_beta_draw(self.sums, self.counts, self.variance, self.scores, self.rng)
