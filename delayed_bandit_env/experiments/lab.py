"""What the experiments share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.envs.presets import bernoulli
from delayed_bandit_env.evaluation import Result, evaluate_many
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.reporting import plots
from delayed_bandit_env.reporting.statistics import Estimate, estimate
from delayed_bandit_env.reporting.widths import Width


class Finding(NamedTuple):
    figure: str
    claim: str
    holds: bool
    evidence: str

    def __str__(self) -> str:
        return f"{'holds' if self.holds else 'FAILS'}  {self.figure}: {self.claim}\n       {self.evidence}"


@dataclass(frozen=True)
class Lab:
    out: Path
    jobs: int | None
    form: str = "png"
    width: Width = "column"

    def play(self, agents: Sequence[Any], settings: dict[str, Any], runs: int, **options: Any) -> list[Result]:
        """On Bernoulli arms, by default the thesis's."""
        return evaluate_many(agents, bernoulli(**settings), runs, jobs=self.jobs, **options)

    def grid(self, panels: int) -> tuple[Any, list[Any]]:
        return plots.grid(panels, 2, self.width)

    def save(self, figure: Any, name: str) -> None:
        plots.save(figure, self.out / f"{name}.{self.form}")


def drawn_delays(delay: DelayLike, runs: int, horizon: int) -> Floats:
    """Runs by steps: the delays that `Lab.play` meets."""
    keys = noise.episode_keys(noise.run_seeds(0, np.arange(runs)))
    tape: Any = bernoulli(delay=delay, horizon=horizon).reel(keys).advance(horizon).tape
    return np.asarray(tape.delays[0, 0])


def lead(result: Result, other: Result) -> Estimate:
    """How much less regret `result` has, paired by run."""
    return estimate(other.pseudo_regret - result.pseudo_regret)


def draw_curves(ax: Any, title: str, results: Mapping[str, Result]) -> None:
    for (name, result), style in zip(results.items(), plots.styles(), strict=False):
        plots.draw_band(ax, result.checkpoints, result.curve, name, **style)
    plots.label(ax, title, "step", "pseudo-regret")


def draw_finals(ax: Any, title: str, series: Mapping[str, Mapping[str, Result]]) -> None:
    """Final regrets with 95% intervals: a colour for each series, and a position for each of its keys."""
    for (name, results), colour in zip(series.items(), plots.COLOURS, strict=False):
        finals = np.array([estimate(result.pseudo_regret) for result in results.values()])
        ax.errorbar(list(results), *finals.T, fmt="o", markersize=3, capsize=2, linewidth=1, color=colour, label=name)
    plots.label(ax, title, "", "final pseudo-regret")
    plots.slant_ticks(ax)
