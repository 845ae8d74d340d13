"""What the adversarial agents share: they sample an arm, and weigh its loss by the chance that it had."""

from typing import ClassVar

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import require_unit_rewards, weighted_arm
from delayed_bandit_env.compilation import hot
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.protocols import Floats, Problem


class LossWeights:
    rng: np.random.Generator
    horizon: int
    losses: Floats
    weights: Floats
    chance: float
    """Of the arm drawn last."""

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        require_unit_rewards(problem)
        self.rng = rng
        self.horizon = problem.horizon
        self.losses = np.zeros(problem.n_arms)
        self.weights = np.ones(problem.n_arms)
        self.restart()

    def restart(self) -> None:
        raise NotImplementedError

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


class WeightedPolicy(LossWeights):
    """Anytime by default: inside ABBD a machine sees only a share of the horizon."""

    fixed_horizon: bool
    decisions: int

    def __init__(self, fixed_horizon: bool = False) -> None:
        self.fixed_horizon = checks.flag("fixed_horizon", fixed_horizon)

    def restart(self) -> None:
        self.decisions = 0

    @hot
    def act(self) -> int:
        self.decisions += 1
        # Both policies' best fixed rate is their anytime rate at half the horizon.
        return self.draw(self.horizon / 2 if self.fixed_horizon else self.decisions, 0.0)

    @hot
    def update(self, arm: int, reward: float) -> None:
        self.losses[arm] += (1 - reward) / self.chance


class WeightedAgent(LossWeights):
    """Remembers each pull's chance until its reward arrives: the chance at arrival would bias the estimate."""

    importance_weighted: ClassVar[bool] = True
    chances: Ledger
    outstanding: int
    backlog: float

    def __init__(self) -> None:
        self.chances = Ledger()

    def restart(self) -> None:
        self.chances.reset(0)
        self.outstanding = 0
        self.backlog = 0.0

    @hot
    def act(self, step: int) -> int:
        self.backlog += self.outstanding
        arm = self.draw(step + 1, self.backlog)
        self.chances.add(step, step, arm, self.chance)
        self.outstanding += 1
        return arm

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        slot = self.chances.take(step)
        if slot == NONE:
            raise checks.InputError("observe got a reward for a step that has no pull waiting for one")
        self.losses[arm] += (1 - reward) / self.chances.value[slot]
        self.outstanding -= 1
