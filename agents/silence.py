"""Learns what a pull's silence says about its outcome, from time stamps alone.

If successes are reported sooner than failures, a pull that has been silent for long is probably a failure,
and the rewards seen so far flatter the arms that were pulled last. The same holds the other way round.
"""

import math

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.game.ledger import NONE, Ledger
from delayed_bandit_env.protocols import LEAST_SUCCESS, Cube, Floats, Ints, Matrix

FAILURE, SUCCESS = range(2)
EARLY, LATE = range(2)
COUNT, SUCCESSES, AGES, SQUARED_AGES, SUCCESS_AGES = range(5)
_BINS = np.array([round(4 * math.log2(1 + age / 4)) for age in range(1024)])
_EM_STEPS = 3


@hot
def age_bin(age: int) -> int:
    """Four bins to each doubling."""
    doublings = 0
    while age >= len(_BINS):
        age, doublings = age >> 3, doublings + 3
    return int(_BINS[age]) + 4 * doublings


@compilable
class Silence:
    """After `refit`, arm i's silent pulls are worth `weights[i]` rewards of the outcome that comes late."""

    threshold: float
    benefit_of_doubt: float
    """Until this step, arms that report opposite outcomes only are not taken to be deterministic."""
    in_between: float
    """The sum of r (1 - r) over the rewards seen, which is 0 while all are 0 or 1."""
    typical: Matrix
    """For each outcome, the number and the sum of its rewards."""
    pending: Ledger
    arrivals: Cube
    """By arm, outcome and the age at arrival."""
    moments: Matrix
    """For each arm, sums over its arrivals. An age is measured in bins."""
    silent: Matrix
    """By arm and age."""
    early: Ints
    """For each arm, the outcome that it reports sooner."""
    weights: Floats
    survival: Matrix
    """For the early outcome and by age: the chance to be still silent, over that of the late outcome."""
    at_risk: Matrix
    """By EARLY or LATE and by age: the silent pulls expected to have that outcome."""
    events: Matrix
    """The same for the arrivals."""

    def __init__(self) -> None:
        self.pending = Ledger()

    @cold
    def reset(self, n_arms: int, horizon: int, threshold: float) -> None:
        self.threshold, self.benefit_of_doubt, self.in_between = threshold, math.pow(horizon, 0.8), 0.0
        self.typical = np.zeros((2, 2))
        bins = age_bin(horizon) + 2
        self.pending.reset(0)
        self.arrivals = np.zeros((n_arms, 2, bins))
        self.moments = np.zeros((n_arms, SUCCESS_AGES + 1))
        self.silent = np.zeros((n_arms, bins))
        self.early = np.zeros(n_arms, np.int64)
        self.weights = np.zeros(n_arms)
        self.survival = np.zeros((2, bins))
        self.at_risk = np.zeros((2, bins))
        self.events = np.zeros((2, bins))

    @hot
    def pulled(self, step: int, arm: int) -> None:
        self.pending.add(step, step, arm, 0.0)

    @hot
    def arrived(self, step: int, now: int, arm: int, reward: float) -> None:
        self.pending.take(step)
        outcome, age = int(reward >= LEAST_SUCCESS), min(age_bin(max(now - step, 0)), self.silent.shape[1] - 1)
        self.arrivals[arm, outcome, age] += 1
        self.in_between += reward * (1 - reward)
        self.typical[outcome, 0] += 1
        self.typical[outcome, 1] += reward
        moments = self.moments
        moments[arm, COUNT] += 1
        moments[arm, SUCCESSES] += outcome
        moments[arm, AGES] += age
        moments[arm, SQUARED_AGES] += age * age
        moments[arm, SUCCESS_AGES] += outcome * age

    @hot
    def late_reward(self, arm: int) -> float:
        late = 1 - self.early[arm]
        return float((self.typical[late, 1] + late) / (self.typical[late, 0] + 1))

    @hot
    def refit(self, now: int) -> bool:
        """Whether silence says anything. If so, `early` and `weights` are brought up to date."""
        if not self._find_early_outcomes(now):
            return False
        self._count_silent(now)
        for early in (FAILURE, SUCCESS):
            for _ in range(_EM_STEPS):
                if self._weigh_silent(early):
                    self._fit_survival(early)
            self._weigh_silent(early)
        return True

    @hot
    def _trend(self, arm: int) -> tuple[float, float]:
        """The covariance of the arm's outcomes with their delays, and its variance were they unrelated."""
        moments = self.moments
        count, successes, ages = max(moments[arm, COUNT], 1.0), moments[arm, SUCCESSES], moments[arm, AGES]
        spread = (successes - successes * successes / count) * (moments[arm, SQUARED_AGES] - ages * ages / count)
        return moments[arm, SUCCESS_AGES] - successes * ages / count, spread / max(count - 1, 1.0)

    @hot
    def _find_early_outcomes(self, now: int) -> bool:
        moments, bar = self.moments, self.threshold * self.threshold
        trend = variance = successes = reports = repeats = strongest = 0.0
        mixed = self.in_between > 0
        for arm in range(len(moments)):
            own, own_variance = self._trend(arm)
            trend, variance = trend + own, variance + own_variance
            strongest = max(strongest, own * own / (own_variance + 1e-6))
            count = moments[arm, COUNT]
            mixed = mixed or 0 < moments[arm, SUCCESSES] < count
            successes, reports, repeats = (
                successes + moments[arm, SUCCESSES],
                reports + count,
                repeats + max(count - 1, 0),
            )
        if mixed:
            related = trend * trend > bar * (variance + 1e-6) or strongest > 2 * bar
            usual = SUCCESS if trend < 0 else FAILURE
        else:  # every arm has reported one outcome only, so the other is presumably slow
            opposed = 0 < successes < reports
            related = repeats > bar and now < self.benefit_of_doubt if opposed else reports > bar
            usual = SUCCESS if 2 * successes > reports else FAILURE
        for arm in range(len(moments) if related else 0):
            own, own_variance = self._trend(arm)
            self.early[arm] = usual
            if own * own > bar * (own_variance + 1e-6):
                self.early[arm] = SUCCESS if own < 0 else FAILURE
            elif not mixed and moments[arm, COUNT] > 0:
                self.early[arm] = SUCCESS if moments[arm, SUCCESSES] > 0 else FAILURE
        return related

    @hot
    def _count_silent(self, now: int) -> None:
        silent, pending = self.silent, self.pending
        for arm in range(silent.shape[0]):
            for age in range(silent.shape[1]):
                silent[arm, age] = 0.0
        for bucket in range(pending.size):
            slot = pending.first_in(bucket)
            while slot != NONE:
                silent[pending.item[slot], min(age_bin(now - pending.step[slot]), silent.shape[1] - 1)] += 1
                slot = pending.after(slot)

    @hot
    def _weigh_silent(self, early: int) -> bool:
        """The E step, for the arms on which `early` comes first. False if there are none."""
        bins, found = self.silent.shape[1], False
        at_risk, events = self.at_risk, self.events
        for age in range(bins):
            at_risk[EARLY, age] = at_risk[LATE, age] = events[EARLY, age] = events[LATE, age] = 0.0
        for arm in range(len(self.early)):
            if self.early[arm] != early:
                continue
            found = True
            count, successes = self.moments[arm, COUNT], self.moments[arm, SUCCESSES]
            rate = ((successes if early == SUCCESS else count - successes) + 0.5) / (count + self.weights[arm] + 1)
            weight = 0.0
            for age in range(bins):
                events[EARLY, age] += self.arrivals[arm, early, age]
                events[LATE, age] += self.arrivals[arm, 1 - early, age]
                silent = self.silent[arm, age]
                if silent > 0:
                    odds = rate * self.survival[early, age]
                    chance = odds / (odds + 1 - rate)
                    at_risk[EARLY, age] += silent * chance
                    at_risk[LATE, age] += silent * (1 - chance)
                    weight += silent * (1 - chance / rate)
            self.weights[arm] = weight
        return found

    @hot
    def _fit_survival(self, early: int) -> None:
        """The M step: a life table for each outcome."""
        at_risk, events = self.at_risk, self.events
        left_early = left_late = seen_late = 0.0
        last_arrival = last_early = oldest = 0
        for age in range(events.shape[1]):
            left_early += events[EARLY, age] + at_risk[EARLY, age]
            left_late += events[LATE, age] + at_risk[LATE, age]
            seen_late += events[LATE, age]
            last_early = age if events[EARLY, age] > 0 else last_early
            last_arrival = age if events[EARLY, age] + events[LATE, age] > 0 else last_arrival
            oldest = age if at_risk[LATE, age] > 0 else oldest
        # A pull that is far older than any arrival, though both outcomes get reported, was simply lost.
        lost = seen_late > 0 and oldest > last_arrival + 4
        ratio = 1.0
        for age in range(events.shape[1]):
            stays_early = 1 - events[EARLY, age] / max(left_early - at_risk[EARLY, age] / 2, 1e-9)
            stays_late = 1 - events[LATE, age] / max(left_late - at_risk[LATE, age] / 2, 1e-9)
            following = ratio * max(stays_early, 0.0) / stays_late if stays_late > 1e-6 else ratio
            self.survival[early, age] = min((ratio + following) / 2 if age else following, 1.0)
            if age > last_arrival if lost else age > last_early:
                self.survival[early, age] = 1.0 if lost else 0.0
            ratio = following
            left_early -= events[EARLY, age] + at_risk[EARLY, age]
            left_late -= events[LATE, age] + at_risk[LATE, age]
