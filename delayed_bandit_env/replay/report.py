"""The outcome of a replay: estimates, whether they can be ranked, and the report as text, data or a plot."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from delayed_bandit_env.logs import METHODS, Log
from delayed_bandit_env.protocols import Ints
from delayed_bandit_env.replay.assumptions import assumed, assumptions
from delayed_bandit_env.replay.contender import Contender, bootstrap_estimate
from delayed_bandit_env.replay.diagnostics import arm_means
from delayed_bandit_env.reporting.statistics import Estimate, rank_ranges, show_rank
from delayed_bandit_env.reporting.widths import Width

ARMS_SHOWN = 40


@dataclass(frozen=True, eq=False, repr=False)
class ReplayReport:
    """Print it, or take `ranks`, `why_unranked`, `to_dict()` or `plot()`."""

    log: Log
    method: str
    checkpoints: Ints
    contenders: list[Contender]
    best_arm: Estimate
    arms_differ: bool
    delay: str | None

    @property
    def limiting(self) -> Contender:
        return min(self.contenders, key=lambda contender: contender.points)

    @property
    def limited_by(self) -> str | None:
        """Only in queue replay does a run's length depend on the agent."""
        cut_short = self.method == "queue" and self.window < self.checkpoints[-1]
        return self.limiting.name if cut_short and not self.log.doubts else None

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
            lead = bootstrap_estimate(self.log.sign * runs, samples, 0.05 / len(pairs))
            beats[i, j], beats[j, i] = lead.low > 0, lead.high < 0
        return beats

    @property
    def why_unranked(self) -> str | None:
        if self.log.doubts:
            return "; and ".join(doubt.cause for doubt in self.log.doubts)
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
        elif not log.delays.any() and log.timing.send == 1:
            notes.append("The log has no delays, so feedback comes at once.")
        elif lost := np.count_nonzero(np.isinf(log.delays)):
            notes.append(f"{lost:,} rows have no delay: their reward counts, but no agent ever sees it.")
        if log.timing.exported is None:
            notes.append("Without a pull time, drift cannot be checked: the rates are assumed to be steady.")
        if self.method == "resample":
            notes.append("Resampling reuses rows, so it is optimistic: agents learn this log's luck.")
        if self.limited_by:
            notes.append(f"{self.limited_by} limits the comparison: it is the first to use up its rows.")
        return notes

    def summary(self) -> str:
        """What was assumed, then the arms, the agents and the notes. A log in doubt shows no agents."""
        log = self.log
        parts = [
            f"{METHODS[self.method].capitalize()} of {len(log.rows):,} rows and {len(log.labels):,} arms. Assumed:",
            tabulate(assumptions(log), tablefmt="plain", disable_numparse=True),
        ]
        if log.doubts:
            parts.append("Not ranked:" + "".join(f"\n- {doubt}" for doubt in log.doubts))
            parts += ["The rows as they stand, which may mislead:", self._arm_table()]
        else:
            parts += [self._arm_table(), f"Over the first {self.window:,} steps:", self._agent_table()]
        verdict = [f"Not ranked: {self.why_unranked}."] if self.why_unranked and not log.doubts else []
        return "\n\n".join([*parts, "\n".join(verdict + self.notes)]).rstrip()

    def _arm_table(self) -> str:
        """The best first, unless the log is in doubt."""
        log, means = self.log, arm_means(self.log)
        order = np.arange(len(log.labels)) if log.doubts else np.argsort(-log.sign * log.means, kind="stable")
        rows = [
            (repr(log.labels[arm])[1:-1], f"{log.counts[arm]:,}", f"{Estimate(*(part[arm] for part in means)):.4f}")
            for arm in order[:ARMS_SHOWN]
        ]
        more = f"\nand {len(order) - ARMS_SHOWN:,} more arms" if len(order) > ARMS_SHOWN else ""
        return tabulate(rows, ("arm", "rows", "mean reward, 95%"), disable_numparse=True) + more

    def _agent_table(self) -> str:
        ranks, sign = self.ranks, self.log.sign
        decimals = int(np.clip(3 - np.log10(np.ptp(self.log.reward_range)), 0, 3)) + 1
        rows = [
            (
                show_rank(ranks[index]) if ranks else "-",
                contender.name,
                f"{self.reward(contender):.{decimals}f}",
                f"{contender.reached[self._point]} of {len(contender.runs)}",
                f"{np.median(contender.run_lengths):,.0f}",
            )
            for index, contender in sorted(enumerate(self.contenders), key=lambda at: -sign * self.reward(at[1]).mean)
        ]
        rows.append(("", "best arm (cross-fitted)", f"{self.best_arm:.{decimals}f}", "", ""))
        headers = ("rank", "agent", "reward a step, 95%", "runs that got there", "median run")
        return tabulate(rows, headers, disable_numparse=True)

    def __repr__(self) -> str:
        return self.summary()

    def to_dict(self) -> dict[str, Any]:
        log, ranks = self.log, self.ranks
        arms = zip(log.labels, log.counts.tolist(), *arm_means(log).to_dict().values(), strict=True)
        return {
            "assumed": assumed(log),
            "method": METHODS[self.method],
            "rows": len(log.rows),
            "rows_too_recent": log.too_recent,
            "rows_without_feedback": int(np.isinf(log.delays).sum()),
            "arms": [dict(zip(("label", "rows", "mean", "margin"), arm, strict=True)) for arm in arms],
            "best_arm": self.best_arm.to_dict(),
            "window": self.window,
            "limited_by": self.limited_by,
            "why_unranked": self.why_unranked,
            "doubts": [doubt._asdict() for doubt in log.doubts],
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

    def plot(self, path: str | Path | None = None, *, width: Width = "column", title: str | None = None) -> Any:
        """Reward over the window, and how many runs reached each step. Returns the figure."""
        from delayed_bandit_env.reporting import plots

        figure, (rewards, reach) = plots.grid(2, 2, width)
        # The first steps' bands would dwarf the rest.
        shown = slice(int(np.searchsorted(self.checkpoints, self.window / 20)), self._point + 1)
        for contender, style in zip(self.contenders, plots.styles(), strict=False):
            curve = Estimate(contender.reward.mean[shown], contender.reward.margin[shown])
            plots.draw_band(rewards, self.checkpoints[shown], curve, contender.name, **style)
            reach.plot(self.checkpoints, contender.reached, linewidth=1.1, **style)
        rewards.axhline(self.best_arm.mean, color="black", linestyle=":", linewidth=1, label="best arm (cross-fitted)")
        reach.axvline(self.window, color="black", linewidth=0.8)
        method = METHODS[self.method] + (" (optimistic)" if self.method == "resample" else "")
        plots.label(
            rewards,
            method + (": not ranked" if self.why_unranked else "") if title is None else title,
            "step",
            "mean reward so far,\n95% band",
        )
        plots.label(reach, "the comparison ends at the line", "step", "runs that reached\nthe step")
        plots.legend(rewards)
        plots.save(figure, path)
        return figure
