"""The learning curve of a training on many tasks."""

from pathlib import Path

import numpy as np

from delayed_bandit_env.reporting import plots
from delayed_bandit_env.reporting.statistics import Estimate, estimate

POINTS = 40
LEAST_EPISODES = 50


def plot_curve(curve: list[tuple[int, float]], path: str | Path) -> None:
    """`curve` is a `Training`'s. Each point is the mean over the episodes that ended since the one before."""
    groups = np.array_split(np.reshape(curve, (-1, 2)), max(1, min(POINTS, len(curve) // LEAST_EPISODES)))
    groups = [group for group in groups if len(group) > 1]
    means, margins = np.reshape([estimate(-group[:, 1]) for group in groups], (-1, 2)).T
    ax = plots.new_axes()
    plots.draw_band(
        ax, [group[-1, 0] / 1e6 for group in groups], Estimate(means, margins), "training", marker=".", markersize=2
    )
    plots.label(ax, "Learning curve, with 95% intervals", "million actions", "scaled regret of an episode")
    ax.set_ylim(bottom=0)
    plots.save(ax.figure, path)
