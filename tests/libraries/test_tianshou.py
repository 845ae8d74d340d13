"""Tianshou stacks `info` into buffers of a fixed shape, though `info["feedback"]` varies in length."""

import copy

import gymnasium as gym
import numpy as np
import pytest
import torch
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.data import Collector, PrioritizedVectorReplayBuffer, ReplayBuffer, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import RandomActor

BERNOULLI = {"id": "delayed_bandit_env:DelayedBernoulli-v0", "horizon": 40}
SETTINGS = {
    "no-delay": {**BERNOULLI, "delay": 0},
    "constant-delay": {**BERNOULLI, "delay": 5},
    "random-delay": {**BERNOULLI, "delay": "exponential(5)", "observation": "flat"},
    "batches": {**BERNOULLI, "delay": "batch(3)"},
    "tasks": {"id": "delayed_bandit_env:DelayedTasks-v0", "hold": 0.5, "reward": "regret", "critic": True},
}
BUFFERS = {
    "one-copy": (1, lambda size: ReplayBuffer(size)),
    "three-copies": (3, lambda size: VectorReplayBuffer(size, 3)),
    "prioritised": (3, lambda size: PrioritizedVectorReplayBuffer(size, 3, alpha=0.6, beta=0.4)),
}
pytestmark = [
    pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS),
    pytest.mark.parametrize(("copies", "new_buffer"), BUFFERS.values(), ids=BUFFERS),
]


def started(settings, copies, buffer):
    envs = DummyVectorEnv([lambda: gym.make(**settings)] * copies)
    arms = envs.action_space[0]
    torch.manual_seed(0)
    collector = Collector(DiscreteActorPolicy(actor=RandomActor(arms), action_space=arms), envs, buffer)
    collector.reset(gym_reset_kwargs={"seed": 0})
    return collector


def test_the_buffer_holds_each_steps_feedback_and_the_last_steps_regret(settings, copies, new_buffer):
    collector = started(settings, copies, new_buffer(9000))
    collector.collect(n_episode=2 * copies)
    steps, _ = collector.buffer.sample(0)
    assert steps.terminated.sum() == 2 * copies

    env = gym.make(**settings)
    env.reset(seed=0)
    for step in range(steps.terminated.argmax() + 1):
        info = env.step(steps.act[step])[4]
        assert steps.info.feedback[step] == info["feedback"]
    assert steps.info.dynamic_regret[step] == info["dynamic_regret"]


def test_a_buffer_that_has_wrapped_round_can_be_sampled(settings, copies, new_buffer):
    collector = started(settings, copies, new_buffer(90))
    for _ in range(3):
        collector.collect(n_step=300)
        steps, _ = collector.buffer.sample(16)
        assert steps.info.feedback.shape == (16,)
        assert np.isfinite(steps.rew).all()
    assert collector.collect_episode > 0
    assert copy.deepcopy(steps).info.feedback[0] is steps.info.feedback[0]  # or copying outweighs training
