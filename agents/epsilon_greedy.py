"""Epsilon-greedy (Sutton and Barto 2018, section 2.2). An arm without a reward counts as the best."""

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import OwnClock, RealClock, Rule, any_arm, best_arm
from delayed_bandit_env.compilation import compilable, hot


class EpsilonGreedyRule(Rule):
    epsilon: float

    def __init__(self, epsilon: float = 0.1) -> None:
        self.epsilon = checks.number("epsilon", epsilon, 0, 1)

    @hot
    def choose(self, t: int) -> int:
        if self.rng.random() < self.epsilon:
            return any_arm(len(self.scores), self.rng)
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.scores[arm] = self.sums[arm] / self.counts[arm]


@compilable
class EpsilonGreedy(EpsilonGreedyRule, OwnClock):
    """Any arm with chance epsilon, and otherwise the best mean.

    An arm without a reward counts as the best. It knows nothing of delay, so it plays inside `DelayWrapper`. From
    Sutton and Barto (2018), section 2.2.

    Args:
        epsilon: the chance to play any arm.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(EpsilonGreedy(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    7.6
    """


@compilable
class DelayedEpsilonGreedy(EpsilonGreedyRule, RealClock):
    """Epsilon-greedy on the rewards that have arrived.

    Plays any arm with chance epsilon, and otherwise the best mean. An arm without a reward counts as the best. From
    Sutton and Barto (2018), section 2.2.

    Args:
        epsilon: the chance to play any arm.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedEpsilonGreedy(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    8.5
    """
