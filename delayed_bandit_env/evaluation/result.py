"""What `evaluate` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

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
    regret: Floats
    reward: Floats
    steps: Ints
    """How many steps each run played. Only a log can end a run before the horizon."""
    uniform_regret: Floats
    """Uniform play's exact expected pseudo-regret in each run."""
    checkpoints: Ints
    regret_curves: Floats
    """The pseudo-regret after each checkpoint's number of steps; NaN after a run's end."""
    reward_curves: Floats
    trace: Floats | None
    compiled: bool
    memorised: bool = False

    @property
    def curve(self) -> Estimate:
        """The mean pseudo-regret at each checkpoint, with its 95% band as `low` and `high`."""
        return estimate(self.regret_curves)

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
        return "\n".join([*lines, f"  MEMORISED      {MEMORISED}"] if self.memorised else lines)

    def __repr__(self) -> str:
        return self.summary()

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON: each regret with its interval and its runs, and the mean curve."""
        return {
            "agent": self.agent,
            "environment": self.environment,
            "runs": len(self.seeds),
            "compiled": self.compiled,
            "memorised": self.memorised,
            "pseudo_regret": {**estimate(self.pseudo_regret).to_dict(), "runs": self.pseudo_regret.tolist()},
            "regret": {**estimate(self.regret).to_dict(), "runs": self.regret.tolist()},
            "curve": {"steps": self.checkpoints.tolist(), **self.curve.to_dict()},
        }

    def plot(self, path: Any = None, *, ax: Any = None) -> Any:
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
