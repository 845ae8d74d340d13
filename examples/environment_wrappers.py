"""Hide a bandit's delay from an agent that owns its loop, and add a delay to CartPole. Needs the rl extra."""

import gymnasium as gym
from stable_baselines3 import A2C

from delayed_bandit_env.wrappers import DelayReward, Undelay

model = A2C("MultiInputPolicy", Undelay(gym.make("DelayedBernoulli-v0")), seed=0).learn(2000)
print("episode returns as the agent saw them:", [episode["r"] for episode in model.ep_info_buffer])

cart = DelayReward(gym.make("CartPole-v1"), "geometric(5)")
cart.reset(seed=0)
paid, over = [], False
while not over:
    _, reward, over, _, _ = cart.step(0)
    paid.append(reward)
print("CartPole paid", paid, "over", len(paid), "steps")
