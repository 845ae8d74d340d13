"""A result as a data frame. Importing this loads Polars."""

import numpy as np
import polars as pl

from delayed_bandit_env.evaluation.regrets import CURVES, REGRETS
from delayed_bandit_env.evaluation.runs import Runs


def by_run(result: Runs) -> pl.DataFrame:
    totals = [*REGRETS, "reward", "uniform_regret", "uniform_dynamic_regret", "steps"]
    columns = {
        "run": np.arange(len(result.seeds)),
        "seed": result.seeds,
        **{name: getattr(result, name) for name in totals},
        **{f"pulls_{arm}": pulls for arm, pulls in enumerate(result.pulls.T)},
    }
    return _named(pl.DataFrame(columns), result)


def by_checkpoint(result: Runs) -> pl.DataFrame:
    runs, points = result.regret_curves.shape
    columns = {
        "run": np.repeat(np.arange(runs), points),
        "seed": np.repeat(result.seeds, points),
        "step": np.tile(result.checkpoints, runs),
        **{name: getattr(result, curves).ravel() for name, curves in {**CURVES, "reward": "reward_curves"}.items()},
    }
    if result.trace is not None:
        for index in np.ndindex(result.trace.shape[2:]):
            columns["_".join(["trace", *map(str, index)])] = result.trace[:, :, *index].ravel()
    return _named(pl.DataFrame(columns, nan_to_null=True), result)  # Polars skips nulls in a mean, and not NaNs


def _named(frame: pl.DataFrame, result: Runs) -> pl.DataFrame:
    return frame.select(pl.lit(result.agent).alias("agent"), pl.all())
