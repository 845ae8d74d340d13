"""RLlib's PPO, in one process: train on random tasks, then rank on core-v2. Run it with `make rllib`."""

import os
import sys

# One process does everything, so Ray itself need not start, nor its dashboard and usage statistics.
os.environ.update(RAY_ENABLE_AUTO_CONNECT="0", RAY_USAGE_STATS_ENABLED="0")

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import DEFAULT_MODULE_ID, Columns
from ray.rllib.core.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.single_agent_env_runner import SingleAgentEnvRunner
from ray.rllib.utils.metrics import NUM_ENV_STEPS_SAMPLED_LIFETIME
from torch import nn

from delayed_bandit_env import TrainedPolicy
from delayed_bandit_env.leaderboard import leaderboard

HOLD = 0.1  # an action lasts a tenth of its arm's pulls so far, which keeps episodes short
COPIES, BATCH, ITERATIONS = 64, 4096, 60


def row_network():
    """One number for each arm, from its own row."""
    return nn.Sequential(nn.Linear(24, 32), nn.ReLU(), nn.Linear(32, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten())


class ArmModule(TorchRLModule, ValueFunctionAPI):
    """All arms share the weights, so it can play more arms than it was trained on."""

    def setup(self):
        self.actor, self.critic = row_network(), row_network()

    def _forward(self, batch, **kwargs):
        rows = batch[Columns.OBS]
        mask = rows[..., 0]  # 1 for an arm, 0 for the padding
        return {Columns.ACTION_DIST_INPUTS: self.actor(rows).masked_fill(mask == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        rows = batch[Columns.OBS]
        mask = rows[..., 0]
        return (self.critic(rows) * mask).sum(-1) / mask.sum(-1)


def train():
    config = (
        PPOConfig()
        .environment("delayed_bandit_env:DelayedTasks-v0", env_config={"hold": HOLD, "reward": "regret"})
        .env_runners(num_envs_per_env_runner=COPIES)
        .rl_module(rl_module_spec=RLModuleSpec(ArmModule))
        .training(
            gamma=1.0,  # late regret counts as much as early regret
            lambda_=0.9,
            lr=[[0, 3e-3], [ITERATIONS * BATCH, 0.0]],
            clip_param=0.2,
            use_kl_loss=False,
            vf_loss_coeff=0.5,
            vf_clip_param=float("inf"),
            entropy_coeff=0.01,
            grad_clip=0.5,
        )
        .debugging(seed=0)
    )
    runner = SingleAgentEnvRunner(config=config)
    learners = config.build_learner_group(spaces=runner.get_spaces())
    for iteration in range(ITERATIONS):
        learners.update(
            episodes=runner.sample(num_timesteps=BATCH),
            timesteps={NUM_ENV_STEPS_SAMPLED_LIFETIME: iteration * BATCH},
            num_epochs=3,
            minibatch_size=512,
            shuffle_batch_per_epoch=True,
        )
        runner.module.set_state(learners.get_weights()[DEFAULT_MODULE_ID])
    return runner.module.actor


if __name__ == "__main__":
    agent = TrainedPolicy(train(), hold=HOLD, name="rllib-ppo")  # scoring pads nothing, so it needs no mask
    board = leaderboard("core-v2", [agent], jobs=1)
    print(board.table(agents=[agent.name, "delayed-thompson", "uniform"]))
    if board.scores(agent.name).mean() > 0.3:
        sys.exit("The policy has learnt too little: its score should be below 0.3.")
