"""Registers the presets and the suites' tasks with Gymnasium."""

from typing import Any

import gymnasium as gym

from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.rules import TASKS
from delayed_bandit_env.suites import SUITES


def _task_ids() -> dict[str, dict[str, Any]]:
    """The task `two-arms` of `core-v1` is `DelayedCore/two-arms-v1`."""
    ids = {}
    for suite in SUITES.values():
        title, version = suite.name.rsplit("-", 1)
        for task in suite.tasks:
            ids[f"Delayed{title.title()}/{task.name}-{version}"] = task.settings
    return ids


ENVIRONMENTS = (
    {preset: {"preset": preset} for preset in PRESETS} | {TASKS: {"preset": TASKS, "observation": "arms"}} | _task_ids()
)


def register_environments() -> None:
    for env_id, settings in ENVIRONMENTS.items():
        # Replayed copies end on different steps, so Gymnasium's own vectoriser runs those.
        native = None if env_id == "DelayedReplay-v0" else "delayed_bandit_env.envs.vector:DelayedBanditVectorEnv"
        # The environment checks its own order of calls and actions, at a fraction of the wrappers' cost.
        gym.register(
            env_id,
            entry_point="delayed_bandit_env.envs.env:DelayedBanditEnv",
            vector_entry_point=native,
            kwargs=settings,
            order_enforce=False,
            disable_env_checker=True,
        )
