"""Players that map observations to actions: a Stable-Baselines3 model, or any function."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import CannotPlay
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.episode import summary_size

_ALGORITHMS = {
    "ppo": ("stable_baselines3", "PPO"),
    "a2c": ("stable_baselines3", "A2C"),
    "dqn": ("stable_baselines3", "DQN"),
    "recurrent-ppo": ("sb3_contrib", "RecurrentPPO"),
}


class Predictor:
    """A function from a batch of observations to an action for each, or to a row of chances for each.

    A function that returns a single action is taken to expect a single observation, and is called per run.
    """

    trained = False

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.name = getattr(function, "__name__", type(function).__name__)

    def observation_form(self, n_arms: int) -> str | None:
        """None takes the environment's."""
        return None

    def predict(self, observations: Any, memory: Any) -> tuple[Any, Any]:
        """Actions or chances, and the memory for the next step."""
        if memory != "one at a time" and np.ndim(answer := self.function(observations)):
            return answer, None
        if isinstance(observations, dict):
            rows = zip(*observations.values(), strict=True)
            observations = [dict(zip(observations, row, strict=True)) for row in rows]
        return [self.function(observation) for observation in observations], "one at a time"


class TrainedModel(Predictor):
    """A Stable-Baselines3 model. Its actions are sampled, because a bandit policy explores by sampling.

    `normalize` is its `VecNormalize`; by default that of the model's own environment.
    """

    informed = trained = True

    def __init__(self, model: Any, normalize: Any = None, deterministic: bool = False) -> None:
        self.policy, self.deterministic = model.policy, deterministic
        self.exploration = getattr(model, "exploration_rate", 0.0)
        self.name = f"sb3 {type(model).__name__}" + (" (most likely action)" if deterministic else "")
        self.normalize = model.get_vec_normalize_env() if normalize is None else normalize
        if self.normalize is None and _saw_normalised(model):
            raise InputError(
                "this model was trained under VecNormalize, and would see other numbers without its statistics."
                " Save them beside model.zip as model.vecnormalize.pkl, or use TrainedModel(model, normalize=...)"
            )

    def observation_form(self, n_arms: int) -> str:
        space = self.policy.observation_space
        if self.policy.action_space != spaces.Discrete(n_arms) or spaces.flatdim(space) != summary_size(n_arms):
            raise CannotPlay(f"the model was not trained on this package's observations of {n_arms} arms")
        return "summary" if isinstance(space, spaces.Dict) else "flat"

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


def _saw_normalised(model: Any) -> bool:
    """A model keeps its last observations, and normalised ones lie outside their space."""
    space, seen = model.observation_space, model._last_obs
    if seen is None:
        return False
    pairs = [(space[key], seen[key]) for key in seen] if isinstance(seen, dict) else [(space, seen)]
    return any(isinstance(box, spaces.Box) and ((rows < box.low) | (rows > box.high)).any() for box, rows in pairs)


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
