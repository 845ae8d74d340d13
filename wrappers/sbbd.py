"""SBBD, Algorithm 2 of the thesis (QPM-D in Joulani, György and Szepesvári 2013)."""

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.protocols import Floats, Ints, Policy, Problem


@compilable
class SBBD:
    """Feeds the base from a queue for each arm, and plays the first arm that it asks for whose queue is empty."""

    base: Policy
    prior_arms: Ints
    prior_rewards: Floats
    queues: Ledger
    sizes: Ints
    shown: Ints
    """How many rewards of each arm the base has been given."""
    request: int

    def __init__(self, base: Policy, prior_arms: Ints, prior_rewards: Floats) -> None:
        self.base = base
        self.prior_arms, self.prior_rewards = prior_arms, prior_rewards
        self.queues = Ledger()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.queues.reset(problem.n_arms)
        self.sizes = np.zeros(problem.n_arms, np.int64)
        self.shown = np.zeros(problem.n_arms, np.int64)
        for index in range(len(self.prior_arms)):
            arm, reward = int(self.prior_arms[index]), float(self.prior_rewards[index])
            if arm >= problem.n_arms:
                raise InputError("the prior data names an arm that the environment does not have")
            if not problem.reward_range[0] <= reward <= problem.reward_range[1]:
                raise InputError("the prior data has a reward outside the environment's range")
            self.observe(0, arm, reward)
        self.base.reset(problem, rng)
        self.request = NONE

    @property
    def machine_count(self) -> int:
        return 1

    @property
    def queue_sizes(self) -> Ints:
        return self.sizes.copy()

    @hot
    def act(self, step: int) -> int:
        while self.feed():
            pass
        return self.request

    @hot
    def feed(self) -> bool:
        """Give the base a reward of the arm that it asks for. False means that there is none: pull `request`."""
        if self.request == NONE:
            self.request = checked_arm(self.base.act(), len(self.sizes))
        arm = self.request
        if self.sizes[arm] == 0:
            return False
        self.sizes[arm] -= 1
        self.shown[arm] += 1
        self.request = NONE
        self.base.update(arm, self.queues.value[self.queues.take(arm)])
        return True

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        self.queues.add(arm, step, arm, reward)
        self.sizes[arm] += 1
