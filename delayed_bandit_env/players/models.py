"""Stable-Baselines3 models as players."""

import pickle
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.summary import summary_size
from delayed_bandit_env.needs import Needs
from delayed_bandit_env.players.descriptions import Description, tag
from delayed_bandit_env.players.predictors import Predictor

_NEEDS_STATISTICS = (
    "would see other numbers without its statistics. Save them beside model.zip as model.vecnormalize.pkl, or use"
    " TrainedModel(model, normalize=...)"
)
_ALGORITHMS = {
    "ppo": ("stable_baselines3", "PPO"),
    "a2c": ("stable_baselines3", "A2C"),
    "dqn": ("stable_baselines3", "DQN"),
    "recurrent-ppo": ("sb3_contrib", "RecurrentPPO"),
}


class Model(Protocol):
    """One of Stable-Baselines3, which is an extra."""

    policy: Any


class TrainedModel(Predictor):
    """A Stable-Baselines3 model. Its actions are sampled, because a bandit policy explores by sampling.

    Args:
        normalize: its `VecNormalize`; by default that of the model's own environment. False says that its
            observations were not normalised, where the model no longer shows that.
        deterministic: play the most likely action instead.
    """

    def __init__(self, model: Any, normalize: Any = None, deterministic: bool = False) -> None:
        self.policy, self.deterministic = model.policy, deterministic
        self.exploration = getattr(model, "exploration_rate", 0.0)
        self.name = f"sb3 {type(model).__name__}" + (" (most likely action)" if deterministic else "")
        self.normalize = _statistics_of(model) if normalize is None else normalize
        actions, size = self.policy.action_space, spaces.flatdim(self.policy.observation_space)
        if not isinstance(actions, spaces.Discrete) or size != summary_size(int(actions.n)):
            raise InputError("the model was not trained on this package's observations")

    def describe(self) -> Description:
        statistics = self.normalize.obs_rms if self.normalize and self.normalize.norm_obs else None
        name = self.name + tag([*self.policy.state_dict().values(), self.exploration, statistics])
        return Description(name, informed=True, trained=True, needs=Needs(n_arms=int(self.policy.action_space.n)))

    def observation_form(self) -> str:
        return "summary" if isinstance(self.policy.observation_space, spaces.Dict) else "flat"

    def predict(self, observations: Any, memory: Any) -> tuple[Any, Any]:
        import torch

        policy = self.policy
        if policy.training:
            policy.set_training_mode(False)
        if self.normalize:
            observations = self.normalize.normalize_obs(observations)
        tensors, _ = policy.obs_to_tensor(observations)
        with torch.no_grad():
            if hasattr(policy, "lstm_actor"):
                runs = len(next(iter(tensors.values())) if isinstance(tensors, dict) else tensors)
                layers, _, width = policy.lstm_hidden_state_shape
                blank = torch.zeros((layers, runs, width), device=policy.device)
                starts = torch.zeros(runs, device=policy.device)
                distribution, memory = policy.get_distribution(tensors, memory or (blank, blank), starts)
                chances = distribution.distribution.probs
            elif hasattr(policy, "get_distribution"):
                chances = policy.get_distribution(tensors).distribution.probs
            else:
                greedy = torch.nn.functional.one_hot(policy._predict(tensors), int(policy.action_space.n))
                chances = (1 - self.exploration) * greedy + self.exploration / greedy.shape[1]
        rows = chances.cpu().numpy().astype(np.float64)
        return np.eye(rows.shape[1])[rows.argmax(axis=1)] if self.deterministic else rows, memory


def _statistics_of(model: Any) -> Any:
    """The model's `VecNormalize`, or None if it surely needs none."""
    normalize = model.get_vec_normalize_env()
    if normalize is not None and _has_seen_observations(normalize):
        return normalize
    space, seen = model.observation_space, model._last_obs
    if seen is not None and normalize is None:  # normalised observations lie outside their space
        pairs = [(space[key], seen[key]) for key in seen] if isinstance(seen, dict) else [(space, seen)]
        if any(isinstance(box, spaces.Box) and ((rows < box.low) | (rows > box.high)).any() for box, rows in pairs):
            raise InputError(f"this model was trained under VecNormalize, and {_NEEDS_STATISTICS}")
    elif model._last_original_obs is not None:  # loading with an environment drops the last observations
        raise InputError(
            f"this model may have been trained under VecNormalize, and then {_NEEDS_STATISTICS}."
            " If it was not, load it without env=, or use TrainedModel(model, normalize=False)"
        )
    return None


def _has_seen_observations(normalize: Any) -> bool:
    if not normalize.norm_obs:
        return True
    statistics = normalize.obs_rms.values() if isinstance(normalize.obs_rms, dict) else [normalize.obs_rms]
    return all(own.count >= 1 for own in statistics)


def is_model(thing: object) -> bool:
    names = {base.__name__ for base in type(thing).__mro__}
    return isinstance(thing, TrainedModel) or "BaseAlgorithm" in names


def statistics_path(model_path: Path) -> Path:
    return model_path.with_suffix(".vecnormalize.pkl")


def load_model(text: str) -> TrainedModel:
    """From `sb3:ppo:model.zip`. Loading a model file runs the pickled code in it."""
    algorithm, _, name = text.removeprefix("sb3:").partition(":")
    module, class_name = _ALGORITHMS[checks.one_of("algorithm", algorithm.lower().replace("_", "-"), _ALGORITHMS)]
    path = Path(name if name.endswith(".zip") else f"{name}.zip")
    if not path.is_file():
        raise InputError(f"there is no model file {str(path)!r}; the form is sb3:ppo:model.zip")
    try:
        model = getattr(checks.import_extra(module, "rl"), class_name).load(path, device="cpu")
    except (ValueError, AssertionError, AttributeError, KeyError, TypeError) as error:
        raise InputError(f"cannot load {path} as a {class_name} model: {error}") from None
    statistics = statistics_path(path)
    loaded = TrainedModel(model, pickle.loads(statistics.read_bytes()) if statistics.is_file() else None)
    loaded.name = f"sb3:{algorithm}:{path.name}"
    return loaded
