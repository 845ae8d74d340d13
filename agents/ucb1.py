"""UCB1 (Auer, Cesa-Bianchi and Fischer 2002): the arm with the highest `mean + sqrt(2 ln t / n)`.

`bonus` scales the second term, which gives the UCB-X heuristics. An arm without a reward comes first.
"""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import OwnClock, RealClock, Rule, best_arm, require_unit_rewards
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.protocols import Floats, Problem


class UCB1Rule(Rule):
    bonus: float
    means: Floats
    widths: Floats

    def __init__(self, bonus: float = 1.0) -> None:
        self.bonus = checks.number("bonus", bonus, 0, 1e6)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        require_unit_rewards(problem)
        self.start(problem, rng)
        self.means = np.full(problem.n_arms, math.inf)
        self.widths = np.zeros(problem.n_arms)

    @hot
    def choose(self, t: int) -> int:
        scale = self.bonus * math.sqrt(2 * math.log(t))
        scores, means, widths = self.scores, self.means, self.widths
        for arm in range(len(scores)):
            scores[arm] = means[arm] + scale * widths[arm]
        return best_arm(scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        self.means[arm] = self.sums[arm] / self.counts[arm]
        self.widths[arm] = math.sqrt(1 / self.counts[arm])


@compilable
class UCB1(UCB1Rule, OwnClock):
    """The mean plus sqrt(2 ln t / n)."""


@compilable
class DelayedUCB1(UCB1Rule, RealClock):
    """UCB1's index on the rewards that have arrived."""
