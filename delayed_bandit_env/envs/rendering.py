"""Pictures of an episode. They show only what the agent knows: a reward in flight has no value yet."""

from collections import deque

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.protocols import Feedback

WINDOW = 200
_HEIGHT, _COLUMN, _BARS = 240, 3, 120
_PAPER, _IN_FLIGHT, _LOW, _HIGH, _ARRIVING = (
    np.array(colour) for colour in [(250, 250, 250), (190, 190, 190), (213, 94, 0), (0, 114, 178), (0, 0, 0)]
)


class History:
    def __init__(self, n_arms: int, horizon: int) -> None:
        self.horizon = horizon
        self.steps = 0
        self.pulls, self.seen, self.sums = np.zeros((3, n_arms))
        self.recent: deque[tuple[int, float | None]] = deque(maxlen=WINDOW)
        self.arrivals: tuple[Feedback, ...] = ()

    def record(self, arm: int, arrivals: tuple[Feedback, ...], steps: int = 1) -> None:
        self.steps += steps
        self.pulls[arm] += steps
        self.recent.extend([(arm, None)] * min(steps, WINDOW))
        self.arrivals = arrivals
        for step, source, reward in arrivals:
            self.seen[source] += 1
            self.sums[source] += reward
            if self.steps - step <= WINDOW:
                self.recent[step - self.steps] = (source, reward)

    def render(self, mode: str | None) -> str | NDArray[np.uint8]:
        return self.text() if mode == "ansi" else self.picture()

    def text(self) -> str:
        lines = [f"step {self.steps} of {self.horizon}", "arm    pulls  in flight  mean seen  arrived now"]
        for arm, (pulls, seen, total) in enumerate(zip(self.pulls, self.seen, self.sums, strict=True)):
            mean = f"{total / seen:.3f}" if seen else "-"
            now = [f"{new.reward:.3g} (step {new.step})" for new in self.arrivals if new.arm == arm]
            listed = ", ".join(now[:3]) + (f" and {len(now) - 3} more" if len(now) > 3 else "")
            lines.append(f"{arm:3} {pulls:8.0f} {pulls - seen:10.0f} {mean:>10}  {listed}".rstrip())
        return "\n".join(lines) + "\n"

    def picture(self) -> NDArray[np.uint8]:
        """A row for each arm: its latest pulls, then a bar of all its pulls.

        Grey is in flight, orange to blue a reward from 0 to 1, and black an arrival at this step.
        """
        n_arms = len(self.pulls)
        timeline = np.tile(_PAPER, (n_arms, WINDOW, 1))
        for column, (arm, reward) in enumerate(self.recent):
            timeline[arm, column] = _IN_FLIGHT if reward is None else _shade(reward)
        for step, arm, _ in self.arrivals:
            if (column := len(self.recent) - self.steps + step) >= 0:
                timeline[arm, column] = _ARRIVING
        bars = np.tile(_PAPER, (n_arms, _BARS, 1))
        scale = (_BARS - 20) / max(self.pulls.max(), 1)
        for arm in np.flatnonzero(self.pulls).tolist():
            bars[arm, 12 : 12 + round(self.pulls[arm] * scale)] = _IN_FLIGHT
            if self.seen[arm]:
                bars[arm, 12 : 12 + round(self.seen[arm] * scale)] = _shade(self.sums[arm] / self.seen[arm])
        rows = np.concatenate([timeline.repeat(_COLUMN, axis=1), bars], axis=1)
        place = np.arange(_HEIGHT) * n_arms / _HEIGHT
        picture = rows[place.astype(np.int64)].astype(np.uint8)
        if n_arms <= _HEIGHT // 5:
            picture[(place % 1 < 0.1) | (place % 1 > 0.9)] = _PAPER
        return np.asarray(picture)


def _shade(reward: float) -> NDArray[np.float64]:
    return np.asarray(_LOW + (_HIGH - _LOW) * min(max(reward, 0.0), 1.0))
