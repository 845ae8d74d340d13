"""The GLR test, and the wrapper that restarts an agent."""

import doctest
import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import Idle, started, steps_of
from scipy import special

from delayed_bandit_env import InputError, Needs, Problem, compilable, evaluate
from delayed_bandit_env.agents.change_test import ChangeTest
from delayed_bandit_env.players import as_agent, as_player
from delayed_bandit_env.wrappers import Restart

SWAPS = "piecewise([[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]])"
ENV = gym.make("DelayedBandit-v0", rewards=SWAPS, horizon=1500, delay="uniform(0, 40)")


def first_alarm(rewards):
    test = ChangeTest()
    test.reset(Problem(2, len(rewards)), 1.0)
    return next((n for n, reward in enumerate(rewards, 1) if test.sees_change(1, reward)), len(rewards))


def literal_first_alarm(rewards):
    def kl(p, q):
        return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q)

    sums = np.cumsum([0, *rewards])
    for n in range(10, len(rewards), 10):
        s, mean = np.arange(5, n, 5), sums[n] / n
        statistic = s * kl(sums[s] / s, mean) + (n - s) * kl((sums[n] - sums[s]) / (n - s), mean)
        if statistic.max() >= math.log(n**1.5 * math.sqrt(len(rewards))):
            return n
    return len(rewards)


def jump(seed, before, after):
    luck = np.random.default_rng(seed)
    return (luck.random(8000) < np.where(np.arange(8000) < luck.integers(30, 4000), before, after)).astype(float)


def test_a_large_change_is_seen_just_when_every_5th_split_would_show_it():
    for seed in range(20):
        assert first_alarm(jump(seed, 0.9, 0.2)) == literal_first_alarm(jump(seed, 0.9, 0.2))


def test_thinning_the_old_splits_hardly_delays_the_alarm_for_a_small_change():
    tapes = [np.random.default_rng(seed).random(6000) < np.repeat([0.5, 0.4], 3000) for seed in range(20)]
    ours, literal = (np.array([alarm(tape) for tape in tapes]) - 3000 for alarm in (first_alarm, literal_first_alarm))
    assert (ours >= literal).all()
    assert ours.mean() < 1.1 * literal.mean()


@compilable
class Strict:
    """A user's agent that forgets nothing in `reset`, and takes a reward only for a pull that it knows of."""

    def __init__(self):
        self.arms = np.full(1500, -1)
        self.best = 0

    def reset(self, problem, rng):
        self.horizon = problem.horizon

    def act(self, step):
        if self.arms[step] != -1:
            raise ValueError("asked twice")
        self.arms[step] = self.best
        return self.best

    def redirected(self, step, chosen, played):
        self.arms[step] = played

    def observe(self, step, arm, reward):
        if self.arms[step] != arm:
            raise ValueError("not my pull")
        self.arms[step] = -2
        if reward:
            self.best = arm


def test_a_restarted_agent_is_new_and_gets_only_the_rewards_of_its_own_pulls():
    agent, answered = Restart(Strict), []
    for *_, feedback in steps_of(agent, ENV, 0):
        answered += [arrival.step for arrival in feedback]
    (inner,) = agent.playing
    assert agent.restarts >= 2
    assert inner.horizon == 1500 - agent.start
    assert set(np.flatnonzero(inner.arms == -2) + agent.start) == {step for step in answered if step >= agent.start}


@pytest.mark.parametrize(
    "inner", [Strict, "delayed-thompson", "hybrid-ftrl(skipping=true)", "conversion-klucb", "abbd(exp3)"]
)
def test_restarts_are_the_same_compiled(inner):
    agent = f"restart({inner})" if isinstance(inner, str) else Restart(inner)
    fast, slow = (evaluate(agent, ENV, 2, compile=mode) for mode in (True, False))
    assert fast.compiled
    assert np.array_equal(fast.reward_curves, slow.reward_curves)
    assert list(steps_of(played := as_agent(agent), ENV, 0))
    assert played.restarts > 0


def test_each_arm_is_forced_once_in_a_period():
    # ceil(3 / sqrt(3 ln 1000 / 1000)) = 21
    agent, free = started(Restart(Idle), 3), started(Restart(Idle, exploration=0), 3)
    assert [step for step in range(50) if agent.act(step) == 2] == [2, 23, 44]
    assert not any(free.act(step) for step in range(50))


def test_it_is_named_and_told_and_needs_as_its_part():
    class Pair(Idle):
        needs = Needs(n_arms=2)

    player = as_player("restart(conversion-ucb(0.5), exploration=0.1)")
    assert player.name == "restart(conversion-ucb(scale=0.5), exploration=0.1)"
    assert (player.built_in, player.informed, as_player("restart(greedy)").informed) == (True, True, False)
    player = as_player(Restart(Pair))
    assert (player.name, player.built_in, player.needs) == ("restart(Pair)", False, Needs(True, 2))
    assert not evaluate(player, ENV, 1).compiled
    with pytest.raises(InputError, match="wrap a policy first"):
        as_player("restart(ucb1)")


def test_the_docstring_has_an_example_that_holds():
    (example,) = doctest.DocTestFinder(recurse=False).find(Restart)
    assert doctest.DocTestRunner().run(example).failed == 0
