"""KL-UCB (Garivier and Cappé 2011): the largest q with `n kl(mean, q) <= ln t + c ln ln t`.

The choice is that of solving every arm's index at every step, but most steps solve none. An index is
concave in the level, so its tangent from the last solve bounds it, and the leader usually clears all bounds.
"""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import OwnClock, RealClock, Rule, any_arm, best_arm
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem


@hot
def exploration_level(t: int, c: float) -> float:
    """0 while the formula is undefined or negative."""
    log_t = math.log(t)
    return max(log_t + c * math.log(log_t), 0.0) if t > 1 else 0.0


@hot
def kl_upper(mean: float, budget: float) -> float:
    """The largest q with kl(mean, q) <= budget."""
    if mean >= 1 or budget <= 0:
        return mean
    if mean < 1e-12:
        return 1 - math.exp(-budget)
    # Halley's method in w = ln((1 - mean) / (1 - q)), where kl is close to linear, from its series about 0.
    rest = 1 - mean
    w = math.sqrt(2 * mean * budget / rest) + (1 + rest) * budget / (3 * rest)
    while True:
        gap = rest * math.exp(-w)
        q = 1 - gap
        excess = rest * w - mean * math.log(q / mean) - budget
        lead = q - mean
        change = excess * q * lead / max(lead * lead - 0.5 * excess * mean * gap, 0.5 * lead * lead)
        if not abs(change) > 1e-3 * min(w, 1.0) + 1e-12 * w:
            return 1 - gap * (1 + change * (1 + 0.5 * change))
        w -= change


@hot
def surely_exceeds(mean: float, count: float, level: float, rival: float) -> bool:
    """Whether the index is above `rival`, by a bound on kl without logarithms: 1 / (q (1 - q)) is convex."""
    near, far = mean * (1 - mean), rival * (1 - rival)
    return mean > rival or (far > 0 and count * (rival - mean) ** 2 * (far + 2 * near) < 6 * level * near * far)


class KLUCBRule(Rule):
    needs = UNIT_REWARDS

    c: float
    leader: int
    intercepts: Floats
    slopes: Floats

    def __init__(self, c: float = 3.0) -> None:
        self.c = checks.number("c", c, 0, 1000)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.leader = 0
        self.intercepts = np.full(problem.n_arms, math.inf)
        self.slopes = np.zeros(problem.n_arms)

    @hot
    def choose(self, t: int) -> int:
        if self.observed == 0:
            return any_arm(len(self.scores), self.rng)
        level = exploration_level(t, self.c)
        scores, leader = self.scores, self.leader
        for arm in range(len(scores)):
            scores[arm] = self.intercepts[arm] + self.slopes[arm] * level
        rival = self._runner_up()
        top = self._score_against(leader, level, rival)
        if top <= rival:
            scores[leader] = top
            self._solve_contenders(level)
            self.leader = best_arm(scores, self.rng)
        return self.leader

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.intercepts[arm] = math.inf

    @hot
    def _solve_contenders(self, level: float) -> None:
        """Replace each bound in `scores` that reaches the best index so far with the arm's index."""
        scores, counts, sums, top = self.scores, self.counts, self.sums, self.leader
        for arm in range(len(scores)):
            if arm != self.leader and scores[arm] >= scores[top]:
                twins = counts[arm] == counts[top] and sums[arm] == sums[top]
                scores[arm] = scores[top] if twins else self._solve(arm, level)
                top = arm if scores[arm] > scores[top] else top

    @hot
    def _runner_up(self) -> float:
        rival = self.scores[self.leader] = -1.0
        for arm in range(len(self.scores)):
            rival = max(rival, self.scores[arm])
        return rival

    @hot
    def _score_against(self, arm: int, level: float, rival: float) -> float:
        """The arm's index, or infinity where that is surely above `rival`."""
        count = self.counts[arm]
        if count > 0 and surely_exceeds(self.sums[arm] / count, count, level, rival):
            return math.inf
        return self._solve(arm, level)

    @hot
    def _solve(self, arm: int, level: float) -> float:
        count = self.counts[arm]
        if count == 0:
            return math.inf
        mean = self.sums[arm] / count
        index = kl_upper(mean, level / count)
        if index > mean or mean == 1:
            slack = 1e-7 * (1 - index) + 1e-15  # for the solver's error
            self.slopes[arm] = index * (1 - index) / max((index - mean) * count, 1e-300)
            self.intercepts[arm] = index - self.slopes[arm] * level + slack
        return index


@compilable
class KLUCB(KLUCBRule, OwnClock):
    """The highest mean that a Bernoulli confidence bound allows.

    Plays the highest q with `n kl(mean, q) <= ln t + c ln ln t`, where `n` is an arm's number of rewards and `t`
    counts decisions. It needs rewards in [0, 1]. It knows nothing of delay, so it plays inside `DelayWrapper`. From
    Garivier and Cappé (2011).

    Args:
        c: the weight of ln ln t. The paper's theorem needs 3, and its experiments use 0.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(KLUCB(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    15.7
    """


@compilable
class DelayedKLUCB(KLUCBRule, RealClock):
    """KL-UCB's index on the rewards that have arrived.

    Plays the highest q with `n kl(mean, q) <= ln t + c ln ln t`, where `n` is an arm's number of rewards. Only the
    rewards that have arrived count, while `t` is the real step, counted from 1 (Joulani 2012, section 4.3). It needs
    rewards in [0, 1].

    Args:
        c: the weight of ln ln t. The paper's theorem needs 3, and its experiments use 0.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedKLUCB(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    20.0
    """
