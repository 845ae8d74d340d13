"""One agent's rewards in a replay, with their intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.reporting.statistics import Estimate

NEARLY_ALL = 0.95


def bootstrap_estimate(runs: Floats, samples: Floats, risk: float = 0.05) -> Estimate:
    """Centred on plain replay, because repeated rows favour learners; as wide as the bootstrap samples vary,
    because shuffles of one log share its luck."""
    variance = samples.var(axis=0, ddof=1) + runs.var(axis=0, ddof=1) / len(runs)
    return Estimate(runs.mean(axis=0), stdtrit(len(samples) - 1, 1 - risk / 2) * np.sqrt(variance))


@dataclass(frozen=True, eq=False)
class Contender:
    """An agent at one update interval. Columns are the report's checkpoints."""

    agent: str
    update_every: int
    span: str | None
    """The interval, if it was given as a span of time."""
    run_lengths: Ints
    reached: Ints
    runs: Floats
    """Each plain run's mean reward so far."""
    samples: Floats
    """The same, averaged for each bootstrap sample of the log."""

    @property
    def name(self) -> str:
        if self.span:
            return f"{self.agent}, every {self.span} ({self.update_every:,})"
        return self.agent if self.update_every == 1 else f"{self.agent}, every {self.update_every:,}"

    @cached_property
    def reward(self) -> Estimate:
        return bootstrap_estimate(self.runs, self.samples)

    @property
    def points(self) -> int:
        """How many checkpoints nearly all of its runs reached."""
        return int(np.count_nonzero(self.reached >= NEARLY_ALL * len(self.runs)))
