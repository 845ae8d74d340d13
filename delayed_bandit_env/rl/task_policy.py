"""An actor-critic for `observation="arms"`. It takes any number of arms, so one policy plays every task."""

from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs.stakes import COST, CRITIC_WIDTH
from delayed_bandit_env.evidence.rows import MASK, WIDTH

_NEVER = -1e9
"""The logit of the padding."""


class _Rows(BaseFeaturesExtractor):
    """Each arm's row, with the critic's columns after it if there are any."""

    def __init__(self, space: spaces.Space[Any]) -> None:
        rows = space["actor"] if isinstance(space, spaces.Dict) and "actor" in space.spaces else space
        if len(rows.shape or ()) != 2 or rows.shape[1] != WIDTH:  # type: ignore[index]
            raise InputError('TaskPolicy needs observation="arms", without wrappers that change its shape')
        super().__init__(space, WIDTH + CRITIC_WIDTH * (rows is not space))

    def forward(self, observations: Any) -> Any:
        return (
            torch.cat([observations["actor"], observations["critic"]], 2)
            if isinstance(observations, dict)
            else observations
        )


def _network(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs)
    )


class TaskNetwork(nn.Module):
    """One small network scores each arm, and another gives each arm's part of the value."""

    def __init__(self, inputs: int, width: int, max_arms: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = max_arms, 1
        self.actor, self.critic = _network(WIDTH, width, 1), _network(inputs, width, 2)

    def forward(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        present = rows[..., MASK] > 0
        arms = rows[present]  # the padding would double the work
        return self._logits(arms, present), self._value(arms, present)

    def forward_actor(self, rows: torch.Tensor) -> torch.Tensor:
        return self._logits(rows[rows[..., MASK] > 0], rows[..., MASK] > 0)

    def forward_critic(self, rows: torch.Tensor) -> torch.Tensor:
        return self._value(rows[rows[..., MASK] > 0], rows[..., MASK] > 0)

    def _logits(self, arms: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        return _padded(self.actor(arms[:, :WIDTH])[:, 0], present, _NEVER)

    def _value(self, arms: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        """Where the true costs are known, it mostly has to guess each arm's share of the pulls that are left."""
        share, rest = self.critic(arms).unbind(1)
        value = _padded(rest, present, 0.0).sum(1) / present.sum(1)
        if arms.shape[1] > WIDTH:
            costs = _padded(arms[:, WIDTH + COST].expm1(), present, 0.0)
            value = value - (_padded(share - arms[:, WIDTH + COST], present, _NEVER).softmax(1) * costs).sum(1)
        return value[:, None]


def _padded(values: torch.Tensor, present: torch.Tensor, padding: float) -> torch.Tensor:
    return values.new_full(present.shape, padding).masked_scatter(present, values)


class TaskPolicy(ActorCriticPolicy):
    """For PPO or A2C. Its actor sees only the observation. Its critic also sees what `critic=True` adds.

    `policy_kwargs={"width": 32}` sets the size of the two hidden layers.
    """

    mlp_extractor: TaskNetwork  # type: ignore[assignment]

    def __init__(self, *args: Any, width: int = 32, **kwargs: Any) -> None:
        self.width = width
        super().__init__(*args, **{**kwargs, "features_extractor_class": _Rows})

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "width": self.width}

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = TaskNetwork(self.features_dim, self.width, int(self.action_space.n))  # type: ignore[attr-defined]

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net, self.value_net = nn.Identity(), nn.Identity()  # type: ignore[assignment]
        for network in (self.mlp_extractor.actor, self.mlp_extractor.critic):
            self.init_weights(network[-1], gain=0.01)
        self.optimizer = self.optimizer_class(self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs})
