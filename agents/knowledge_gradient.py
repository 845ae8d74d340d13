"""The online knowledge gradient (Ryzhov, Powell and Frazier 2012), with Beta posteriors."""

from delayed_bandit_env.agents.base import best_arm
from delayed_bandit_env.agents.posterior import LooksAhead
from delayed_bandit_env.compilation import compilable, hot


@hot
def expected_rise(mean: float, weight: float, rival: float) -> float:
    """Of the best posterior mean, from one more reward of an arm whose Beta(a, b) has `a + b = weight`.

    `rival` is the best mean of the other arms. Only a reward that takes the arm past it changes the choice.
    """
    if mean < rival:
        return mean * max(0.0, (mean * weight + 1) / (weight + 1) - rival)
    return (1 - mean) * max(0.0, rival - mean * weight / (weight + 1))


@compilable
class KnowledgeGradient(LooksAhead):
    """The posterior mean, plus what one more reward would be worth in the steps left.

    Plays the highest `mean + scale m rise`. The mean is that of `Beta(1 + sum, 1 + n - sum)`, m is the steps left, and
    the rise is that expected in the best mean from one more reward of this arm. It needs rewards in [0, 1]. After
    Ryzhov, Powell and Frazier (2012), whose rule is for normal rewards.

    Args:
        scale: scales the second term. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(KnowledgeGradient(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    5.2
    """

    @hot
    def choose(self, t: int) -> int:
        means = self.means
        first = second = 0.0
        for arm in range(len(means)):
            first, second = max(first, means[arm]), max(second, min(first, means[arm]))
        worth = self.scale * self.steps_left(t)
        for arm in range(len(means)):
            rival = second if means[arm] == first else first
            self.scores[arm] = means[arm] + worth * expected_rise(means[arm], self.counts[arm] + 2, rival)
        return best_arm(self.scores, self.rng)
