"""The outcome of a replay: estimates, whether they can be ranked, and the report as text, data or a plot."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import stdtrit
from tabulate import tabulate

from delayed_bandit_env.evaluation.statistics import Estimate, rank_ranges, show_rank
from delayed_bandit_env.logs import METHODS, Log
from delayed_bandit_env.protocols import Floats, Ints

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
    run_lengths: Ints
    reached: Ints
    runs: Floats
    """Each plain run's mean reward so far."""
    samples: Floats
    """The same, averaged for each bootstrap sample of the log."""

    @property
    def name(self) -> str:
        return self.agent if self.update_every == 1 else f"{self.agent}, every {self.update_every:,}"

    @cached_property
    def reward(self) -> Estimate:
        return bootstrap_estimate(self.runs, self.samples)

    @property
    def points(self) -> int:
        """How many checkpoints nearly all of its runs reached."""
        return int(np.count_nonzero(self.reached >= NEARLY_ALL * len(self.runs)))


@dataclass(frozen=True, eq=False, repr=False)
class ReplayReport:
    log: Log
    method: str
    checkpoints: Ints
    contenders: list[Contender]
    best_arm: Estimate
    arms_differ: bool
    confounded: bool
    delay: str | None

    @property
    def limiting(self) -> Contender:
        return min(self.contenders, key=lambda contender: contender.points)

    @property
    def limited_by(self) -> str | None:
        """Only in queue replay does a run's length depend on the agent."""
        return self.limiting.name if self.method == "queue" and self.window < self.checkpoints[-1] else None

    @property
    def window(self) -> int:
        """The steps over which agents are compared: nearly all runs of all of them got this far."""
        return int(self.checkpoints[self._point]) if self.limiting.points else 0

    @property
    def _point(self) -> int:
        return max(self.limiting.points - 1, 0)

    def reward(self, contender: Contender) -> Estimate:
        """The mean reward for each step over the window, in the log's units."""
        return Estimate(contender.reward.mean[self._point], contender.reward.margin[self._point])

    @cached_property
    def _beats(self) -> Any:
        """The 5% risk of a false difference is shared among all the pairs."""
        beats = np.zeros((len(self.contenders),) * 2, np.bool_)
        pairs = list(combinations(enumerate(self.contenders), 2))
        for (i, one), (j, other) in pairs:
            runs, samples = (
                (one.runs - other.runs)[:, self._point],
                (one.samples - other.samples)[:, self._point],
            )
            lead = bootstrap_estimate(runs, samples, 0.05 / len(pairs))
            beats[i, j], beats[j, i] = lead.low > 0, lead.high < 0
        return beats

    @property
    def why_unranked(self) -> str | None:
        if self.confounded:
            return "the allocation changed over time, so the arms were logged under different conditions"
        if not self.arms_differ:
            return "the log is too thin to show that its arms differ at all"
        if not self.window or not self._beats.any():
            return "the log is too thin: no difference between agents is significant"
        return None

    @property
    def ranks(self) -> list[tuple[int, int]] | None:
        """Each contender's best and worst possible rank."""
        return None if self.why_unranked else rank_ranges(self._beats)

    @property
    def notes(self) -> list[str]:
        log, notes = self.log, list(self.log.notes)
        if self.delay:
            notes.append(f"Delays are drawn from {self.delay}, not taken from the log.")
        elif not log.delays.any():
            notes.append("The log has no delays, so feedback comes at once.")
        elif lost := np.count_nonzero(np.isinf(log.delays)):
            notes.append(f"{lost:,} rows have no delay: their reward counts, but no agent ever sees it.")
        if log.pull_times is None:
            notes.append("Without a pull time, drift cannot be checked: the rates are assumed to be steady.")
        if self.method == "resample":
            notes.append("Resampling reuses rows, so it is optimistic: agents learn this log's luck.")
        if self.limited_by:
            notes.append(f"{self.limited_by} limits the comparison: it is the first to use up its rows.")
        return notes

    def summary(self) -> str:
        log, ranks = self.log, self.ranks
        arms = sorted(zip(log.labels, log.counts, log.means, strict=True), key=lambda arm: -arm[2])
        shown = [(repr(label)[1:-1], f"{count:,}", f"{mean:.4f}") for label, count, mean in arms[:40]]
        decimals = int(np.clip(3 - np.log10(np.ptp(log.reward_range)), 0, 3)) + 1
        rows = [
            (
                show_rank(ranks[index]) if ranks else "-",
                contender.name,
                f"{self.reward(contender):.{decimals}f}",
                f"{contender.reached[self._point]} of {len(contender.runs)}",
                f"{np.median(contender.run_lengths):,.0f}",
            )
            for index, contender in sorted(enumerate(self.contenders), key=lambda pair: -self.reward(pair[1]).mean)
        ]
        rows.append(("", "best arm (cross-fitted)", f"{self.best_arm:.{decimals}f}", "", ""))
        headers = ("rank", "agent", "reward a step, 95%", "runs that got there", "median run")
        return "\n\n".join(
            [
                f"{METHODS[self.method].capitalize()} of {len(log.rows):,} rows and {len(log.labels):,} arms",
                tabulate(shown, ("arm", "rows", "mean reward"), disable_numparse=True)
                + (f"\nand {len(arms) - len(shown):,} more arms" if len(arms) > len(shown) else ""),
                f"Over the first {self.window:,} steps:",
                tabulate(rows, headers, disable_numparse=True),
                "\n".join(([f"Not ranked: {self.why_unranked}."] if not ranks else []) + self.notes),
            ]
        ).rstrip()

    def __repr__(self) -> str:
        return self.summary()

    def to_dict(self) -> dict[str, Any]:
        log, ranks = self.log, self.ranks
        arms = zip(log.labels, log.counts.tolist(), log.means.tolist(), strict=True)
        return {
            "method": METHODS[self.method],
            "rows": len(log.rows),
            "rows_too_recent": log.too_recent,
            "rows_without_feedback": int(np.isinf(log.delays).sum()),
            "arms": [{"label": label, "rows": count, "mean": mean} for label, count, mean in arms],
            "best_arm": self.best_arm.to_dict(),
            "window": self.window,
            "limited_by": self.limited_by,
            "why_unranked": self.why_unranked,
            "notes": self.notes,
            "steps": self.checkpoints.tolist(),
            "agents": [
                {
                    "agent": contender.agent,
                    "update_every": contender.update_every,
                    "rank": ranks and ranks[index],
                    "reward": self.reward(contender).to_dict(),
                    "median_run": float(np.median(contender.run_lengths)),
                    "runs_reaching": contender.reached.tolist(),
                    "curve": contender.reward.first(contender.points).to_dict(),
                }
                for index, contender in enumerate(self.contenders)
            ],
        }

    def plot(self, path: Any = None) -> Any:
        """Reward over the window, and how many runs reached each step. Returns the figure."""
        from delayed_bandit_env.evaluation import plots

        figure, (rewards, reach) = plots.grid(2, 2, size=(6, 4.4))
        # The first steps' bands would dwarf the rest.
        shown = slice(int(np.searchsorted(self.checkpoints, self.window / 20)), self._point + 1)
        for contender, style in zip(self.contenders, plots.styles(), strict=False):
            curve = Estimate(contender.reward.mean[shown], contender.reward.margin[shown])
            plots.draw_band(rewards, self.checkpoints[shown], curve, contender.name, **style)
            reach.plot(self.checkpoints, contender.reached, **style)
        rewards.axhline(self.best_arm.mean, color="black", linestyle=":", label="best arm (cross-fitted)")
        reach.axvline(self.window, color="black", linewidth=0.8)
        title = METHODS[self.method] + (" (optimistic)" if self.method == "resample" else "")
        plots.label(
            rewards,
            title + (": not ranked" if self.why_unranked else ""),
            "step",
            "mean reward so far, 95% band",
        )
        plots.label(reach, "the comparison ends at the line", "step", "runs that reached the step")
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
        if path is not None:
            plots.save(figure, path)
        return figure
