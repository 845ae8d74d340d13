"""Two results, compared run by run."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.regrets import REGRETS, field_of
from delayed_bandit_env.evaluation.runs import MEMORISED, Runs
from delayed_bandit_env.reporting.statistics import Estimate, estimate, p_value


@dataclass(frozen=True, repr=False)
class Comparison:
    """A two-sided paired t-test of two agents' regrets."""

    agent: str
    other: str
    environment: str
    regret: str
    runs: int
    means: tuple[float, float]
    difference: Estimate
    """The regret of `agent` less that of `other`, so it is negative if `agent` is ahead."""
    p_value: float
    memorised: bool

    @property
    def ahead(self) -> str | None:
        """The agent with less regret, or None if the difference is not significant at 5%."""
        if not self.difference.excludes_zero:
            return None
        return self.agent if self.difference.mean < 0 else self.other

    def __repr__(self) -> str:
        gap, measure = self.difference, REGRETS[self.regret]
        first, second = (self.agent, self.other) if gap.mean <= 0 else (self.other, self.agent)
        verdict = f"{first} is ahead of {second} by {abs(gap.mean):.4g}"
        chance = f"{self.p_value:.2g}" if self.p_value > 1e-300 else "below 1e-300"
        lines = [
            f"{verdict if self.ahead else f'{self.agent} and {self.other} cannot be told apart'} in {measure}",
            f"  on          {self.environment}",
            f"  means       {self.agent} {self.means[0]:.2f}, {self.other} {self.means[1]:.2f}",
            f"  difference  {gap.mean:.4g} (95% interval {gap.low:.4g} to {gap.high:.4g})",
            f"  p-value     {chance} (paired t-test on {self.runs:,} runs)",
        ]
        return "\n".join([*lines, f"  MEMORISED   {MEMORISED}"] if self.memorised else lines)

    def to_dict(self) -> dict[str, Any]:
        """For JSON."""
        return {**vars(self), "means": list(self.means), "difference": self.difference.to_dict(), "ahead": self.ahead}


def compare(one: Runs, other: Runs, regret: str) -> Comparison:
    regret = field_of(regret)
    if not isinstance(other, Runs):
        raise InputError(f"a result is compared with another, from evaluate or Result.load, not with {other!r:.80}")
    ours, theirs = _pairs(one, other)
    first, second = getattr(one, regret)[ours], getattr(other, regret)[theirs]
    return Comparison(
        agent=one.agent,
        other=f"{other.agent} (2)" if other.agent == one.agent else other.agent,
        environment=one.environment,
        regret=regret,
        runs=len(ours),
        means=(float(first.mean()), float(second.mean())),
        difference=estimate(first - second),
        p_value=p_value(first - second),
        memorised=one.memorised or other.memorised,
    )


def _pairs(one: Runs, other: Runs) -> tuple[Any, Any]:
    """Where each result holds each run. A run that was listed twice counts once."""
    (seeds, ours), (others, theirs) = (np.unique(own.seeds, return_index=True) for own in (one, other))
    refusal = f"{one.agent} and {other.agent} did not meet the same tapes"
    if not np.array_equal(seeds, others):
        raise InputError(
            f"{refusal}: of their {len(seeds):,} and {len(others):,} runs they share"
            f" {len(np.intersect1d(seeds, others)):,}. Evaluate both with the same runs and seed"
        )
    same_steps = np.array_equal(one.steps[ours], other.steps[theirs])
    # Uniform play's regrets cover the runs that the fingerprint's sample leaves out.
    same_arms = np.allclose(one.uniform_regret[ours], other.uniform_regret[theirs], equal_nan=True)
    if one.tapes != other.tapes or (same_steps and not same_arms):
        if one.environment == other.environment:
            raise InputError(f"{refusal}: both environments print as {one.environment}, but their contents differ")
        raise InputError(f"{refusal}: one played {one.environment}, and the other {other.environment}")
    if len(seeds) < 2:
        raise InputError("a comparison needs at least 2 runs")
    if not same_steps:
        raise InputError(
            f"the log ran out at different steps for {one.agent} and {other.agent}, so their regrets cannot be"
            " compared. Use a shorter horizon, or replay(), which compares agents on the steps that all reached"
        )
    return ours, theirs
