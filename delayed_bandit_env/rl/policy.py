"""An actor-critic network that treats all arms alike, so that what it learns about one holds for all."""

from typing import Any

import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from torch import nn

from delayed_bandit_env.envs.summary import TIME, places

WIDTH = 32
INPUTS = 7


def arm_inputs(flat: torch.Tensor) -> torch.Tensor:
    """Batch by arms by INPUTS, from flat observations: each arm against the leader, at about unit scale."""
    place = places(flat.shape[1] // TIME)
    mean, per_pull, observed, pending, time = (
        flat[:, place[name]] for name in ("mean", "mean_per_pull", "observed", "pending", "time")
    )
    seen, pulls = 1000 * observed + 1, 1000 * (observed + pending) + 1  # counts, were the horizon 1,000
    average = (mean * observed).sum(1, keepdim=True) / (observed.sum(1, keepdim=True) + 1e-9)
    belief = average + (mean - average) * (seen - 1) / (seen - 0.5)
    gap = belief - belief.amax(1, keepdim=True)
    inputs = [
        torch.asinh(gap * seen.sqrt() * 3),
        torch.asinh(gap * 10),
        torch.asinh((per_pull - per_pull.amax(1, keepdim=True)) * 10),
        2 * belief - 1,
        seen.log() / 2 - 1.5,
        pulls.log() / 2 - 1.5,
        (4 * time.sqrt() - 2).expand_as(mean),
    ]
    return torch.stack(inputs, dim=2)


class ArmNetwork(nn.Module):
    """One small network scores every arm. The critic reads the arms' inputs pooled."""

    def __init__(self, n_arms: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = n_arms, WIDTH
        self.actor = nn.Sequential(
            nn.Linear(INPUTS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1)
        )
        self.critic = nn.Sequential(nn.Linear(2 * INPUTS, WIDTH), nn.Tanh(), nn.Linear(WIDTH, WIDTH), nn.Tanh())

    def forward(self, flat: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = arm_inputs(flat)
        pooled = torch.cat([inputs.mean(1), inputs.amax(1)], dim=1)
        return self.actor(inputs).squeeze(2), self.critic(pooled)

    def forward_actor(self, flat: torch.Tensor) -> torch.Tensor:
        return self.forward(flat)[0]

    def forward_critic(self, flat: torch.Tensor) -> torch.Tensor:
        return self.forward(flat)[1]


class ArmPolicy(ActorCriticPolicy):
    """For PPO or A2C, with `observation="flat"`."""

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = ArmNetwork(int(self.action_space.n))  # type: ignore[assignment, attr-defined]

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        self.action_net = nn.Identity()  # a layer across arms would tell them apart again
        self.init_weights(self.mlp_extractor.actor[-1], gain=0.01)  # type: ignore[index, arg-type]
        settings = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **settings)
