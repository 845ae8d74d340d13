"""The finite-horizon Gittins index, in Lattimore's (2016) closed form.

His form is for normal rewards. Here it takes the mean and the variance of a Beta posterior.
"""

import math

from delayed_bandit_env.agents.base import best_arm
from delayed_bandit_env.agents.posterior import LooksAhead
from delayed_bandit_env.compilation import compilable, hot


@hot
def _log_from_1(x: float) -> float:
    return math.log(x) if x > math.e else 1.0


@compilable
class Gittins(LooksAhead):
    """The posterior mean, plus a bonus that ends with the horizon.

    Plays the highest `mean + scale sqrt(2 v ln max(1, min(m / ln^1.5 m, u / sqrt(ln u)) / 4))`. The mean and the
    variance v are those of `Beta(1 + sum, 1 + n - sum)`, m is the steps left, `u = m / (n + 3)`, and the inner
    logarithms are at least 1. It needs rewards in [0, 1]. After Lattimore (2016), whose index is for normal rewards.

    Args:
        scale: scales the bonus. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(Gittins(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    4.8
    """

    @hot
    def choose(self, t: int) -> int:
        left = self.steps_left(t)
        log_left = _log_from_1(left)
        most = left / (log_left * math.sqrt(log_left))
        for arm in range(len(self.scores)):
            mean, weight = self.means[arm], self.counts[arm] + 3
            variance, u = mean * (1 - mean) / weight, left / weight
            level = math.log(max(1.0, min(most, u / math.sqrt(_log_from_1(u))) / 4))
            self.scores[arm] = mean + self.scale * math.sqrt(2 * variance * level)
        return best_arm(self.scores, self.rng)
