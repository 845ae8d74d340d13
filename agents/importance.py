"""What the adversarial agents share: they sample an arm, and weigh its loss by the chance that it had."""

from typing import ClassVar

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import weighted_arm
from delayed_bandit_env.agents.interface import Algorithm, BuiltInAgent, BuiltInPolicy
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.game.ledger import Ledger
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem


class LossWeights(Algorithm):
    needs = UNIT_REWARDS
    remembers_pulls = True

    rng: np.random.Generator
    horizon: int
    losses: Floats
    weights: Floats
    chance: float
    """Of the arm drawn last."""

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


class WeightedPolicy(LossWeights, BuiltInPolicy):
    """Anytime by default: inside ABBD a machine sees only a share of the horizon."""

    fixed_horizon: bool
    decisions: int

    def __init__(self, fixed_horizon: bool = False) -> None:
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
        self.losses[arm] += (1 - reward) / self.chance


class WeightedAgent(LossWeights, BuiltInAgent):
    """Remembers each pull's chance until its reward arrives: the chance at arrival would bias the estimate."""

    importance_weighted: ClassVar[bool] = True
    chances: Ledger
    outstanding: int
    backlog: float

    def __init__(self) -> None:
        self.chances = Ledger()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.chances.reset(0)
        self.outstanding = 0
        self.backlog = 0.0

    @hot
    def _choose(self, step: int) -> int:
        self.backlog += self.outstanding
        arm = self.draw(step + 1, self.backlog)
        self.chances.add(step, step, arm, self.chance)
        self.outstanding += 1
        return arm

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self.losses[arm] += (1 - reward) / self.chances.value[self.chances.take(step)]
        self.outstanding -= 1
