"""What the built-in agents share: a tally of rewards, ways to pick an arm, and the two clocks."""

import math

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.agents.interface import Algorithm, BuiltInAgent, BuiltInPolicy, Redirectable
from delayed_bandit_env.compilation import CHECKING, hot
from delayed_bandit_env.protocols import Floats, Problem


def checked_scale(value: float, name: str = "scale") -> float:
    return checks.number(name, value, 0, 1e6)


@hot
def any_arm(n_arms: int, rng: np.random.Generator) -> int:
    return int(rng.random() * n_arms)


@hot
def best_arm(scores: Floats, rng: np.random.Generator) -> int:
    """The arm with the highest score. Ties are broken uniformly at random."""
    best, top, ties = 0, scores[0], 1
    for arm in range(1, len(scores)):
        score = scores[arm]
        if score >= top:
            ties = ties + 1 if score == top else 1
            best, top = arm, score
    return best if ties == 1 else _tied_before(scores, best, any_arm(ties, rng))


@hot
def _tied_before(scores: Floats, arm: int, places: int) -> int:
    top = scores[arm]
    while places:
        arm -= 1
        places -= 1 if scores[arm] == top else 0
    return arm


@hot
def weighted_arm(weights: Floats, total: float, rng: np.random.Generator) -> int:
    """An arm drawn in proportion to `weights`, whose sum in order is `total`."""
    point = rng.random() * total
    arm, passed = 0, 0.0
    for index in range(len(weights) - 1):
        passed += weights[index]
        arm += 1 if passed <= point else 0
    return arm


class Rule(Algorithm):
    """Chooses from the rewards observed so far. One rule serves as a `Policy` and as a delayed `Agent`."""

    rng: np.random.Generator
    observed: int
    counts: Floats
    sums: Floats
    scores: Floats

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.rng = rng
        self.observed = 0
        self.counts = np.zeros(problem.n_arms)
        self.sums = np.zeros(problem.n_arms)
        self.scores = np.full(problem.n_arms, math.inf)

    def choose(self, t: int) -> int:
        """The arm for decision `t`, counted from 1."""
        raise NotImplementedError

    @hot
    def refresh(self, arm: int, reward: float) -> None:
        """Called after each reward is tallied."""

    @hot
    def tally(self, arm: int, reward: float) -> None:
        """Count a reward. Call it yourself for data from before the run, which belongs to no step."""
        if CHECKING:
            arm, reward = self._checked(arm, reward)
        self.observed += 1
        self.counts[arm] += 1
        self.sums[arm] += reward
        self.refresh(arm, reward)


class OwnClock(Rule, BuiltInPolicy):
    """The rule as a non-delayed policy: time is the number of rewards that it has been given."""

    @hot
    def _choose(self) -> int:
        return self.choose(self.observed + 1)

    @hot
    def _learn(self, arm: int, reward: float) -> None:
        self.tally(arm, reward)


class RealClock(Rule, BuiltInAgent):
    """The rule as a delayed agent: the rewards that have arrived, and the real time (thesis, section 4.3)."""

    @hot
    def _choose(self, step: int) -> int:
        return self.choose(step + 1)

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self.tally(arm, reward)


class CountsPulls(RealClock, Redirectable):
    """A delayed agent that also looks at its pulls, answered or not."""

    pulls: Floats
    last_pulled: int

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.pulls = np.zeros(problem.n_arms)
        self.last_pulled = 0

    @hot
    def _choose(self, step: int) -> int:
        arm = self.last_pulled = self.choose(step + 1)
        self.pulls[arm] += 1
        return arm

    @hot
    def _redirect(self, step: int, chosen: int, played: int) -> None:
        self.pulls[chosen] -= 1
        self.pulls[played] += 1
        self.last_pulled = played
