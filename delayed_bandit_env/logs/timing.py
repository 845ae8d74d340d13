"""How a log's time becomes steps, and the law of its delays."""

import math
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_HORIZON, InputError
from delayed_bandit_env.logs.units import span_in
from delayed_bandit_env.protocols import Floats, Ints


class Recent(NamedTuple):
    """The rows that were too recent to replay, grouped by arm."""

    starts: Ints
    waits: Floats
    ages: Floats
    """How long each had been watched when the log was exported."""


@dataclass(frozen=True, eq=False)
class Timing:
    """Spans are counted in `unit`. Without one, they are in whatever the log's plain numbers count."""

    unit: str | None = None
    per_unit: float | None = None
    window: float | None = None
    exported: str | None = None
    """None if the log has no pull times."""
    inferred: frozenset[str] = frozenset()
    """Which of those three no option gave."""
    waits: Floats | None = None
    """For each of the log's rows, the time to its outcome: `inf` if none came, or none inside the window."""
    recent: Recent | None = None
    send: int = 1
    """Pulls that are made at once. Feedback reaches an agent only between sends."""

    def delays(self, waits: Floats) -> Floats:
        """In steps."""
        steps = np.minimum(waits, math.inf if self.window is None else self.window)
        steps *= self.per_unit or 1
        np.rint(steps.round(6, out=steps), out=steps)
        return steps if self.send == 1 else np.floor(steps / self.send) * self.send

    def steps_in(self, name: str, span: int | str | timedelta) -> int:
        """From a number of steps, or from a span of time such as 1h. It is a whole number of sends."""
        if isinstance(span, timedelta) or (isinstance(span, str) and not span.strip().isdecimal()):
            units = span_in(self.unit or "day", name, span)
            if self.per_unit is None:
                raise InputError(f"{name} of {span} needs the pace of decisions: give --pull-time or --per-unit")
            span = max(1, round(units * self.per_unit))
        steps = checks.whole(name, int(span) if isinstance(span, str) else span, 1, MAX_HORIZON)
        return max(1, round(steps / self.send)) * self.send

    def fitted_waits(self, starts: Ints) -> Floats:
        """Each wait moved to its own quantile of its arm's fitted law, so that it stays tied to its reward."""
        assert self.waits is not None
        fitted = self.waits.copy()
        if self.recent is not None:
            arms = zip(np.split(fitted, starts[1:-1]), self.recent.starts, self.recent.starts[1:], strict=False)
            for waits, first, last in arms:
                _refit(waits, self.recent.waits[first:last], self.recent.ages[first:last])
        return fitted


def _refit(waits: Floats, recent_waits: Floats, ages: Floats) -> None:
    from scipy import stats

    answered = np.flatnonzero(np.isfinite(waits))
    if not len(answered):
        return
    seen = np.concatenate([waits[answered], recent_waits[np.isfinite(recent_waits)]])
    # A settled row without an outcome was watched for as long as any outcome took.
    watched = np.concatenate([np.full(len(waits) - len(answered), seen.max()), ages[np.isinf(recent_waits)]])
    law = stats.ecdf(stats.CensoredData(seen, right=watched)).cdf
    chances = (np.arange(len(answered)) + 0.5) / len(answered) * law.probabilities[-1]
    waits[answered[np.argsort(waits[answered])]] = law.quantiles[np.searchsorted(law.probabilities, chances)]
