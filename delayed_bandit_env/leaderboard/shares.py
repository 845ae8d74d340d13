"""From regrets to scores. Each function gives a number for each run: their mean is the figure, and their spread is
that figure's (the delta method). So intervals and paired tests work on any score alike."""

from collections.abc import Iterable, Sequence

import numpy as np

from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.suites import Scoring, Task

SHIFT = 0.01
"""Added to a share before its logarithm is taken, so that a regret near 0 does not outweigh all others."""


def share(regrets: Floats, uniform: Floats) -> Floats:
    """Mean regret over uniform play's. Where arms are drawn anew, a run that is hard for one is hard for both."""
    ratio = regrets.mean() / uniform.mean()
    return np.asarray(ratio + (regrets - ratio * uniform) / uniform.mean())


def log_share(shares: Floats, shift: float = SHIFT) -> Floats:
    shifted = max(shares.mean(), 0) + shift
    return np.asarray(np.log(shifted) + (shares - shares.mean()) / shifted)


def combine(families: Sequence[Sequence[Floats]], scoring: Scoring) -> Floats:
    """Tasks count alike within a family, and families alike overall."""
    if scoring == "mean":
        return np.asarray(np.mean([np.mean(tasks, axis=0) for tasks in families], axis=0))
    logs = np.mean([np.mean([*map(log_share, tasks)], axis=0) for tasks in families], axis=0)
    return np.asarray(np.exp(logs.mean()) * (1 + logs - logs.mean()) - SHIFT)


def overall(shares: Iterable[tuple[Task, Floats]], scoring: Scoring) -> Floats:
    """`combine`, for tasks that are not yet sorted into their families."""
    families: dict[str, list[Floats]] = {}
    for task, own in shares:
        families.setdefault(task.family, []).append(own)
    return combine([*families.values()], scoring)
