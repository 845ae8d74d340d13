"""PPO on the random family: one policy for every task."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from delayed_bandit_env import checks
from delayed_bandit_env.envs.rules import TASKS
from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv
from delayed_bandit_env.evaluation.scheduling import progress_bar
from delayed_bandit_env.rl.task_policy import TaskPolicy
from delayed_bandit_env.rl.training import learn, save
from delayed_bandit_env.rl.vec_env import BanditVecEnv

STEPS = 12_000_000
COPIES = 256
ENVIRONMENT: dict[str, Any] = {"observation": "arms", "max_arms": 32, "hold": 0.1, "reward": "regret", "critic": True}
RECIPE: dict[str, Any] = {
    "learning_rate": LinearSchedule(2e-3, 0.0, 1.0),
    "n_steps": 32,
    "batch_size": 1024,
    "n_epochs": 2,
    "gamma": 1.0,
    "gae_lambda": 0.96,
    "ent_coef": 1e-5,
    # What exploring is worth shows in a few rare episodes, which normalising or clipping would mute.
    "normalize_advantage": False,
    "max_grad_norm": 100.0,
    "policy_kwargs": {"temperature": 0.5, "optimizer_kwargs": {"eps": 1e-8}},
}


class Training(NamedTuple):
    model: PPO
    curve: list[tuple[int, float]]
    """For each episode, the actions taken in all when it ended, and its return."""


def train_on_tasks(
    steps: int = STEPS, seed: int = 0, path: str | Path | None = None, progress: bool | None = None, **environment: Any
) -> Training:
    """Train for so many actions on `DelayedTasks-v0`, and save the model to `path` if given.

    `environment` has any of that environment's arguments, in place of those in `ENVIRONMENT`.
    """
    envs = BanditVecEnv(DelayedBanditVectorEnv(COPIES, preset=TASKS, **ENVIRONMENT | environment))
    training = train_policy(envs, checks.whole("steps", steps, 1), checks.whole("seed", seed, 0, 2**32 - 1), progress)
    if path is not None:
        save(training.model, Path(path))
    return training


def train_policy(envs: VecEnv, steps: int, seed: int, progress: bool | None) -> Training:
    with _one_thread(), progress_bar(steps, progress, "training") as tick:
        training = Training(PPO(TaskPolicy, envs, seed=seed, device="cpu", **RECIPE), [])

        def after_step(infos: list[dict[str, Any]]) -> None:
            training.curve.extend((training.model.num_timesteps, info["episode"]["r"]) for info in infos if info)
            tick(envs.num_envs)

        learn(training.model, steps, after_step)
    return training


@contextlib.contextmanager
def _one_thread() -> Iterator[None]:
    """A network this small gains nothing from more, and with them a seed's weights would depend on the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
