"""The Gymnasium environments, on one core."""

import subprocess
import sys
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
    ("DelayedGaussian-v0", {}),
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


FIRST_STEPS = """
import time, gymnasium as gym, delayed_bandit_env
started = time.perf_counter()
env = gym.make({name!r})
env.reset(seed=0)
for step in range({steps}):
    if any(env.step(step % 2)[2:4]):
        env.reset()
print(time.perf_counter() - started)
"""


def first_seconds(name, steps):
    """In a new process."""
    command = [sys.executable, "-c", FIRST_STEPS.format(name=name, steps=steps)]
    return min(float(subprocess.run(command, check=True, capture_output=True).stdout) for _ in range(3))


@one_core()
def gymnasium():
    def compared(ours, theirs):
        return [ours, theirs, theirs / ours, at_least(theirs / ours, 1)]

    headers = ["CartPole's", "times as fast", "target"]
    rows = [[label(name, own), *compared(single_ns(name, **own), single_ns("CartPole-v1"))] for name, own in CASES]
    show("One environment through gym.make, resets included", ["environment", "ns a step", *headers], rows)
    rows = [
        [name, f"{steps:,}", *compared(first_seconds(name, steps), first_seconds("CartPole-v1", steps))]
        for name in ("DelayedBernoulli-v0", "DelayedBeta-v0")
        for steps in (10**4, 10**5, 10**6)
    ]
    show("From gym.make in a new process", ["environment", "steps", "seconds", *headers], rows)
    rows = [
        [label(name, own), copies, *compared(vector_ns(name, copies, **own), vector_ns("CartPole-v1", copies))]
        for name, own in [CASES[0], CASES[2], *CASES[5:7]]
        for copies in (64, 1000)
    ]
    show("The vector environment", ["environment", "copies", "ns a step", *headers], rows)
    held = {"hold": 0.1, "reward": "regret"}
    rows = [[single_ns("DelayedTasks-v0", 3000, **held), vector_ns("DelayedTasks-v0", 64, 400, **held)]]
    show("DelayedTasks-v0 with hold=0.1, ns an action", ["alone", "among 64"], rows)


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
