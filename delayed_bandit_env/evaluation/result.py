"""What `evaluate` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from delayed_bandit_env.protocols import Floats, Ints
from delayed_bandit_env.reporting.statistics import Estimate, estimate

MEMORISED = "the model was trained, and these arms never move: it may have memorised them, so this is no score"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """One agent on one environment. Arrays have a row for each run, and curves a column for each checkpoint."""

    agent: str
    environment: str
    seeds: list[int]
    pseudo_regret: Floats
    """Expected rewards against those of the best fixed arm."""
    regret: Floats
    """Drawn rewards against those of the same arm."""
    dynamic_regret: Floats
    """Expected rewards against those of the best arm at each step. It is the pseudo-regret if arms do not change."""
    reward: Floats
    steps: Ints
    """How many steps each run played. Only a log can end a run before the horizon."""
    uniform_regret: Floats
    """Uniform play's exact expected pseudo-regret in each run."""
    uniform_dynamic_regret: Floats
    pulls: NDArray[np.int32]
    """How often each arm was played, with the arms as they were listed, whatever the shuffle."""
    checkpoints: Ints
    regret_curves: Floats
    """The pseudo-regret after each checkpoint's number of steps; NaN after a run's end."""
    dynamic_curves: Floats
    reward_curves: Floats
    trace: Floats | None
    compiled: bool
    memorised: bool = False

    @property
    def curve(self) -> Estimate:
        """The mean pseudo-regret at each checkpoint, with its 95% band as `low` and `high`."""
        return estimate(self.regret_curves)

    @property
    def pull_shares(self) -> Floats:
        """Each arm's share of a run's pulls."""
        return self.pulls / np.maximum(self.steps, 1)[:, None]

    def quantiles(self, levels: ArrayLike = (0.05, 0.5, 0.95)) -> Floats:
        """The pseudo-regret across runs: a row for each level, and a column for each checkpoint."""
        return np.asarray(np.quantile(self.regret_curves, np.asarray(levels, np.float64), axis=0))

    def summary(self) -> str:
        """The text that printing it shows."""
        median, tail, worst = np.quantile(self.pseudo_regret, [0.5, 0.95, 1])
        lines = [
            f"{self.agent} on {self.environment}",
            f"  runs           {len(self.seeds):,}, {'compiled' if self.compiled else 'interpreted'}",
            f"  pseudo-regret  {estimate(self.pseudo_regret):.2f} (95% interval of the mean)",
            f"  across runs    median {median:.2f}, 95th percentile {tail:.2f}, worst {worst:.2f}",
            f"  regret         {estimate(self.regret):.2f}",
            f"  uniform play   {self.uniform_regret.mean():.2f}",
        ]
        if self.steps.min() < self.checkpoints[-1]:
            lines[-1] = f"  ended early    after {self.steps.min():,} to {self.steps.max():,} steps"
        if not np.array_equal(self.dynamic_regret, self.pseudo_regret):
            uniform = self.uniform_dynamic_regret.mean()
            lines.append(f"  dynamic regret {estimate(self.dynamic_regret):.2f} (uniform play {uniform:.2f})")
        return "\n".join([*lines, f"  MEMORISED      {MEMORISED}"] if self.memorised else lines)

    def __repr__(self) -> str:
        return self.summary()

    def to_dict(self) -> dict[str, Any]:
        """For JSON: each regret with its interval and its runs, the arms' mean shares, and the mean curve."""
        regrets = {"pseudo_regret": self.pseudo_regret, "regret": self.regret, "dynamic_regret": self.dynamic_regret}
        return {
            "agent": self.agent,
            "environment": self.environment,
            "runs": len(self.seeds),
            "compiled": self.compiled,
            "memorised": self.memorised,
            **{name: {**estimate(runs).to_dict(), "runs": runs.tolist()} for name, runs in regrets.items()},
            "pull_shares": self.pull_shares.mean(axis=0).tolist(),
            "curve": {"steps": self.checkpoints.tolist(), **self.curve.to_dict()},
        }

    def plot(self, path: str | Path | None = None, *, ax: Any = None) -> Any:
        """Draw the regret curve on `ax` or a new figure, save it to `path` if given, and return the axes."""
        from delayed_bandit_env.reporting import plots

        ax = ax or plots.new_axes(on_screen=path is None)
        name = f"{self.agent} (memorised)" if self.memorised else self.agent
        colour = plots.draw_band(ax, self.checkpoints, self.curve, name).get_color()
        ax.plot(self.checkpoints, self.quantiles([0.05, 0.95]).T, color=colour, linestyle=":", linewidth=0.8)
        plots.label(ax, self.environment, "step", "pseudo-regret: mean, 95% band; dotted, 5% and 95% of runs")
        ax.yaxis.label.set_size(9)
        ax.legend(frameon=False)
        if path is not None:
            plots.save(ax.figure, path)
        return ax
