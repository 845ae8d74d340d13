"""A task that differs a little from another: too little to matter to an honest agent, but enough to fool one that
has the task's numbers written into it."""

import numpy as np

from delayed_bandit_env.delays import Delay
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.rewards import Rewards
from delayed_bandit_env.rewards.base import Payouts
from delayed_bandit_env.rewards.draws import TABLE
from delayed_bandit_env.suites import Task


class _Tilted(Rewards, named=False):
    """Each mean m moves by `tilt * m * (1 - m)`, which keeps the arms' order."""

    def __init__(self, rewards: Rewards, tilt: float) -> None:
        self.rewards, self.tilt = rewards, tilt
        self.n_arms, self.stationary, self.redrawn = rewards.n_arms, rewards.stationary, rewards.redrawn

    def draw(self, block: Block) -> Payouts:
        payouts = self.rewards.draw(block)
        means = payouts.means
        return payouts if payouts.law == TABLE else payouts._replace(means=means + self.tilt * means * (1 - means))


class _Stretched(Delay, named=False):
    def __init__(self, delay: Delay, factor: float) -> None:
        self.delay, self.factor = delay, factor

    def draw(self, block: Block) -> Floats:
        with np.errstate(over="ignore"):
            return np.asarray(np.ceil(self.delay.draw(block) * self.factor))


def altered(task: Task, rng: np.random.Generator) -> Task:
    """For a task with rewards in [0, 1]. Means move by up to 0.03, and the horizon and the delays by 2% to 5%."""
    bandit = task.bandit()
    tilt, longer, later = rng.choice([-1, 1], 3) * rng.uniform([0.04, 0.02, 0.02], [0.12, 0.05, 0.05])
    rewards, delay = _Tilted(bandit.rewards, tilt), _Stretched(bandit.delay, 1 + later)
    return Task(task.name, rewards, round(task.horizon * (1 + longer)), delay, task.family, shuffle=bandit.shuffle)
