"""UCB1 (Auer, Cesa-Bianchi and Fischer 2002): the arm with the highest `mean + sqrt(2 ln t / n)`.

`bonus` scales the second term, which gives the UCB-X heuristics. An arm without a reward comes first.
"""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import OwnClock, RealClock, Rule, any_arm, best_arm
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem

_SLACK = 1e-12  # so that rounding cannot hide a tie


class UCB1Rule(Rule):
    needs = UNIT_REWARDS

    bonus: float
    means: Floats
    widths: Floats
    # Until `valid_until`, sqrt(2 ln t) lies in a narrow range, and no arm but the leader scores above `rival`.
    # While the leader clears that, a decision needs no logarithm, no root and no look at the other arms.
    leader: int
    rival: float
    least_square: float
    most_scale: float
    valid_until: int

    def __init__(self, bonus: float = 1.0) -> None:
        self.bonus = checks.number("bonus", bonus, 0, 1e6)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.means = np.full(problem.n_arms, math.inf)
        self.widths = np.zeros(problem.n_arms)
        self.leader = self.valid_until = 0
        self.rival = self.least_square = self.most_scale = 0.0

    @hot
    def choose(self, t: int) -> int:
        if t > self.valid_until:
            if self.observed == 0:
                return any_arm(len(self.scores), self.rng)
        else:
            count = self.counts[self.leader]
            shortfall = self.rival * count - self.sums[self.leader]
            if shortfall * abs(shortfall) < self.least_square * count:
                return self.leader
        self._rank(t)
        return self.leader

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        if arm != self.leader:
            self._measure(arm)
            self.rival = max(self.rival, self.means[arm] + self.most_scale * self.widths[arm] + _SLACK)

    @hot
    def _measure(self, arm: int) -> None:
        if self.counts[arm] > 0:
            self.means[arm] = self.sums[arm] / self.counts[arm]
            self.widths[arm] = math.sqrt(1 / self.counts[arm])

    @hot
    def _rank(self, t: int) -> None:
        self._measure(self.leader)
        log_t = math.log(t)
        self.least_square = self.bonus * self.bonus * 2 * log_t
        scale = math.sqrt(self.least_square)
        most = self.most_scale = self.bonus * math.sqrt(2 * (log_t + 1 / 8))
        scores, means, widths = self.scores, self.means, self.widths
        for arm in range(len(scores)):
            scores[arm] = means[arm] + scale * widths[arm]
        leader = self.leader = best_arm(scores, self.rng)
        rival = -1.0
        for arm in range(len(scores)):
            rival = max(rival, -1.0 if arm == leader else means[arm] + most * widths[arm])
        self.rival = rival + _SLACK
        self.valid_until = t + t // 8 if self.counts[leader] > 0 else 0


@compilable
class UCB1(UCB1Rule, OwnClock):
    """The mean plus sqrt(2 ln t / n).

    Plays the highest `mean + bonus * sqrt(2 ln t / n)`, where `n` is an arm's number of rewards and `t` counts
    decisions. An arm without a reward comes first. It needs rewards in [0, 1]. It knows nothing of delay, so it plays
    inside `DelayWrapper`. From Auer, Cesa-Bianchi and Fischer (2002).

    Args:
        bonus: scales the second term. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(UCB1(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    29.2
    """


@compilable
class DelayedUCB1(UCB1Rule, RealClock):
    """UCB1's index on the rewards that have arrived.

    Plays the highest `mean + bonus * sqrt(2 ln t / n)`, where `n` is an arm's number of rewards. Only the rewards
    that have arrived count, while `t` is the real step, counted from 1 (Joulani 2012, section 4.3). It needs rewards
    in [0, 1].

    Args:
        bonus: scales the second term. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedUCB1(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    28.8
    """
