"""The `"arms"` observation: a row for each arm, at about unit scale whatever the horizon and the rewards."""

import math

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.evidence.beliefs import Beliefs
from delayed_bandit_env.evidence.changes import Changes
from delayed_bandit_env.evidence.scatter import Scatter
from delayed_bandit_env.evidence.timeline import Timeline
from delayed_bandit_env.evidence.waits import Waits

COLUMNS = (
    "mask",
    "lead", "sure_lead", "known",
    "seen_lead", "seen_sure_lead", "seen_known",
    "fresh_lead", "fresh_sure_lead", "fresh_known",
    "expected", "room", "silent", "lag", "drift", "idle",
    "arms", "time", "level", "prior", "delay", "related", "changes", "calm",
)  # fmt: skip
(
    MASK, LEAD, _, KNOWN, SEEN_LEAD, _, _, FRESH_LEAD, _, _, EXPECTED, ROOM, SILENT, LAG, DRIFT, IDLE,
    ARMS, TIME, LEVEL, PRIOR, DELAY, RELATED, CHANGES, CALM,
) = range(len(COLUMNS))  # fmt: skip
WIDTH = len(COLUMNS)
BOUND = 10.0
"""No number lies further from 0."""
_PATIENCE = 2.5
"""Mean delays, after which a silent pull is no longer expected."""

Cells = NDArray[np.float32]


@hot
def squashed(number: float) -> float:
    """About the number itself up to 1, and about its square root beyond."""
    return min(max(number / math.sqrt(math.sqrt(1 + number * number)), -BOUND), BOUND)


@hot
def logged(ratio: float) -> float:
    return math.log(max(ratio, 1e-30)) / 3


