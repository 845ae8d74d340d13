"""UCB1 (Auer, Cesa-Bianchi and Fischer 2002): the arm with the highest `mean + sqrt(2 ln t / n)`.

`bonus` scales the second term, which gives the UCB-X heuristics. An arm without a reward comes first.
"""

import math

from delayed_bandit_env.agents.base import OwnClock, RealClock, checked_scale
from delayed_bandit_env.agents.index import IndexRule
from delayed_bandit_env.compilation import compilable, hot


class UCB1Rule(IndexRule):
    bonus: float

    def __init__(self, bonus: float = 1.0, sd: float | None = None) -> None:
        super().__init__(sd)
        self.bonus = checked_scale(bonus, "bonus")

    @hot
    def level(self, t: int) -> float:
        return math.sqrt(2 * math.log(t))

    @hot
    def index(self, mean: float, count: float, level: float) -> float:
        return mean + self.bonus * level / math.sqrt(count)


@compilable
class UCB1(UCB1Rule, OwnClock):
    """The mean plus sqrt(2 ln t / n).

    Plays the highest `mean + bonus * sqrt(2 ln t / n)`, where `n` is an arm's number of rewards and `t` counts
    decisions. An arm without a reward comes first. It knows nothing of delay, so it plays inside
    `DelayWrapper`. From Auer, Cesa-Bianchi and Fischer (2002).

    Args:
        bonus: scales the second term. Small values make it nearly greedy.
        sd: the rewards' standard deviation: the second term is multiplied by `2 sd`. By default it is 1/2 for rewards
            in [0, 1], half of any other finite range, and else estimated once each arm has ln T rewards.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(UCB1(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    29.2
    """


@compilable
class DelayedUCB1(UCB1Rule, RealClock):
    """UCB1's index on the rewards that have arrived.

    Plays the highest `mean + bonus * sqrt(2 ln t / n)`, where `n` is an arm's number of rewards. Only the rewards
    that have arrived count, while `t` is the real step, counted from 1 (Joulani 2012, section 4.3).

    Args:
        bonus: scales the second term. Small values make it nearly greedy.
        sd: the rewards' standard deviation: the second term is multiplied by `2 sd`. By default it is 1/2 for rewards
            in [0, 1], half of any other finite range, and else estimated once each arm has ln T rewards.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedUCB1(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    28.8
    """
