"""SDB, from the Queue Method (Mandel, Liu, Brunskill and Popović 2015).

The base is fed as in SBBD, but the arm that is played may follow a heuristic. The default sampling rule is
a reconstruction that meets the proofs in the paper's appendix.
"""

from typing import Protocol

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.compilation.primitives import checked_arm, tell_redirected
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.players.descriptions import BUILT_IN
from delayed_bandit_env.protocols import Agent, Ints, Problem
from delayed_bandit_env.wrappers.sbbd import SBBD


class SamplingRule(Protocol):
    def choose(self, request: int, advice: int, unshown: Ints, longest: int, rng: np.random.Generator) -> int:
        """The arm to play, given the base's request, the heuristic's advice, and the paper's S and B."""


@compilable
class BoundedSurplus:
    """Follows the heuristic less as the pulls of its arm that the base has not seen near the longest delay."""

    alpha: float

    def __init__(self, alpha: float = 0.01) -> None:
        self.alpha = checks.number("alpha", alpha, 0, 1)

    @hot
    def choose(self, request: int, advice: int, unshown: Ints, longest: int, rng: np.random.Generator) -> int:
        """The heuristic's `advice` with chance `(1 - alpha) (1 - unshown / longest)`, or else the base's `request`."""
        return advice if rng.random() * longest < (1 - self.alpha) * (longest - unshown[advice]) else request


BUILT_IN["bounded-surplus"] = BoundedSurplus


@compilable
class SDB:
    queues: SBBD
    heuristic: Agent
    rule: SamplingRule
    update_every: int
    next_update: int
    held: Ledger
    """Arrivals since the last update."""
    pulls: Ints
    """Prior data included."""
    unshown: Ints
    """The paper's S, as of the last update."""
    longest: int
    """The paper's B: the longest wait from a pull to the update that used it. No delay counts as 1."""
    rng: np.random.Generator

    def __init__(self, queues: SBBD, heuristic: Agent, rule: SamplingRule, update_every: int) -> None:
        self.queues, self.heuristic, self.rule = queues, heuristic, rule
        self.update_every = checks.whole("update_every", update_every, 1, checks.MAX_HORIZON)
        self.held = Ledger()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.queues.reset(problem, rng)
        self.heuristic.reset(problem, rng)
        self.held.reset(0)
        self.pulls = self.queues.sizes.copy()
        self.unshown = self.pulls.copy()
        self.next_update, self.longest, self.rng = 0, 1, rng

    @property
    def machine_count(self) -> int:
        return 1

    @property
    def queue_sizes(self) -> Ints:
        return self.queues.queue_sizes

    @hot
    def act(self, step: int) -> int:
        if step >= self.next_update:
            self._update(step)
        advice = checked_arm(self.heuristic.act(step), len(self.pulls))
        choice = self.rule.choose(self.queues.request, advice, self.unshown, self.longest, self.rng)
        arm = checked_arm(choice, len(self.pulls))
        if arm != advice:
            tell_redirected(self.heuristic, step, advice, arm)
        self.pulls[arm] += 1
        return arm

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        self.held.add(0, step, arm, reward)

    @hot
    def _update(self, now: int) -> None:
        held = self.held
        slot = held.take(0)
        while slot != NONE:
            step, arm, reward = int(held.step[slot]), int(held.item[slot]), held.value[slot]
            self.longest = max(self.longest, now - step)
            self.queues.observe(step, arm, reward)
            self.heuristic.observe(step, arm, reward)
            slot = held.take(0)
        self.queues.act(now)
        for arm in range(len(self.pulls)):
            self.unshown[arm] = self.pulls[arm] - self.queues.shown[arm]
        self.next_update = now + self.update_every
