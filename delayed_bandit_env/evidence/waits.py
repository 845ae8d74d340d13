"""How long successes and failures take to be reported, and so what the pulls that are still silent paid.

If successes come sooner, the rewards seen so far flatter an arm. The cure is to count the failures that would have
been reported by now, were they as quick. That needs no pull to be answered, so it holds when feedback is lost too.
"""

import math

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.evidence.timeline import Timeline
from delayed_bandit_env.protocols import LEAST_SUCCESS, Cube, Matrix

FAILURE, SUCCESS = range(2)
COUNT, LENGTHS, SQUARES, REWARDS = range(4)
_BINS = np.array([int(2 * math.log2(1 + delay)) for delay in range(1024)])
_ENOUGH = 10.0
"""Reports of each outcome, to test whether their delays differ."""
_NO_LOSS = 8.0
"""How many pulls' worth of evidence it is that an arm loses no feedback."""


@hot
def length_of(delay: int) -> int:
    """A delay's bin. There are two to each doubling."""
    doublings = 0
    while delay >= len(_BINS):
        delay, doublings = delay >> 3, doublings + 3
    return int(_BINS[delay]) + 2 * doublings


@compilable
class Waits:
    """Its tables have a row for each arm, and a last one for all arms together."""

    pooled: int
    counts: Cube
    """By row, outcome and the delay's bin."""
    delays: Matrix
    """Their sum over all arms, by outcome and bin."""
    moments: Cube
    """Sums by row and outcome."""
    waited: float
    binary: bool
    """Whether every reward so far was 0 or 1."""
    related: float
    """From 0 to 1: how sure it is that the delay depends on the outcome. `review` brings it up to date."""

    @cold
    def reset(self, n_arms: int, horizon: int) -> None:
        bins = length_of(horizon) + 1
        self.pooled, self.waited, self.binary, self.related = n_arms, 0.0, True, 0.0
        self.counts, self.delays = np.zeros((n_arms + 1, 2, bins)), np.zeros((2, bins))
        self.moments = np.zeros((n_arms + 1, 2, REWARDS + 1))

    @hot
    def arrived(self, delay: int, arm: int, reward: float, origin: float) -> None:
        """Rewards are summed less `origin`."""
        outcome, length = int(reward >= LEAST_SUCCESS), min(length_of(delay), self.delays.shape[1] - 1)
        self.delays[outcome, length] += delay
        self.waited, self.binary = self.waited + delay, self.binary and reward == outcome
        self._tally(arm, outcome, length, reward - origin)
        self._tally(self.pooled, outcome, length, reward - origin)

    @hot
    def _tally(self, row: int, outcome: int, length: int, reward: float) -> None:
        self.counts[row, outcome, length] += 1
        self.moments[row, outcome, COUNT] += 1
        self.moments[row, outcome, LENGTHS] += length
        self.moments[row, outcome, SQUARES] += length * length
        self.moments[row, outcome, REWARDS] += reward

    @hot
    def mean_delay(self) -> float:
        """Of the reports so far; infinite before the first."""
        reports = self.moments[self.pooled, FAILURE, COUNT] + self.moments[self.pooled, SUCCESS, COUNT]
        return float(self.waited / reports) if reports else math.inf

    @hot
    def lag(self, arm: int) -> float:
        """By how many standard errors the arm's successes come later than its failures."""
        excess, variance = self._trend(arm)
        return excess / math.sqrt(variance + 1e-6)

    @hot
    def _trend(self, arm: int) -> tuple[float, float]:
        """The covariance of the arm's outcomes with their delays, and its variance were they unrelated."""
        moments = self.moments
        failures, successes = moments[arm, FAILURE, COUNT], moments[arm, SUCCESS, COUNT]
        if failures == 0 or successes == 0:
            return 0.0, 0.0
        count, lengths = failures + successes, moments[arm, FAILURE, LENGTHS] + moments[arm, SUCCESS, LENGTHS]
        scatter = moments[arm, FAILURE, SQUARES] + moments[arm, SUCCESS, SQUARES] - lengths * lengths / count
        excess = moments[arm, SUCCESS, LENGTHS] - successes * lengths / count
        return excess, max(scatter, 0.0) * failures * successes / (count * (count - 1))

    @hot
    def review(self) -> None:
        """Until 0 and 1 have both been seen often enough for a test, the rare one may well be slow."""
        excess = variance = strongest = 0.0
        for arm in range(self.pooled):
            own, own_variance = self._trend(arm)
            excess, variance = excess + own, variance + own_variance
            strongest = max(strongest, own * own / (own_variance + 1e-6))
        squared_errors = max(excess * excess / (variance + 1e-6), strongest / 2)
        failures, successes = self.moments[self.pooled, FAILURE, COUNT], self.moments[self.pooled, SUCCESS, COUNT]
        untested = min(abs(successes - failures), _ENOUGH) / _ENOUGH - min(failures, successes) / _ENOUGH
        self.related = min(max((squared_errors - 4) / 8, untested if self.binary else 0.0, 0.0), 1.0)

    @hot
    def unreported(self, timeline: Timeline, arm: int, now: int) -> tuple[float, float]:
        """The number and the sum of the rewards that only their outcome's slowness keeps from being seen."""
        silent = timeline.pulls[arm] - timeline.seen[arm]
        if self.related == 0 or silent == 0:
            return 0.0, 0.0
        row = arm if self._stands_out(arm, FAILURE) or self._stands_out(arm, SUCCESS) else self.pooled
        failures_due, successes_due = (
            self._due(timeline, arm, row, FAILURE, now),
            self._due(timeline, arm, row, SUCCESS, now),
        )
        slow = int(successes_due < failures_due)
        quick_due, slow_due = max(failures_due, successes_due), min(failures_due, successes_due)
        quick_rate = min(self.moments[arm, 1 - slow, COUNT] / max(quick_due, 1e-9), 1.0)
        slow_rate = (self.moments[arm, slow, COUNT] + _NO_LOSS * (1 - quick_rate)) / (slow_due + _NO_LOSS)
        count = self.related * min((quick_due - slow_due) * slow_rate, silent)
        typical = (self.moments[self.pooled, slow, REWARDS] + slow) / (self.moments[self.pooled, slow, COUNT] + 1)
        return count, count * typical

    @hot
    def _stands_out(self, arm: int, outcome: int) -> bool:
        """Whether this outcome's delays on this arm are four standard errors from those on all arms."""
        moments, pooled = self.moments, self.pooled
        own, everyone = moments[arm, outcome, COUNT], moments[pooled, outcome, COUNT]
        if own == 0 or own == everyone:
            return False
        mean = moments[pooled, outcome, LENGTHS] / everyone
        variance = moments[pooled, outcome, SQUARES] / everyone - mean * mean
        gap = moments[arm, outcome, LENGTHS] / own - mean
        return bool(gap * gap > 16 * variance * (1 / own - 1 / everyone) + 1)

    @hot
    def _due(self, timeline: Timeline, arm: int, row: int, outcome: int, now: int) -> float:
        """How many of the arm's pulls are old enough to have reported this outcome, going by the delays in `row`."""
        due = rates = 0.0
        for length in range(self.delays.shape[1]):
            if self.counts[row, outcome, length] > 0:
                latest = now - self.delays[outcome, length] / self.counts[self.pooled, outcome, length]
                old_enough = timeline.pulls_by(arm, latest)
                # Few pulls have had the time to show a long delay, so each that did stands for more.
                rate = self.counts[row, outcome, length] / max(old_enough if row == arm else latest + 1, 1.0)
                due, rates = due + rate * old_enough, rates + rate
        return due / rates if rates else 0.0
