"""Loads `sb3:ppo:model.zip`, with the statistics that were saved beside it. That runs the pickled code in both."""

import pickle
import re
from pathlib import Path
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.generators import borrowed_globals
from delayed_bandit_env.players.model_statistics import MissingStatistics
from delayed_bandit_env.players.models import TrainedModel

_ALGORITHMS = {
    "ppo": ("stable_baselines3", "PPO"),
    "a2c": ("stable_baselines3", "A2C"),
    "dqn": ("stable_baselines3", "DQN"),
    "recurrent-ppo": ("sb3_contrib", "RecurrentPPO"),
    "maskable-ppo": ("sb3_contrib", "MaskablePPO"),
}
_ZOO_NAME = "vecnormalize.pkl"


def load_model(text: str) -> TrainedModel:
    algorithm, _, name = text.removeprefix("sb3:").partition(":")
    module, class_name = _ALGORITHMS[checks.one_of("algorithm", algorithm.lower().replace("_", "-"), _ALGORITHMS)]
    path = Path(name if name.endswith(".zip") else f"{name}.zip")
    if not path.is_file():
        raise InputError(f"there is no model file {str(path)!r}; the form is sb3:ppo:model.zip")
    cls = getattr(checks.import_extra(module, "rl"), class_name)
    try:
        with borrowed_globals():  # loading seeds them
            model = cls.load(path, device="cpu")
    except (ValueError, AssertionError, AttributeError, KeyError, TypeError) as error:
        raise InputError(f"cannot load {path} as a {class_name} model: {error}") from None
    try:
        loaded = TrainedModel(model, _first_of(_own_statistics(path)))
    except MissingStatistics:
        if (normalize := _first_of(_folders_statistics(path))) is None:
            raise
        loaded = TrainedModel(model, normalize)
    loaded.name = f"sb3:{algorithm}:{path.name}"
    return loaded


def _own_statistics(path: Path) -> list[Path]:
    """The files that are named after the model: by this package's custom, and by `CheckpointCallback`."""
    files = [path.with_suffix(".vecnormalize.pkl")]
    if checkpoint := re.fullmatch(r"(.*)_(\d+_steps)", path.stem):
        files.append(path.with_name(f"{checkpoint[1]}_vecnormalize_{checkpoint[2]}.pkl"))
    return files


def _folders_statistics(path: Path) -> list[Path]:
    """RL Zoo keeps the final model's in a folder of its name. A file beside several models could be any one's."""
    is_alone = len(list(path.parent.glob("*.zip"))) == 1
    return [path.with_suffix("") / _ZOO_NAME, *[path.with_name(_ZOO_NAME)] * is_alone]


def _first_of(files: list[Path]) -> Any:
    file = next((own for own in files if own.is_file()), None)
    try:
        return file and pickle.loads(file.read_bytes())
    except Exception as error:  # unpickling can raise anything
        raise InputError(f"cannot load the statistics in {file}: {error}") from None
