"""The Gymnasium faces, on one core."""

import time

import gymnasium as gym
import numpy as np
from timing import at_least, at_most, best_seconds, one_core, show

import delayed_bandit_env  # noqa: F401 - registers the environments

CASES = [
    ("DelayedBernoulli-v0", {}),
    ("DelayedBernoulli-v0", {"observation": "flat"}),
    ("DelayedBernoulli-v0", {"n_arms": 10, "delay": "pareto(0.7, 20)"}),
    ("DelayedBernoulli-v0", {"n_arms": 1000, "delay": "lossy(batch(100), 0.3)"}),
    ("DelayedBernoulli-v0", {"horizon": 100, "delay": 10}),
    ("DelayedBeta-v0", {}),
    ("DelayedReplay-v0", {}),
]


def single_ns(name, steps=50_000, **settings):
    env = gym.make(name, **settings)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()

    def work():
        env.reset(seed=0)
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

    return best_seconds(work, 10) / steps * 1e9


def vector_ns(name, copies, steps=2000, **settings):
    envs = gym.make_vec(name, copies, "vector_entry_point", **settings)
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(steps, copies))

    def work():
        envs.reset(seed=0)
        for row in actions:
            envs.step(row)

    return best_seconds(work, 10) / (steps * copies) * 1e9


def label(name, settings):
    return " ".join([name, *(f"{key}={value}" for key, value in settings.items())])


@one_core()
def gymnasium():
    headers = ["ns a step", "CartPole's", "times as fast", "target"]
    rows = []
    for name, settings in CASES:
        theirs, ours = single_ns("CartPole-v1"), single_ns(name, **settings)
        rows.append([label(name, settings), ours, theirs, theirs / ours, "" if rows else at_least(theirs / ours, 2)])
    show("One environment through gym.make, resets included", ["environment", *headers], rows)
    rows = []
    for index, (name, settings) in enumerate([CASES[0], CASES[2], CASES[5]]):
        for copies in (64, 1000):
            theirs, ours = vector_ns("CartPole-v1", copies), vector_ns(name, copies, **settings)
            rows.append(
                [
                    label(name, settings),
                    copies,
                    ours,
                    theirs,
                    theirs / ours,
                    "" if index else at_least(theirs / ours, 2),
                ]
            )
    show("The vector environment", ["environment", "copies", *headers], rows)


@one_core()
def under_ppo():
    import torch

    from delayed_bandit_env.rl import BanditVecEnv, train

    torch.set_num_threads(1)
    step, spent = BanditVecEnv.step_wait, []

    def timed_step(envs):
        started = time.perf_counter()
        outcome = step(envs)
        spent.append(time.perf_counter() - started)
        return outcome

    train("DelayedCore/two-arms-v1", 1)
    BanditVecEnv.step_wait = timed_step
    started = time.perf_counter()
    train("DelayedCore/two-arms-v1", 1_000_000)
    share = 100 * sum(spent) / (time.perf_counter() - started)
    BanditVecEnv.step_wait = step
    show("Under PPO", ["the environment's share of the time, %", "target"], [[share, at_most(share, 10)]])
