"""UCB and KL-UCB for delayed conversions (Vernade, Cappé and Perchet 2017). They are told the delay law.

Only successes count. With F the law of their delay, an arm's exposure is `Ñ = Σ F(age of each pull)`, and
its rate `θ = successes / Ñ`. F is rounded to 64 equal levels, so a step costs the same however long delays are.
"""

import math
from typing import ClassVar

import numpy as np

from delayed_bandit_env.agents.base import CountsPulls, best_arm, checked_scale
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import CHECKING, compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS, require_delay_law
from delayed_bandit_env.protocols import Floats, Ints, Problem

LEVELS = 64


@hot
def poisson_upper(successes: float, level: float) -> float:
    """The largest m with `s ln(s / m) + m - s <= level`, by Newton's method from above."""
    if successes <= 0 or level <= 0:
        return successes + level
    upper = successes + level + math.sqrt(2 * successes * level)
    while True:
        change = (successes * math.log(successes / upper) + upper - successes - level) / (1 - successes / upper)
        upper -= change
        if not change > 1e-5 * upper:
            return upper


class Exposure(CountsPulls):
    needs = UNIT_REWARDS

    informed: ClassVar[bool] = True
    scale: float = 1.0
    ages: Ints
    """The age at which a pull reaches each level of F."""
    level_size: float
    recent: Ints
    reached: Ints

    def __init__(self, scale: float = 1.0) -> None:
        self.scale = checked_scale(scale)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        require_delay_law(problem)
        cdf = problem.delay_cdf
        self.level_size = cdf[-1] / LEVELS
        self.ages = np.zeros(LEVELS, np.int64)
        age = 0
        for level in range(LEVELS):
            while cdf[age] < (level + 0.5) * self.level_size:
                age += 1
            self.ages[level] = age
        size = 1
        while size <= age:
            size *= 2
        self.recent = np.zeros(size, np.int64)
        self.reached = np.zeros(problem.n_arms, np.int64)

    def score_arms(self, level: float) -> None:
        """Put each arm's index in `scores`, for the level ln t."""
        raise NotImplementedError

    @hot
    def choose(self, t: int) -> int:
        if CHECKING:  # noqa: SIM102 - the compiler drops only a plain `if CHECKING:`
            if t != self._next_step + 1:
                raise InputError(
                    "this agent ages its pulls step by step, so it must act at step {} next", self._next_step
                )
        last_step, mask = t - 2, len(self.recent) - 1
        self.recent[last_step & mask] = self.last_pulled
        for level in range(LEVELS):
            if self.ages[level] <= last_step:
                self.reached[self.recent[last_step - self.ages[level] & mask]] += 1
        self.score_arms(math.log(t))
        return best_arm(self.scores, self.rng)


@compilable
class ConversionUCB(Exposure):
    """The rate corrected for delay, plus sqrt(N / Ñ) sqrt(ln t / (2 Ñ)).

    It is told the law F of a success's delay. For an arm's N pulls, `Ñ = Σ F(age of each pull)`, and the corrected
    rate is `successes / Ñ`. It needs rewards in [0, 1]. From Vernade, Cappé and Perchet (2017).

    Args:
        scale: scales the bonus. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(ConversionUCB(), "DelayedConversion-v0", seed=0).pseudo_regret, 1)
    107.5
    """

    @hot
    def score_arms(self, level: float) -> None:
        for arm in range(len(self.scores)):
            exposure = self.reached[arm] * self.level_size
            if exposure > 0:
                self.scores[arm] = (self.sums[arm] + self.scale * math.sqrt(self.pulls[arm] * level / 2)) / exposure


@compilable
class ConversionKLUCB(Exposure):
    """The highest rate that a Poisson confidence bound on the corrected rate allows.

    It is told the law F of a success's delay, and plays the highest q with `Ñ (θ ln(θ / q) + q - θ) <= ln t`, where
    `Ñ = Σ F(age of each pull)` and `θ = successes / Ñ`. A rate cannot pass 1, so q is capped there. It needs rewards in
    [0, 1]. From Vernade, Cappé and Perchet (2017).

    Args:
        scale: scales the level ln t. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(ConversionKLUCB(), "DelayedConversion-v0", seed=0).pseudo_regret, 1)
    39.1
    """

    @hot
    def score_arms(self, level: float) -> None:
        scores: Floats = self.scores
        top, level = 0.0, self.scale * level
        for offset in range(len(scores)):
            arm = self.last_pulled + offset  # the likely winner first, so that fewer arms need solving
            arm -= len(scores) if arm >= len(scores) else 0
            exposure, successes = self.reached[arm] * self.level_size, self.sums[arm]
            if exposure > 0:
                scores[arm] = (successes + level + math.sqrt(2 * successes * level)) / exposure
                if scores[arm] >= top:
                    scores[arm] = min(poisson_upper(successes, level) / exposure, 1.0)
            top = max(top, scores[arm])
