"""Anticipate: an index that knows the horizon, the pulls in flight, the other arms and what silence says.

docs/anticipate.md explains the rule. It has no proved regret bound.
"""

import math
from typing import NamedTuple

import numpy as np

from delayed_bandit_env.agents.base import best_arm
from delayed_bandit_env.agents.interface import Redirectable
from delayed_bandit_env.agents.silence import Silence
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.needs import UNIT_REWARDS
from delayed_bandit_env.protocols import Floats, Problem


class Tuning(NamedTuple):
    """One setting for all tasks, found on the random family in `benchmarks/random_tasks.py`."""

    level: float = 0.3
    """The share of the logarithm that an arm's confidence level gets when few steps are left."""
    patience: float = 0.15
    """How soon that share rises to 1, which long horizons need."""
    outlook: float = 1.0
    """The steps left are multiplied by this,"""
    crowding: float = 0.4
    """and divided by this power of the number of arms."""
    in_flight: float = 1.5
    """How much a pull without an answer narrows the bonus, where 1 is as much as an answered one."""
    overdue: float = 0.03
    """The share of that which is left once the pull is overdue, and so probably lost."""
    wait: float = 2.0
    """A pull becomes overdue after between one and two times this many mean delays."""
    skew: float = 0.8
    """How far from the mean towards the index the variance is taken."""
    spread: float = 1.7
    """The variance of the arms' log-odds, before any evidence."""
    spread_weight: float = 0.5
    """How many arms' worth of evidence that guess is."""
    least_spread: float = 0.06
    """The least share of that guess that is kept, because one arm may stand out from many alike."""
    threshold: float = 3.0
    """How many standard errors it takes to believe that delay and outcome are related."""


