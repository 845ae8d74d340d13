"""Tianshou's PPO: train on random tasks, then rank on core-v2. Run it with `make tianshou`."""

import sys

import gymnasium as gym
import torch
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OnPolicyTrainerParams
from torch import nn

from delayed_bandit_env import TrainedPolicy
from delayed_bandit_env.leaderboard import leaderboard

HOLD = 0.1  # an action lasts a tenth of its arm's pulls so far, which keeps episodes short
COPIES, BATCH, ITERATIONS = 64, 4096, 60


class ArmNetwork(nn.Module):
    """One number for each arm. All arms share the weights, so it can play more arms than it was trained on."""

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(24, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))

    def numbers_and_mask(self, observations):
        rows = torch.as_tensor(observations)
        return self.layers(rows).squeeze(-1), rows[..., 0]  # the mask is 1 for an arm and 0 for the padding


class Actor(ArmNetwork):
    def forward(self, observations, state=None, info=None):
        logits, mask = self.numbers_and_mask(observations)
        return logits.masked_fill(mask == 0, -1e9), state


class Critic(ArmNetwork):
    def forward(self, observations):
        values, mask = self.numbers_and_mask(observations)
        return (values * mask).sum(-1) / mask.sum(-1)


def train():
    torch.manual_seed(0)
    envs = DummyVectorEnv([lambda: gym.make("DelayedTasks-v0", hold=HOLD, reward="regret")] * COPIES)
    schedule = LRSchedulerFactoryLinear(1, ITERATIONS * BATCH, BATCH)
    ppo = PPO(
        policy=DiscreteActorPolicy(actor=Actor(), action_space=envs.action_space[0]),
        critic=Critic(),
        optim=AdamOptimizerFactory(lr=3e-3).with_lr_scheduler_factory(schedule),
        gamma=1.0,  # late regret counts as much as early regret
        gae_lambda=0.9,
        max_grad_norm=0.5,
    )
    collector = Collector(ppo, envs, VectorReplayBuffer(BATCH, COPIES))
    envs.seed(0)
    ppo.run_training(
        OnPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=ITERATIONS * BATCH,
            collection_step_num_env_steps=BATCH,
            update_step_num_repetitions=3,
            batch_size=512,
            show_progress=False,
        )
    )
    return ppo.policy.actor


if __name__ == "__main__":
    actor = train()
    agent = TrainedPolicy(lambda rows: actor(rows)[0], hold=HOLD, name="tianshou-ppo")
    board = leaderboard("core-v2", [agent], jobs=1)
    print(board.table(agents=[agent.name, "delayed-thompson", "uniform"]))
    if board.scores(agent.name).mean() > 0.3:
        sys.exit("The policy has learnt too little: its score should be below 0.3.")
