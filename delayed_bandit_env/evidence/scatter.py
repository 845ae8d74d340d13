"""How far a reward scatters about its arm's mean."""

import math

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.evidence.timeline import Timeline


@compilable
class Scatter:
    """Rewards in [0, 1] have a share of the variance `mean (1 - mean)`. Others have one variance for all arms."""

    bounded: bool
    squares: float
    factor: float
    """That share, or that variance. `review` brings it up to date."""

    @hot
    def reset(self, bounded: bool) -> None:
        self.bounded, self.squares, self.factor = bounded, 0.0, 1.0

    @hot
    def arrived(self, reward: float) -> None:
        self.squares += reward * reward

    @hot
    def review(self, timeline: Timeline) -> None:
        total = explained = freedom = 0.0
        for arm in range(len(timeline.seen)):
            if timeline.seen[arm] > 0:
                total, freedom = total + timeline.total[arm], freedom + timeline.seen[arm] - 1
                explained += timeline.total[arm] * timeline.total[arm] / timeline.seen[arm]
        within = max(self.squares - explained, 0.0)
        if self.bounded:
            self.factor = max((within + 1) / (max(total - explained, 0.0) + 1), 0.01)
        else:
            self.factor = max(within / freedom, 1e-12 * self.squares / freedom, 1e-100) if freedom else 1.0

    @hot
    def variance(self, mean: float) -> float:
        return self.factor * max(mean * (1 - mean), 1e-6) if self.bounded else self.factor

    @hot
    def standard_errors(self, mean: float, other: float, count: float) -> float:
        """From `other` to `mean`. The variance is taken half way, which keeps a rare reward from looking like proof."""
        return (mean - other) * math.sqrt(count / self.variance((mean + other) / 2))
