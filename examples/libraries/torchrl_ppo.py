"""TorchRL's PPO: train on random tasks, then rank on core-v2. Run it with `make torchrl`."""

import sys

import gymnasium as gym
import torch
from tensordict.nn import TensorDictModule
from torch import nn
from torchrl.collectors import Collector
from torchrl.envs import GymWrapper
from torchrl.modules import MLP, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from delayed_bandit_env import TrainedPolicy
from delayed_bandit_env.leaderboard import leaderboard

HOLD = 0.1  # an action lasts a tenth of its arm's pulls so far, which keeps episodes short
COPIES, BATCH, ITERATIONS = 64, 4096, 80
EPOCHS, MINIBATCH = 3, 512


class ArmNetwork(nn.Module):
    """One number for each arm. All arms share the weights, so it can play more arms than it was trained on."""

    def __init__(self):
        super().__init__()
        self.layers = MLP(24, 1, num_cells=[32, 32], activation_class=nn.ReLU)


class Actor(ArmNetwork):
    def forward(self, rows):
        mask = rows[..., 0]  # 1 for an arm, 0 for the padding
        return self.layers(rows).squeeze(-1).masked_fill(mask == 0, -1e9)


class Critic(ArmNetwork):
    def forward(self, rows):
        mask = rows[..., :1]
        return (self.layers(rows) * mask).sum(-2) / mask.sum(-2)


def train():
    torch.manual_seed(0)
    # With "Disabled", TorchRL resets the copies itself, and leaves `info` alone.
    copies = gym.make_vec("DelayedTasks-v0", COPIES, hold=HOLD, reward="regret", autoreset_mode="Disabled")
    env = GymWrapper(copies, categorical_action_encoding=True)
    env.set_seed(0)
    actor = Actor()
    policy = ProbabilisticActor(
        TensorDictModule(actor, in_keys=["observation"], out_keys=["logits"]),
        in_keys=["logits"],
        distribution_class=torch.distributions.Categorical,
        return_log_prob=True,
    )
    critic = ValueOperator(Critic())
    advantage = GAE(gamma=1.0, lmbda=0.9, value_network=critic)  # late regret counts as much as early regret
    ppo = ClipPPOLoss(policy, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo.parameters(), 3e-3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, ITERATIONS)

    collector = Collector(
        env, policy, frames_per_batch=BATCH, total_frames=ITERATIONS * BATCH, auto_register_policy_transforms=False
    )
    for rollout in collector:
        with torch.no_grad():
            batch = advantage(rollout).reshape(-1)
        for _ in range(EPOCHS):
            for chosen in torch.randperm(BATCH).split(MINIBATCH):
                losses = ppo(batch[chosen])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
                optimizer.step()
        schedule.step()
    return actor


if __name__ == "__main__":
    agent = TrainedPolicy(train(), hold=HOLD, name="torchrl-ppo")
    board = leaderboard("core-v2", [agent], jobs=1)
    print(board.table(agents=[agent.name, "delayed-thompson", "uniform"]))
    if board.scores(agent.name).mean() > 0.3:
        sys.exit("The policy has learnt too little: its score should be below 0.3.")
