"""Anticipate: an index that knows the horizon, the pulls in flight, the other arms and what silence says."""

import math
from typing import NamedTuple

import numpy as np

from delayed_bandit_env.agents.base import best_arm, require_unit_rewards
from delayed_bandit_env.agents.silence import SUCCESS, Silence
from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.protocols import Floats, Problem


class Tuning(NamedTuple):
    level: float = 0.45
    patience: float = 0.05
    share: float = 1.0
    crowding: float = 0.3
    skew: float = 0.5
    in_flight: float = 0.7
    hope: float = 0.1
    lag: float = 1.0
    spread: float = 0.7
    spread_weight: float = 3.0
    least_spread: float = 0.1
    flight_share: float = 1.0
    ending: float = 1.0
    prior_weight: float = 1.0
    threshold: float = 3.0


@compilable
class Anticipate:
    """Looks ahead to the horizon, counts pulls in flight, and reads silence."""

    tuning: Tuning
    silence: Silence
    rng: np.random.Generator
    horizon: int
    now: int
    last_pulled: int
    next_refit: int
    censored: bool
    pulls: Floats
    counts: Floats
    sums: Floats
    evidence: Floats
    payoff: Floats
    scores: Floats
    unevenness: float
    waited: float
    prior_mean: float
    prior_weight: float
    dispersion: float
    future: float

    def __init__(self, tuning: Tuning = Tuning()) -> None:  # noqa: B008
        self.tuning = tuning
        self.silence = Silence(tuning.threshold)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        require_unit_rewards(problem)
        self.silence.reset(problem.n_arms, problem.horizon)
        self.rng, self.horizon = rng, problem.horizon
        self.now, self.next_refit, self.last_pulled = -1, 0, 0
        self.pulls, self.counts = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.sums, self.scores = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.evidence, self.payoff = np.zeros(problem.n_arms), np.zeros(problem.n_arms)
        self.unevenness = self.waited = 0.0
        self.censored = False
        self.prior_mean, self.prior_weight = 0.5, 2.0

    @hot
    def act(self, step: int) -> int:
        self.now = step
        if step >= self.next_refit:
            self._refit(step)
        arm = best_arm(self.scores, self.rng)
        self.silence.pulled(step, arm)
        self.pulls[arm] += 1
        self._score(arm)
        return arm

    @hot
    def redirected(self, step: int, chosen: int, played: int) -> None:
        self.silence.pending.take(step)
        self.silence.pulled(step, played)
        self.pulls[chosen] -= 1
        self.pulls[played] += 1
        self._score(chosen)
        self._score(played)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        self.silence.arrived(step, self.now, arm, reward)
        self.counts[arm] += 1
        self.sums[arm] += reward
        self.unevenness += reward * (1 - reward)
        self.waited += self.now - step
        if not self.censored:
            self.evidence[arm], self.payoff[arm] = self.counts[arm], self.sums[arm]
            self._score(arm)

    @hot
    def _refit(self, step: int) -> None:
        tuning, silence, n_arms = self.tuning, self.silence, len(self.scores)
        self.censored = silence.refit(step - 1)
        seen = variance = 0.0
        for arm in range(n_arms):
            weight = silence.weights[arm] if self.censored else 0.0
            self.evidence[arm] = self.counts[arm] + weight
            self.payoff[arm] = self.sums[arm] + (0.0 if silence.early[arm] == SUCCESS else weight)
            seen += self.counts[arm]
            variance += self.payoff[arm] * (1 - self.payoff[arm] / max(self.evidence[arm], 1e-9))
        self.dispersion = max(1 - self.unevenness / (variance + 1), 0.01)
        self._fit_prior()
        left = max(self.horizon - step - tuning.lag * self.waited / max(seen, 1.0), 1.0)
        left = self.horizon * math.pow(left / self.horizon, tuning.ending)
        self.future = tuning.share * left / math.pow(n_arms, tuning.crowding)
        for arm in range(n_arms):
            self._score(arm)
        self.next_refit = step + 4 + min(int(step / 24), max(self.horizon - step, 0) // 4 + self.horizon // 100)

    @hot
    def _fit_prior(self) -> None:
        tuning = self.tuning
        for _ in range(2):
            total, weights = 0.5 * 0.3, 0.3
            for arm in range(len(self.scores)):
                noise = self.evidence[arm] + self.prior_weight * self.dispersion
                total += self.prior_weight * self.payoff[arm] / noise
                weights += self.prior_weight * self.evidence[arm] / noise
            mean = self.prior_mean = total / weights
            unit = mean * (1 - mean)
            usual = unit * unit * tuning.spread
            excess, weights = tuning.spread_weight * usual, tuning.spread_weight
            for arm in range(len(self.scores)):
                count = self.evidence[arm]
                if count > 0:
                    trust = (count / (count + self.prior_weight * self.dispersion)) ** 2
                    excess += trust * ((self.payoff[arm] / count - mean) ** 2 - self.dispersion * unit / (count + 1))
                    weights += trust
            spread = max(excess / weights, tuning.least_spread * usual)
            self.prior_weight = max(unit / spread - 1, 1.0)

    @hot
    def _score(self, arm: int) -> None:
        tuning = self.tuning
        prior = tuning.prior_weight * self.prior_weight * self.dispersion
        known = self.evidence[arm] + prior
        mean = (self.payoff[arm] + prior * self.prior_mean) / known
        waiting = max(self.pulls[arm] - self.evidence[arm], 0.0)
        expected = known * math.pow(1 + waiting / known, tuning.in_flight)
        room = math.log(1 + self.future / (known + tuning.flight_share * waiting))
        level = room * (tuning.level + tuning.patience * room) / (1 + tuning.patience * room)
        width = (
            2 * level * self.dispersion / (expected + self.dispersion)
            + tuning.hope * self.dispersion * waiting / (known + waiting) / known
        )
        lean = width * tuning.skew * (0.5 - mean)
        curve = 1 + width * tuning.skew * tuning.skew
        self.scores[arm] = mean + (lean + math.sqrt(lean * lean + curve * width * mean * (1 - mean))) / curve
