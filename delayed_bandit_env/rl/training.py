"""PPO on a task, with settings that work."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.utils import LinearSchedule

from delayed_bandit_env import checks
from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv
from delayed_bandit_env.evaluation.environments import as_bandit
from delayed_bandit_env.evaluation.scheduling import progress_bar
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.game.bandit import SimulatedBandit
from delayed_bandit_env.rl.policy import ArmPolicy
from delayed_bandit_env.rl.vec_env import BanditVecEnv

# A delayed reward needs a discount and rollouts that reach past the delay.
RECIPES: dict[str, dict[str, Any]] = {
    "immediate": {
        "copies": 256,
        "n_steps": 64,
        "batch_size": 2048,
        "gamma": 0.9,
        "gae_lambda": 0.8,
        "ent_coef": 0.02,
    },
    "delayed": {
        "copies": 128,
        "n_steps": 1000,
        "batch_size": 4000,
        "gamma": 0.995,
        "gae_lambda": 0.99,
        "ent_coef": 0.005,
    },
}


def train(
    env: Any,
    steps: int = 6_000_000,
    reward: str = "immediate",
    seed: int = 0,
    path: Path | None = None,
    progress: bool | None = None,
) -> PPO:
    """Train on an environment, its id or a `Task`, and save the model to `path` if given."""
    recipe = dict(RECIPES[checks.one_of("reward", reward, RECIPES)])
    copies, steps = recipe.pop("copies"), checks.whole("steps", steps, 1)
    bandit = as_bandit(env)
    if not isinstance(bandit, SimulatedBandit):
        raise checks.InputError("train needs a simulated environment; for a log, use PPO with make_vec_env")
    envs = DelayedBanditVectorEnv(copies, preset=bandit, observation="flat", reward=reward)
    model = PPO(
        ArmPolicy,
        BanditVecEnv(envs, centre=True),
        learning_rate=LinearSchedule(1e-3, 0.0, 1.0),
        n_epochs=2,
        seed=checks.whole("seed", seed, 0, 2**32 - 1),
        device="cpu",
        **recipe,
    )
    with progress_bar(steps, progress, "training") as tick:
        learn(model, steps, lambda infos: tick(copies))
    if path is not None:
        save(model, path)
    return model


def learn(model: PPO, steps: int, after_step: Callable[[list[dict[str, Any]]], object]) -> None:
    """`after_step` is given the copies' infos."""

    def on_step(known: dict[str, Any], _: object) -> bool:
        after_step(known["infos"])
        return True

    model.learn(steps, callback=ConvertCallback(on_step))


def save(model: PPO, path: Path) -> None:
    archive = io.BytesIO()
    model.save(archive)
    write_atomically(Path(path), archive.getvalue())