@compilable
class ArmRows:
    """Hears of one run's pulls and arrivals, and writes its rows. The environments and `Learned` both use it."""

    horizon: int
    steps: int
    origin: float
    """Unbounded rewards are measured from the first, so that a large offset costs no digits. NaN until then."""
    timeline: Timeline
    waits: Waits
    scatter: Scatter
    changes: Changes
    seen: Beliefs
    """From all rewards seen, as they are."""
    current: Beliefs
    """From those since the arm's own latest change. Without one, also from what its silent pulls probably paid."""
    fresh: Beliefs
    """The same, since the latest change of any arm."""

    def __init__(self) -> None:
        self.timeline, self.waits, self.scatter, self.changes = Timeline(), Waits(), Scatter(), Changes()
        self.seen, self.current, self.fresh = Beliefs(), Beliefs(), Beliefs()

    @cold
    def reset(self, n_arms: int, horizon: int, bounded: bool) -> None:
        self.horizon, self.steps, self.origin = horizon, 0, 0.0 if bounded else math.nan
        self.timeline.reset(n_arms)
        self.waits.reset(n_arms, horizon)
        self.scatter.reset(bounded)
        self.changes.reset(n_arms)
        self.seen.reset(n_arms)
        self.current.reset(n_arms)
        self.fresh.reset(n_arms)

    @hot
    def pulled(self, step: int, arm: int) -> None:
        self.timeline.pulled(step, arm)
        self.steps = step + 1

    @hot
    def arrived(self, step: int, arm: int, reward: float) -> None:
        if math.isnan(self.origin):
            self.origin = reward
        self.timeline.arrived(step, arm, reward - self.origin)
        self.waits.arrived(self.steps - 1 - step, arm, reward, self.origin)
        self.scatter.arrived(reward - self.origin)

    @cold
    def write(self, cells: Cells, start: int) -> None:
        """The rows, end to end from `cells[start]`."""
        self._review()
        self._write_shared(cells, start)
        for arm in range(len(self.timeline.pulls)):
            row = start + arm * WIDTH
            self._write_own(cells, row, arm)
            for column in range(WIDTH):
                cells[row + column] = min(max(cells[(row if column < ARMS else start) + column], -BOUND), BOUND)

    @hot
    def _review(self) -> None:
        timeline, waits, changes = self.timeline, self.waits, self.changes
        seen, current, fresh = self.seen, self.current, self.fresh
        waits.review()
        self.scatter.review(timeline)
        for arm in range(len(timeline.pulls)):
            changes.review(timeline, self.scatter, arm, waits.related < 0.5 and abs(waits.lag(arm)) < 3)
        for arm in range(len(timeline.pulls)):
            seen.counts[arm], seen.sums[arm] = timeline.seen[arm], timeline.total[arm]
            if changes.since[arm] < 0:
                count, total = waits.unreported(timeline, arm, self.steps - 1)
                count, total = count + timeline.seen[arm], total + timeline.total[arm]
            else:
                count, total = timeline.rewards_after(arm, changes.since[arm])
            current.counts[arm], current.sums[arm] = count, total
            if changes.latest >= 0:
                count, total = timeline.rewards_after(arm, changes.latest)
            fresh.counts[arm], fresh.sums[arm] = count, total
        seen.review(self.scatter)
        current.review(self.scatter)
        fresh.review(self.scatter)

    @hot
    def _write_shared(self, cells: Cells, row: int) -> None:
        """The columns that are the same for all arms."""
        level, left = self.current.prior_mean, self._steps_left()
        cells[row + ARMS] = 3 * logged(len(self.timeline.pulls) / 8) / 2
        cells[row + TIME] = 3 * math.sqrt(self.steps / self.horizon) - 1.5
        cells[row + LEVEL] = logged(level / (1 - level)) if self.scatter.bounded else 0.0
        cells[row + PRIOR] = 2 * logged(self.current.prior_weight / 5)
        cells[row + DELAY] = logged(30 * (min(self.waits.mean_delay(), self.steps) + 1) / left)
        cells[row + RELATED] = self.waits.related
        cells[row + CHANGES] = 3 * logged(1 + self.changes.count)
        cells[row + CALM] = 2 * logged((self.steps - self.changes.latest) / (self.steps + 1))

    @hot
    def _write_own(self, cells: Cells, row: int, arm: int) -> None:
        timeline, current, now = self.timeline, self.current, self.steps - 1
        pulls, silent = timeline.pulls[arm], timeline.pulls[arm] - timeline.seen[arm]
        recent = pulls - timeline.pulls_by(arm, now - _PATIENCE * self.waits.mean_delay())
        coming = min(recent, silent, max(pulls - current.counts[arm], 0.0))
        expected = current.counts[arm] + current.prior_weight + coming
        cells[row + MASK] = 1.0
        self._write_lead(cells, row + LEAD, current, arm, coming)
        self._write_lead(cells, row + SEEN_LEAD, self.seen, arm, coming)
        self._write_lead(cells, row + FRESH_LEAD, self.fresh, arm, coming)
        cells[row + EXPECTED] = 4 * logged(expected / (expected - coming))
        cells[row + ROOM] = logged(self._steps_left() / expected) - 1
        cells[row + SILENT] = 2 * (silent - coming) / (pulls + 1)
        cells[row + LAG] = squashed(self.waits.lag(arm)) / 3
        cells[row + DRIFT] = squashed(self.changes.drift[arm])
        cells[row + IDLE] = 2 * math.sqrt((now - timeline.last_pull(arm)) / (now + 2)) - 1

    @hot
    def _write_lead(self, cells: Cells, place: int, beliefs: Beliefs, arm: int, coming: float) -> None:
        """How far the arm is ahead of the best other: in deviations and in standard errors. Then its count."""
        known = beliefs.counts[arm] + beliefs.prior_weight
        lead = self.scatter.standard_errors(beliefs.means[arm], beliefs.rival(arm), 1.0)
        cells[place] = squashed(4 * lead)
        cells[place + 1] = squashed(lead * math.sqrt(known + coming))
        cells[place + 2] = logged(known) * 1.5 - 1.5

    @hot
    def _steps_left(self) -> int:
        return max(self.horizon - self.steps, 1)


@hot
def steps_held(hold: float, pulls: float) -> int:
    """For how long an arm with so many pulls is played."""
    return 1 + int(hold * pulls + 1e-9)  # 0.29 * 100 falls short of 29
