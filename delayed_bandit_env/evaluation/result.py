"""What `evaluate` returns."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.evaluation import archive, comparison
from delayed_bandit_env.evaluation.regrets import CURVES, REGRETS, field_of
from delayed_bandit_env.evaluation.runs import MEMORISED, UNREPEATABLE, Runs
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.reporting.statistics import Estimate, estimate
from delayed_bandit_env.reporting.widths import Width

if TYPE_CHECKING:
    import polars as pl


class Result(Runs):
    """One agent on one environment. Arrays have a row for each run, and curves a column for each checkpoint.

    Attributes:
        pseudo_regret: expected rewards against those of the best fixed arm.
        regret: drawn rewards against those of the same arm.
        dynamic_regret: expected rewards against those of the best arm at each step.
        uniform_regret, uniform_dynamic_regret: uniform play's exact expected figures, over the same steps.
        reward: the total that was drawn.
        pulls: how often each arm was played, with the arms as they were listed, whatever the shuffle.
        steps: how many were played. Only a log can end a run before the horizon.
        seeds: with which `play` repeats each run.
        regret_curves, dynamic_curves, reward_curves: totals after each of the `checkpoints`; NaN after a run's end.
        trace: the figure that `trace=` asked for at each checkpoint, or None.
        tapes: a fingerprint of the `environment`.
        compiled: whether the agent ran as machine code.
        memorised: whether a trained model met arms that never move, so that this is no score.
        repeatable: False if a policy was seen to play the same run in two ways. The `agent`'s name then says so.
    """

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
        if not self.repeatable:
            lines.append(f"  NOT REPEATABLE {UNREPEATABLE}")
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
            "repeatable": self.repeatable,
            **{name: {**estimate(runs).to_dict(), "runs": runs.tolist()} for name, runs in regrets.items()},
            "pull_shares": self.pull_shares.mean(axis=0).tolist(),
            "curve": {"steps": self.checkpoints.tolist(), **self.curve.to_dict()},
        }

    def to_frame(self, *, curves: bool = False) -> "pl.DataFrame":
        """A Polars frame with a row for each run, or with `curves` for each run and checkpoint.

        For pandas, add `.to_pandas()`.
        """
        from delayed_bandit_env.evaluation import frames

        return frames.by_checkpoint(self) if checks.flag("curves", curves) else frames.by_run(self)

    def save(self, path: str | Path) -> None:
        """Write all of it to one file, by custom `*.npz`, which `Result.load` reads in this release and later ones."""
        archive.write(Path(path), vars(self))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """What `save` wrote. It runs no code from the file."""
        return cls(**archive.read(Path(path)))

    def compare(self, other: "Result", regret: str = "pseudo_regret") -> comparison.Comparison:
        """Who is ahead on the same tapes, by a paired t-test of "pseudo_regret", "dynamic_regret" or "regret"."""
        return comparison.compare(self, other, regret)

    def plot(
        self,
        path: str | Path | None = None,
        *,
        ax: Any = None,
        regret: str = "pseudo_regret",
        quantiles: bool = True,
        width: Width = "column",
        title: str | None = None,
    ) -> Any:
        """Draw the mean regret and its 95% band on `ax` or a new figure, save it to `path`, and return the axes.

        Args:
            regret: "pseudo_regret" or "dynamic_regret".
            quantiles: whether to add dotted lines at 5% and 95% of the runs.
            width: of a new figure, as it will be printed: "column", "page" or inches.
            title: in place of the environment; "" for none.
        """
        from delayed_bandit_env.reporting import plots

        regret = checks.one_of("regret with a curve", field_of(regret), CURVES)
        curves = getattr(self, CURVES[regret])
        ax = ax or plots.new_axes(path is None, width)
        name = f"{self.agent} (memorised)" if self.memorised else self.agent
        colour = plots.draw_band(ax, self.checkpoints, estimate(curves), name).get_color()
        measure = f"{REGRETS[regret]}, 95% band"
        if quantiles:
            tails = np.quantile(curves, [0.05, 0.95], axis=0).T
            ax.plot(self.checkpoints, tails, color=colour, linestyle=":", linewidth=0.7)
            measure += "\ndotted: 5% and 95% of runs"
        plots.label(ax, self.environment if title is None else title, "step", measure)
        plots.legend(ax)
        plots.save(ax.figure, path)
        return ax