@compilable
class Anticipate(Redirectable):
    """Looks ahead to the horizon, counts pulls in flight, pools the arms, and reads silence.

    Plays the highest q above the arm's posterior mean m with `(q - m)² = 2 level variance / n`. Pulls in flight add
    to n, and the level falls as the horizon nears. It has one setting for all tasks, and no proved regret bound. It
    needs rewards in [0, 1]. From this project, in docs/anticipate.md.

    >>> from delayed_bandit_env import play
    >>> round(play(Anticipate(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    19.7
    """

    needs = UNIT_REWARDS

    tuning: Tuning
    silence: Silence
    rng: np.random.Generator
    horizon: int
    now: int
    pulls: Floats
    counts: Floats
    sums: Floats
    scores: Floats
    evidence: Floats
    """`counts`, and what the arm's silent pulls are worth."""
    payoff: Floats
    """`sums`, and what those pulls presumably paid."""
    waited: float
    """The sum of the delays seen."""
    # The rest is brought up to date by `_refit`, each time that the clock has grown by a small share.
    next_refit: int
    marked_at: int
    marked: Floats
    """`pulls` at step `marked_at`."""
    old_pulls: Floats
    """`pulls` at the mark before that."""
    censored: bool
    steps_left: float
    prior_mean: float
    prior_weight: float
    dispersion: float
    """The rewards' variance, as a share of the most that their mean allows."""

    def __init__(self) -> None:
        self.tuning = Tuning()
        self.silence = Silence()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.silence.reset(problem.n_arms, problem.horizon, self.tuning.threshold)
        self.rng, self.horizon = rng, problem.horizon
        self.pulls, self.scores = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.counts, self.sums = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.evidence, self.payoff = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.marked, self.old_pulls = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.now = self.next_refit = self.marked_at = 0
        self.censored, self.prior_weight, self.waited = True, 2.0, 0.0

    @hot
    def _choose(self, step: int) -> int:
        self.now = step
        if step >= self.next_refit:
            self._refit(step)
        arm = best_arm(self.scores, self.rng)
        self.silence.pulled(step, arm)
        self.pulls[arm] += 1
        self._score(arm)
        return arm

    @hot
    def _redirect(self, step: int, chosen: int, played: int) -> None:
        self.silence.pending.take(step)
        self.silence.pulled(step, played)
        self.pulls[chosen] -= 1
        self.pulls[played] += 1
        self._score(chosen)
        self._score(played)

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self.silence.arrived(step, self.now, arm, reward)
        self.waited += self.now - step
        self.counts[arm] += 1
        self.sums[arm] += reward
        if not self.censored:  # otherwise an arrival must wait for the silences that go with it
            self.evidence[arm], self.payoff[arm] = self.counts[arm], self.sums[arm]
            self._score(arm)

    @hot
    def _score(self, arm: int) -> None:
        """The q above the posterior mean m with `(q - m)² = 2 level variance / rewards expected`."""
        tuning = self.tuning
        prior = self.prior_weight * self.dispersion
        known = self.evidence[arm] + prior
        mean = (self.payoff[arm] + prior * self.prior_mean) / known
        unanswered = max(self.pulls[arm] - self.evidence[arm], 0.0)
        recent = min(unanswered, self.pulls[arm] - self.old_pulls[arm])
        expected = known + tuning.in_flight * (recent + tuning.overdue * (unanswered - recent))
        room = math.log(1 + self.steps_left / expected)
        level = room * (tuning.level + tuning.patience * room) / (1 + tuning.patience * room)
        width = 2 * level * self.dispersion / (expected + self.dispersion)
        lean, curve = width * tuning.skew * (0.5 - mean), 1 + width * tuning.skew * tuning.skew
        self.scores[arm] = mean + (lean + math.sqrt(lean * lean + curve * width * mean * (1 - mean))) / curve

    @hot
    def _refit(self, step: int) -> None:
        silence, n_arms, left = self.silence, len(self.scores), max(self.horizon - step, 1)
        self.censored = silence.refit(step - 1)
        most_variance = 1.0
        for arm in range(n_arms):
            weight = silence.weights[arm] if self.censored else 0.0
            self.evidence[arm] = self.counts[arm] + weight
            self.payoff[arm] = self.sums[arm] + weight * silence.late_reward(arm)
            most_variance += self.payoff[arm] * (1 - self.payoff[arm] / max(self.evidence[arm], 1e-9))
        self.dispersion = max(1 - silence.in_between / most_variance, 0.01)
        self._fit_prior()
        self._fit_prior()
        self._age_pulls(step)
        self.steps_left = self.tuning.outlook * left / math.pow(n_arms, self.tuning.crowding)
        for arm in range(n_arms):
            self._score(arm)
        self.next_refit = step + 4 + step // 24

    @hot
    def _age_pulls(self, step: int) -> None:
        seen = 0.0
        for arm in range(len(self.counts)):
            seen += self.counts[arm]
        if (step - self.marked_at) * seen > self.tuning.wait * self.waited:
            self.marked_at = step
            for arm in range(len(self.counts)):
                self.old_pulls[arm], self.marked[arm] = self.marked[arm], self.pulls[arm]

    @hot
    def _fit_prior(self) -> None:
        """A Beta prior for the arms' means, by moments. An arm counts by how well it is known."""
        tuning, noise = self.tuning, self.prior_weight * self.dispersion
        total, weights = 0.15, 0.3  # a faint pull towards 1/2 keeps the mean off 0 and 1
        for arm in range(len(self.scores)):
            share = self.prior_weight / (self.evidence[arm] + noise)
            total, weights = total + share * self.payoff[arm], weights + share * self.evidence[arm]
        mean = self.prior_mean = total / weights
        unit = mean * (1 - mean)
        guess = unit * unit * tuning.spread
        excess, weights = tuning.spread_weight * guess, tuning.spread_weight
        for arm in range(len(self.scores)):
            count = self.evidence[arm]
            if count > 0:
                trust, gap = count / (count + noise), self.payoff[arm] / count - mean
                excess += trust * trust * (gap * gap - self.dispersion * unit / (count + 1))
                weights += trust * trust
        self.prior_weight = max(unit / max(excess / weights, tuning.least_spread * guess) - 1, 1.0)
