"""A Stable-Baselines3 model at play: its vector wrappers, its recurrent state and its chances."""

from typing import Any

import numpy as np
from gymnasium import spaces

from delayed_bandit_env.players.batches import mapped
from delayed_bandit_env.players.model_inputs import Route
from delayed_bandit_env.players.model_statistics import Statistics, actors_part
from delayed_bandit_env.players.predictors import Session
from delayed_bandit_env.players.tensors import as_tensors, copy_module, sharing_parameters
from delayed_bandit_env.protocols import Floats


class ModelSession(Session):
    def __init__(
        self,
        policy: Any,
        route: Route,
        statistics: Statistics | None,
        exploration: float,
        deterministic: bool,
        n_arms: int,
    ) -> None:
        self.policy, self.route, self.statistics = policy, route, statistics
        self.exploration, self.deterministic, self.n_arms = exploration, deterministic, n_arms
        self.frames: Any = None
        self.state: Any = None
        size = spaces.flatdim(actors_part(policy.observation_space))
        self.normalises_stacks = statistics is not None and statistics.size == size

    def decide(self, observations: Any) -> Floats:
        import torch

        with torch.no_grad():
            chances = self._chances(as_tensors(self._as_in_training(observations)))
        rows: Floats = chances.numpy().astype(np.float64)
        return np.eye(rows.shape[1])[rows.argmax(axis=1)] if self.deterministic else rows

    def has_remembered(self) -> bool:
        return self.state is not None

    def _as_in_training(self, observations: Any) -> Any:
        if self.statistics and not self.normalises_stacks:
            observations = self.statistics.applied(observations)
        if self.route.stack > 1:
            self.frames = [*(self.frames or [mapped(np.zeros_like, observations)] * self.route.stack)[1:], observations]
            observations = mapped(lambda *own: np.concatenate(own, self.route.axis or 1), *self.frames)
        if self.statistics and self.normalises_stacks:
            observations = self.statistics.applied(observations)
        space = self.policy.observation_space
        if actors_part(space) is space:
            return observations
        return {"actor": observations, "critic": np.zeros((len(observations), *space["critic"].shape), np.float32)}

    def _chances(self, tensors: Any) -> Any:
        import torch

        policy, n_actions = self.policy, int(self.policy.action_space.n)
        runs = len(next(iter(tensors.values())) if isinstance(tensors, dict) else tensors)
        if hasattr(policy, "lstm_actor"):
            layers, _, width = policy.lstm_hidden_state_shape
            blank = torch.zeros((layers, runs, width))
            distribution, self.state = policy.get_distribution(tensors, self.state or (blank, blank), torch.zeros(runs))
        elif any(base.__name__ == "MaskableActorCriticPolicy" for base in type(policy).__mro__):
            distribution = policy.get_distribution(tensors, np.tile(np.arange(n_actions) < self.n_arms, (runs, 1)))
        elif hasattr(policy, "get_distribution"):
            distribution = policy.get_distribution(tensors)
        else:
            greedy = torch.nn.functional.one_hot(policy._predict(tensors), n_actions)
            return (1 - self.exploration) * greedy + self.exploration / n_actions
        return distribution.distribution.probs


def copy_of_policy(policy: Any, share_weights: bool = False) -> Any:
    """Without its optimiser and its latest distribution, which have no part in how it plays."""
    memo = sharing_parameters(policy) if share_weights else {}
    twin = copy_module(policy, memo | {id(policy.optimizer): None}).cpu()
    if hasattr(twin, "action_dist"):
        twin.action_dist.distribution = None
    twin.set_training_mode(False)
    return twin.eval()
