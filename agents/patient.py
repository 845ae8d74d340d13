"""PatientBandits (Gael Manegueu, Vernade, Carpentier and Valko 2020).

The index is `sum seen / N + sqrt(2 ln(2 K T³) / N) + 2 N^-min(alpha, 1/2)`, where N counts pulls.
The last term covers what is still missing if the delays' tail falls like `d^-alpha`.
"""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import CountsPulls, best_arm, checked_scale
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Problem


@compilable
class PatientBandits(CountsPulls):
    """UCB on all pulls, with a second bonus for the rewards that are still missing.

    Plays the highest `sum / N + sqrt(2 ln(2 K T³) / N) + 2 N^-min(alpha, 1/2)`, for N pulls of the arm, K arms and a
    horizon T. It needs rewards in [0, 1]. From Gael Manegueu, Vernade, Carpentier and Valko (2020).

    Args:
        alpha: how fast the delays' tail is taken to fall, as `d^-alpha`.
        scale: scales both bonuses. Small values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> round(play(PatientBandits(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    44.6
    """

    needs = UNIT_REWARDS

    alpha: float
    scale: float = 1.0
    confidence: float

    def __init__(self, alpha: float = 0.5, scale: float = 1.0) -> None:
        self.alpha = checks.positive("alpha", alpha)
        self.scale = checked_scale(scale)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.confidence = 2 * (math.log(2 * problem.n_arms) + 3 * math.log(problem.horizon))

    @hot
    def choose(self, t: int) -> int:
        self.refresh(self.last_pulled, 0.0)
        return best_arm(self.scores, self.rng)

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        pulls = self.pulls[arm]
        if pulls > 0:
            missing = 2 * (math.pow(pulls, -self.alpha) if self.alpha < 0.5 else 1 / math.sqrt(pulls))
            radius = math.sqrt(self.confidence / pulls)
            self.scores[arm] = self.sums[arm] / pulls + self.scale * radius + self.scale * missing
