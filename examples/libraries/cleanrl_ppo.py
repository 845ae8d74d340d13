"""PPO in one file, in CleanRL's manner: train on random tasks, then rank on core-v2. Run it with `make cleanrl`."""

import sys

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

from delayed_bandit_env.leaderboard import leaderboard
from delayed_bandit_env.players import as_player, export

HOLD = 0.1  # an action lasts a tenth of its arm's pulls so far, which keeps episodes short
COPIES, STEPS, ITERATIONS = 64, 64, 150
EPOCHS, MINIBATCH = 3, 512
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 3e-3, 0.9, 0.2, 0.01


def row_network():
    """From an arm's row to one number."""
    return nn.Sequential(nn.Linear(24, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1))


class Agent(nn.Module):
    """All arms share the weights, so it can play more arms than it was trained on."""

    def __init__(self):
        super().__init__()
        self.actor, self.critic = row_network(), row_network()

    def forward(self, rows):
        mask = rows[..., 0]  # 1 for an arm, 0 for the padding
        logits = self.actor(rows).squeeze(-1).masked_fill(mask == 0, -1e9)
        value = (self.critic(rows).squeeze(-1) * mask).sum(-1) / mask.sum(-1)
        return Categorical(logits=logits), value


@torch.no_grad()
def collect(agent, envs, rows):
    """A flat batch of experience, and the observation to go on from."""
    steps = []
    for _ in range(STEPS):
        choice, value = agent(rows)
        action = choice.sample()
        observation, reward, ended, _, _ = envs.step(action.numpy())
        steps.append((rows, action, choice.log_prob(action), value, torch.tensor(reward).float(), torch.tensor(ended)))
        rows = torch.tensor(observation)
    seen, actions, log_probs, values, rewards, ends = map(torch.stack, zip(*steps, strict=True))

    advantages, advantage, next_value = torch.zeros_like(values), 0.0, agent(rows)[1]
    for t in reversed(range(STEPS)):  # no discount: late regret counts as much as early regret
        advantage = rewards[t] - values[t] + ~ends[t] * (next_value + GAE_LAMBDA * advantage)
        advantages[t], next_value = advantage, values[t]
    return [part.flatten(0, 1) for part in (seen, actions, log_probs, advantages, advantages + values)], rows


def ppo_loss(agent, rows, actions, old_log_probs, advantages, returns):
    choice, values = agent(rows)
    ratio = (choice.log_prob(actions) - old_log_probs).exp()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    return (0.5 * (values - returns) ** 2 - gain - ENTROPY * choice.entropy()).mean()


def train():
    torch.manual_seed(0)
    # With "SameStep", every step is a real transition: none is spent on a reset.
    envs = gym.make_vec("DelayedTasks-v0", COPIES, hold=HOLD, reward="regret", autoreset_mode="SameStep")
    agent, rows = Agent(), torch.tensor(envs.reset(seed=0)[0])
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, ITERATIONS)
    for _ in range(ITERATIONS):
        batch, rows = collect(agent, envs, rows)
        for _ in range(EPOCHS):
            for chosen in torch.randperm(COPIES * STEPS).split(MINIBATCH):
                optimizer.zero_grad()
                ppo_loss(agent, *(part[chosen] for part in batch)).backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()
        schedule.step()
    return agent.actor


if __name__ == "__main__":
    agent = export(train(), hold=HOLD, informed=False)  # online, because it saw only the random family
    name = as_player(agent).name
    board = leaderboard("core-v2", [agent], jobs=1)
    print(board.table(agents=[name, "delayed-thompson", "uniform"]))
    if board.scores(name).mean() > 0.3:
        sys.exit("The policy has learnt too little: its score should be below 0.3.")
