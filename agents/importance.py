"""What the adversarial agents share: they sample an arm, and weigh its loss by the chance that it had."""

import math
from typing import ClassVar

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import weighted_arm
from delayed_bandit_env.agents.interface import Algorithm, BuiltInAgent, BuiltInPolicy
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem


class LossWeights(Algorithm):
    needs = UNIT_REWARDS
    remembers_pulls = True

    rate: float = 1.0
    """Multiplies each loss, which is the same as multiplying the learning rate."""
    rng: np.random.Generator
    horizon: int
    losses: Floats
    weights: Floats
    chance: float
    """Of the arm drawn last."""

    def __init__(self, rate: float) -> None:
        self.rate = checks.number("rate", rate, 0, 1000)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.rng = rng
        self.horizon = problem.horizon
        self.losses = np.zeros(problem.n_arms)
        self.weights = np.ones(problem.n_arms)

    def weigh(self, t: float, backlog: float) -> float:
        """Fill `weights` for decision `t`, and return their sum.

        `backlog` is the feedback outstanding at each decision, summed over the decisions so far.
        """
        raise NotImplementedError

    @hot
    def draw(self, t: float, backlog: float) -> int:
        total = self.weigh(t, backlog)
        arm = weighted_arm(self.weights, total, self.rng)
        self.chance = self.weights[arm] / total
        return arm

    @hot
    def charge(self, arm: int, reward: float, chance: float) -> None:
        self.losses[arm] += self.rate * (1 - reward) / chance


class WeightedPolicy(LossWeights, BuiltInPolicy):
    """Anytime by default: inside ABBD a machine sees only a share of the horizon."""

    fixed_horizon: bool
    decisions: int

    def __init__(self, fixed_horizon: bool = False, rate: float = 1.0) -> None:
        super().__init__(rate)
        self.fixed_horizon = checks.flag("fixed_horizon", fixed_horizon)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.decisions = 0

    @hot
    def _choose(self) -> int:
        self.decisions += 1
        # Both policies' best fixed rate is their anytime rate at half the horizon.
        return self.draw(self.horizon / 2 if self.fixed_horizon else self.decisions, 0.0)

    @hot
    def _learn(self, arm: int, reward: float) -> None:
        self.charge(arm, reward, self.chance)


class WeightedAgent(LossWeights, BuiltInAgent):
    """Remembers each pull's chance until its reward arrives: the chance at arrival would bias the estimate."""

    importance_weighted: ClassVar[bool] = True
    skipping: bool
    chances: Ledger
    awaited_from: int
    """Earlier pulls were skipped: they are no longer outstanding, though their losses count if they come."""
    outstanding: int
    backlog: float

    def __init__(self, rate: float = 1.0, skipping: bool = False) -> None:
        super().__init__(rate)
        self.skipping = checks.flag("skipping", skipping)
        self.chances = Ledger()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.chances.reset(0)
        self.outstanding = self.awaited_from = 0
        self.backlog = 0.0

    @hot
    def _choose(self, step: int) -> int:
        self.backlog += self.outstanding
        arm = self.draw(step + 1, self.backlog)
        self.chances.add(step, step, arm, self.chance)
        self.outstanding += 1
        if self.skipping:
            self._skip_overdue(step)
        return arm

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self.charge(arm, reward, self.chances.value[self.chances.take(step)])
        self.outstanding -= 1 if step >= self.awaited_from else 0

    @hot
    def _skip_overdue(self, now: int) -> None:
        chances, patience = self.chances, math.sqrt(self.backlog / math.log(max(len(self.losses), 2)))
        while now - self.awaited_from > patience:
            step = self.awaited_from
            slot = chances.take(step)
            if slot != NONE:
                chances.add(step, step, chances.item[slot], chances.value[slot])  # put back for a late reward
                self.outstanding -= 1
            self.awaited_from += 1
