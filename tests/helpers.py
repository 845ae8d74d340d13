"""Agents, strategies and comparisons that several test files share."""

import math

import gymnasium as gym
import numpy as np
from hypothesis import strategies as st

from delayed_bandit_env import Problem
from delayed_bandit_env.delays import Trace

delay_lists = st.lists(st.integers(0, 12) | st.integers(0, 200) | st.just(math.inf), min_size=1, max_size=40)
finite_delay_lists = st.lists(st.integers(0, 25), min_size=1, max_size=40)
seeds = st.integers(0, 2**32)


def make(**settings):
    return gym.make("DelayedBernoulli-v0", **settings)


def traced(delays, horizon=150, **settings):
    return make(means=[0.3, 0.6, 0.5], delay=Trace(delays), horizon=horizon, **settings)


def steps_of(agent, env, seed):
    """Plays an episode, and yields each step's number, arm and arrivals once the agent has seen them."""
    env.reset(seed=seed)
    agent.reset(env.unwrapped.bandit.problem(agent), np.random.default_rng(seed))
    for step in range(env.unwrapped.horizon):
        arm = agent.act(step)
        feedback = env.step(arm)[4]["feedback"]
        for arrival in feedback:
            agent.observe(*arrival)
        yield step, arm, feedback


def started(agent, n_arms=2, horizon=1000, **problem):
    agent.reset(Problem(n_arms, horizon, **problem), np.random.default_rng(0))
    return agent


def assert_near(runs, expected, standard_error=0.0, slack=0.0):
    """Within four combined standard errors."""
    error = math.hypot(np.std(runs, ddof=1) / math.sqrt(len(runs)), standard_error)
    assert abs(np.mean(runs) - expected) <= 4 * error + slack, (np.mean(runs), expected, error)


class Greedy:
    """A user's plain policy."""

    def reset(self, problem, rng):
        self.rng = rng
        self.seen = [[1.0] for _ in range(problem.n_arms)]

    def act(self):
        if self.rng.random() < 0.1:
            return self.rng.integers(len(self.seen))
        return int(np.argmax([np.mean(rewards) for rewards in self.seen]))

    def update(self, arm, reward):
        self.seen[arm].append(reward)


class Fixed:
    """A user's plain agent, which always answers the same."""

    def __init__(self, arm=0):
        self.arm = arm

    def reset(self, problem, rng):
        pass

    def act(self, step):
        return self.arm

    def observe(self, step, arm, reward):
        pass


class Cycle(Fixed):
    def __init__(self):
        pass

    def reset(self, problem, rng):
        self.n_arms = problem.n_arms

    def act(self, step):
        return step % self.n_arms


class Idle:
    """A user's plain agent, to override."""

    def reset(self, problem, rng):
        pass

    def act(self, step):
        return 0

    def observe(self, step, arm, reward):
        pass
