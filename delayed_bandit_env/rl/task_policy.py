"""An actor-critic for `observation="arms"`. It takes any number of arms, so one policy plays every task."""

from typing import Any, NamedTuple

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


class Arms(NamedTuple):
    """A batch's rows without the padding, which would be most of the work."""

    rows: torch.Tensor
    truth: torch.Tensor | None
    """The critic's columns."""
    places: torch.Tensor
    """Of each row, in the batch by arms as one vector."""
    shape: torch.Size

    def padded(self, values: torch.Tensor, padding: float) -> torch.Tensor:
        """Batch by arms, from a number for each row."""
        return values.new_full((self.shape.numel(),), padding).index_copy(0, self.places, values).view(self.shape)


class _Unpad(BaseFeaturesExtractor):
    def __init__(self, space: spaces.Space[Any]) -> None:
        rows = space["actor"] if isinstance(space, spaces.Dict) and "actor" in space.spaces else space
        if len(rows.shape or ()) != 2 or rows.shape[1] != WIDTH:  # type: ignore[index]
            raise InputError('TaskPolicy needs observation="arms", without wrappers that change its shape')
        super().__init__(space, WIDTH + CRITIC_WIDTH * (rows is not space))

    def forward(self, observations: Any) -> Arms:
        rows, truth = (
            (observations["actor"], observations["critic"]) if isinstance(observations, dict) else (observations, None)
        )
        places = rows[..., MASK].flatten().nonzero()[:, 0]
        truth = None if truth is None else truth.flatten(0, 1).index_select(0, places)
        return Arms(rows.flatten(0, 1).index_select(0, places), truth, places, rows.shape[:2])


def _network(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.ReLU(True), nn.Linear(width, width), nn.ReLU(True), nn.Linear(width, outputs)
    )


class TaskNetwork(nn.Module):
    """One small network scores each arm, and another gives each arm's part of the value."""

    def __init__(self, inputs: int, width: int, max_arms: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = max_arms, 1
        self.actor, self.critic = _network(WIDTH, width, 1), _network(inputs, width, 2)

    def forward(self, arms: Arms) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(arms), self.forward_critic(arms)

    def forward_actor(self, arms: Arms) -> torch.Tensor:
        return arms.padded(self.actor(arms.rows)[:, 0], _NEVER)

    def forward_critic(self, arms: Arms) -> torch.Tensor:
        """Where the true costs are known, it mostly has to guess each arm's share of the pulls that are left."""
        share, rest = self.critic(arms.rows if arms.truth is None else torch.cat([arms.rows, arms.truth], 1)).unbind(1)
        value = arms.padded(rest, 0).sum(1) / arms.padded(arms.rows[:, MASK], 0).sum(1)
        if arms.truth is not None:
            costs = arms.truth[:, COST]
            value = value - (arms.padded(share - costs, _NEVER).softmax(1) * arms.padded(costs.expm1(), 0)).sum(1)
        return value[:, None]


class TaskPolicy(ActorCriticPolicy):
    """For PPO or A2C. Its actor sees only the observation. Its critic also sees what `critic=True` adds.

    Its `policy_kwargs`:
        width: the size of the two hidden layers.
        temperature: for scoring and export alone, its logits are divided by this.
    """

    mlp_extractor: TaskNetwork  # type: ignore[assignment]

    def __init__(self, *args: Any, width: int = 32, temperature: float = 1.0, **kwargs: Any) -> None:
        self.width, self.temperature = width, temperature
        super().__init__(*args, **{**kwargs, "features_extractor_class": _Unpad})

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return {**super()._get_constructor_parameters(), "width": self.width, "temperature": self.temperature}

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = TaskNetwork(self.features_dim, self.width, int(self.action_space.n))  # type: ignore[attr-defined]

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net, self.value_net = nn.Identity(), nn.Identity()  # type: ignore[assignment]
        for network in (self.mlp_extractor.actor, self.mlp_extractor.critic):
            self.init_weights(network[-1], gain=0.01)
        self.optimizer = self.optimizer_class(self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs})
