"""IMED (Honda and Takemura 2015): the least `n kl(mean, best mean) + ln n`."""

import math

from delayed_bandit_env.agents.base import RealClock, best_arm, checked_scale
from delayed_bandit_env.agents.klucb import kl
from delayed_bandit_env.agents.noise import SubGaussianRule
from delayed_bandit_env.compilation import compilable, hot


@compilable
class IMED(SubGaussianRule, RealClock):
    """The arm with the least evidence that it is not the best.

    Plays the least `n kl(mean, best mean) + scale ln n`, over each arm's `n` rewards so far. An arm without a reward
    comes first. The divergence is Bernoulli for rewards in [0, 1], and otherwise normal. From Honda and Takemura
    (2015).

    Args:
        scale: the weight of ln n. Small values make it nearly greedy.
        sd: the rewards' standard deviation, which selects the normal divergence. See `UCB1`.

    >>> from delayed_bandit_env import play
    >>> round(play(IMED(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    4.2
    """

    scale: float

    def __init__(self, scale: float = 1.0, sd: float | None = None) -> None:
        super().__init__(sd)
        self.scale = checked_scale(scale)

    @hot
    def choose(self, t: int) -> int:
        counts, sums = self.counts, self.sums
        best, sd = -math.inf, self.noise()
        for arm in range(len(counts)):
            if counts[arm] > 0:
                best = max(best, sums[arm] / counts[arm])
        for arm in range(len(counts)):
            count = counts[arm]
            if count >= self.least_count:
                self.scores[arm] = -count * self._divergence(sums[arm] / count, best, sd) - self.scale * math.log(count)
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.pool(arm, reward)

    @hot
    def _divergence(self, mean: float, best: float, sd: float) -> float:
        if mean == best:
            return 0.0
        if self.bounded:
            return kl(mean, best)
        distance = (best - mean) / sd if sd > 0 else math.inf
        return distance * distance / 2
