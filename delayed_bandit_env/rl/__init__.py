"""Training with Stable-Baselines3, the `rl` extra. Importing this package loads torch."""

from delayed_bandit_env.checks import import_extra

import_extra("stable_baselines3", "rl")

from delayed_bandit_env.rl.policy import ArmPolicy  # noqa: E402
from delayed_bandit_env.rl.task_policy import TaskPolicy  # noqa: E402
from delayed_bandit_env.rl.task_training import train_on_tasks  # noqa: E402
from delayed_bandit_env.rl.training import train  # noqa: E402
from delayed_bandit_env.rl.vec_env import BanditVecEnv  # noqa: E402

__all__ = ["ArmPolicy", "BanditVecEnv", "TaskPolicy", "train", "train_on_tasks"]
