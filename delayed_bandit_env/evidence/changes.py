"""Sets each arm's recent rewards against its older ones."""

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.evidence.scatter import Scatter
from delayed_bandit_env.evidence.timeline import Timeline
from delayed_bandit_env.protocols import Floats

_CONVINCING = 4.0
"""Standard errors."""


@compilable
class Changes:
    since: Floats
    """For each arm, the last step before its latest change, or -1."""
    latest: float
    """The same over all arms."""
    count: float
    drift: Floats
    """For each arm, the most standard errors by which recent rewards differ from the older ones since its change."""
    tested: Floats
    """How many rewards that went by."""

    @cold
    def reset(self, n_arms: int) -> None:
        self.since, self.latest, self.count = np.full(n_arms, -1.0), -1.0, 0.0
        self.drift, self.tested = np.zeros(n_arms), np.zeros(n_arms)

    @hot
    def review(self, timeline: Timeline, scatter: Scatter, arm: int, trusted: bool) -> None:
        """Recent rewards also differ where one outcome is reported sooner. Then they are not `trusted`."""
        if timeline.seen[arm] != self.tested[arm]:
            self.tested[arm] = timeline.seen[arm]
            split = self._sharpest_split(timeline, scatter, arm)
            if trusted and abs(self.drift[arm]) > _CONVINCING:
                self.since[arm] = timeline.last[arm, split - 1]
                self.latest, self.count = max(self.latest, self.since[arm]), self.count + 1
                self._sharpest_split(timeline, scatter, arm)

    @hot
    def _sharpest_split(self, timeline: Timeline, scatter: Scatter, arm: int) -> int:
        """The first of the recent spans. It sets `drift`."""
        count, total = timeline.rewards_after(arm, self.since[arm])
        split, sharpest, older, older_total = 0, 0.0, 0.0, 0.0
        for span in range(timeline.spans_begun(arm, self.since[arm]), timeline.used[arm] - 1):
            older, older_total = older + timeline.answers[arm, span], older_total + timeline.sums[arm, span]
            if 0 < older < count:
                recent = count - older
                errors = scatter.standard_errors(
                    (total - older_total) / recent, older_total / older, older * recent / count
                )
                if abs(errors) > abs(sharpest):
                    split, sharpest = span + 1, errors
        self.drift[arm] = sharpest
        return split
