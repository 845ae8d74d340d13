"""From an environment to a trained agent with a fair score. Needs the rl extra."""

import gymnasium as gym
from stable_baselines3 import PPO

from delayed_bandit_env import evaluate
from delayed_bandit_env.rl import ArmPolicy, BanditVecEnv

task = "DelayedCore/two-arms-v1"  # its arms are shuffled, so they cannot be memorised
envs = BanditVecEnv(gym.make_vec(task, 256, observation="flat", reward="immediate"), centre=True)
model = PPO(ArmPolicy, envs, 1e-3, n_steps=64, batch_size=2048, n_epochs=2, gamma=0.9, gae_lambda=0.8, seed=0)
model.learn(500_000)
print(evaluate(model, task))
