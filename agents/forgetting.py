"""What the agents for changing arms share. They age a reward from its pull, however late it arrives."""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import RealClock, best_arm
from delayed_bandit_env.agents.klucb import kl, kl_upper
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem

CHANGES = 4.0
"""As many as in Problems 1 and 2 of Besson, Kaufmann, Maillard and Seznec (2022)."""
_FORGOTTEN = 1e-30
"""A count below this is dropped, long before it could underflow."""


def checked_changes(changes: float, other: str, value: object) -> float:
    """`changes` only serves to set the `other` parameter."""
    if value is not None and changes != CHANGES:
        raise InputError(f"give {other} or changes, not both")
    return checks.number("changes", changes, 1e-12, checks.MAX_HORIZON)


@hot
def best_kl_bound(counts: Floats, sums: Floats, level: float, scores: Floats, rng: np.random.Generator) -> int:
    """KL-UCB's choice. Its counts and level can fall, so `IndexRule`'s shortcuts do not hold."""
    top = 0.0
    for arm in range(len(scores)):
        if counts[arm] > 0:
            mean, budget = min(max(sums[arm] / counts[arm], 0.0), 1.0), level / counts[arm]
            near = top - 1e-7  # lower by more than the solver's error, so that no tie is missed
            beaten = mean < near and kl(mean, near) > budget
            scores[arm] = mean if beaten else kl_upper(mean, budget)
        else:
            scores[arm] = math.inf
        top = max(top, scores[arm])
    return best_arm(scores, rng)


class Discounting(RealClock):
    """Every count and sum shrinks by one factor at each step."""

    needs = UNIT_REWARDS

    discount: float | None
    changes: float
    factor: float
    now: int
    """A pull of this step has weight 1."""

    def __init__(self, discount: float | None, changes: float) -> None:
        self.discount = None if discount is None else checks.number("discount", discount, 0, 1)
        self.changes = checked_changes(changes, "discount", discount)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.factor, self.now = 1 - math.sqrt(min(self.changes / problem.horizon, 1.0)) / 4, 0
        if self.discount is not None:
            self.factor = self.discount

    @hot
    def _choose(self, step: int) -> int:
        self._age_to(step - 1)
        return self.choose(step + 1)

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self._age_to(step)
        weight = math.pow(self.factor, float(self.now - step))
        if weight > _FORGOTTEN:
            self.counts[arm] += weight
            self.sums[arm] += weight * reward

    @hot
    def _age_to(self, step: int) -> None:
        if step > self.now:
            shrink, self.now = math.pow(self.factor, float(step - self.now)), step
            for arm in range(len(self.counts)):
                self.counts[arm] *= shrink if self.counts[arm] * shrink > _FORGOTTEN else 0.0
                self.sums[arm] *= shrink if self.sums[arm] * shrink > _FORGOTTEN else 0.0
