"""Each arm's pulls in order, with the rewards that came of them, in memory that does not grow."""

import numpy as np

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.protocols import Floats, Ints, Matrix

SPANS = 64


@compilable
class Timeline:
    """An arm's pulls fill spans of one width. When they run out, neighbours merge and the width doubles."""

    pulls: Floats
    seen: Floats
    """How many of an arm's pulls were answered."""
    total: Floats
    width: Floats
    used: Ints
    # By arm and span:
    first: Matrix
    """The step of its first pull."""
    last: Matrix
    answers: Matrix
    sums: Matrix

    @cold
    def reset(self, n_arms: int) -> None:
        self.pulls, self.seen, self.total = np.zeros(n_arms), np.zeros(n_arms), np.zeros(n_arms)
        self.width, self.used = np.ones(n_arms), np.zeros(n_arms, np.int64)
        self.first, self.last = np.zeros((n_arms, SPANS)), np.zeros((n_arms, SPANS))
        self.answers, self.sums = np.zeros((n_arms, SPANS)), np.zeros((n_arms, SPANS))

    @hot
    def pulled(self, step: int, arm: int) -> None:
        if self.pulls[arm] == self.used[arm] * self.width[arm]:
            if self.used[arm] == SPANS:
                self._merge(arm)
            span = self.used[arm]
            self.first[arm, span], self.answers[arm, span], self.sums[arm, span] = step, 0.0, 0.0
            self.used[arm] += 1
        self.last[arm, self.used[arm] - 1] = step
        self.pulls[arm] += 1

    @hot
    def arrived(self, step: int, arm: int, reward: float) -> None:
        span = self.spans_begun(arm, step) - 1
        self.answers[arm, span] += 1
        self.sums[arm, span] += reward
        self.seen[arm] += 1
        self.total[arm] += reward

    @hot
    def spans_begun(self, arm: int, step: float) -> int:
        """How many have their first pull at this step or before."""
        low, high = 0, int(self.used[arm])
        if high and self.first[arm, high - 1] <= step:
            return high
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if self.first[arm, middle] <= step else (low, middle)
        return low

    @hot
    def pulls_by(self, arm: int, step: float) -> float:
        """Those at this step or before. Within a span they are taken to be evenly spread."""
        span = self.spans_begun(arm, step) - 1
        if span < 0:
            return 0.0
        first, last, before = self.first[arm, span], self.last[arm, span], span * self.width[arm]
        within = min(self.width[arm], self.pulls[arm] - before)
        return float(before + (within if step >= last else 1 + (within - 1) * (step - first) / (last - first)))

    @hot
    def rewards_after(self, arm: int, step: float) -> tuple[float, float]:
        """The number and the sum of the rewards seen, in the spans that began after this step."""
        count = total = 0.0
        for span in range(self.spans_begun(arm, step), self.used[arm]):
            count, total = count + self.answers[arm, span], total + self.sums[arm, span]
        return count, total

    @hot
    def last_pull(self, arm: int) -> float:
        """Its step, or -1."""
        return float(self.last[arm, self.used[arm] - 1]) if self.used[arm] else -1.0

    @cold
    def _merge(self, arm: int) -> None:
        for span in range(SPANS // 2):
            left, right = 2 * span, 2 * span + 1
            self.first[arm, span], self.last[arm, span] = self.first[arm, left], self.last[arm, right]
            self.answers[arm, span] = self.answers[arm, left] + self.answers[arm, right]
            self.sums[arm, span] = self.sums[arm, left] + self.sums[arm, right]
        self.width[arm], self.used[arm] = 2 * self.width[arm], SPANS // 2
