import math
from collections import defaultdict, deque

import gymnasium as gym
import numpy as np
import pytest
from helpers import Cycle, Fixed, delay_lists, make, seeds, steps_of, traced
from hypothesis import given
from hypothesis import strategies as st

from delayed_bandit_env import evaluate, play
from delayed_bandit_env.agents import DelayedThompson, Uniform
from delayed_bandit_env.evaluation import matches
from delayed_bandit_env.game.ledger import NONE, Ledger


@given(delay_lists, seeds)
def test_each_reward_arrives_once_at_its_step_or_never(delays, seed):
    env, earned = traced(delays), traced(delays, reward="immediate")
    earned.reset(seed=seed)
    due = defaultdict(list)
    for step, arm, feedback in steps_of(Uniform(), env, seed):
        reward = earned.step(arm)[1]
        due[step + delays[step % len(delays)]].append((step, arm, reward))
        assert list(feedback) == due[step]
    assert play(Fixed(), env, seed).reward == play(Fixed(), earned, seed).reward


@given(delay_lists, seeds)
def test_lemma_4_4(delays, seed):
    missing, longest = np.zeros(3), np.zeros(3)
    for step, arm, feedback in steps_of(Uniform(), traced(delays), seed):
        missing[arm] += 1
        longest[arm] = max(longest[arm], delays[step % len(delays)])
        for arrival in feedback:
            missing[arrival.arm] -= 1
        assert (missing <= longest).all()


@given(seeds, st.sampled_from([3, 200, 5000]))
def test_the_ledger_is_a_queue_for_each_key(seed, keys):
    rng, ledger, model = np.random.default_rng(seed), Ledger(), defaultdict(deque)
    ledger.reset(0)
    for turn, key in enumerate(rng.integers(keys, size=1500).tolist()):
        if rng.random() < 0.7:
            ledger.add(key, turn, 0, 0.0)
            model[key].append(turn)
        else:
            slot = ledger.take(key)
            assert (None if slot == NONE else ledger.step[slot]) == (model[key].popleft() if model[key] else None)


def test_the_ledger_keeps_no_room_for_feedback_that_cannot_arrive():
    env = make(delay="lossy(5, 0.9)", horizon=20_000)
    play(Fixed(), env)
    assert env.unwrapped._stepper.__getstate__()["_solo"].episode.game.delivery.due.size == 128


def test_regret_on_a_table_is_against_the_best_fixed_arm():
    table = [[1, 0], [0, 1], [0, 1], [0.5, 0.25]]  # totals 1.5 and 2.25
    env = gym.make("DelayedAdversarial-v0", rewards=table, delay=1)
    assert play(Fixed(0), env)[1:4] == (1.5, 0.75, 0.75)
    assert play(Cycle(), env)[1:4] == (2.25, 0.0, 0.0)
    assert evaluate(Fixed(0), env, runs=1).uniform_regret[0] == 0.375


def test_pseudo_regret_uses_the_means_and_regret_the_draws():
    worse, best = (evaluate(Fixed(arm), make(), runs=50) for arm in (0, 1))
    assert worse.pseudo_regret == pytest.approx(100)
    assert np.array_equal(worse.regret, best.reward - worse.reward)
    assert worse.regret.std() > 10


def test_the_summary_worked_out_on_paper():
    env = gym.make(
        "DelayedAdversarial-v0", rewards=[[1, 0], [0.5, 0], [0, 0.25], [1, 1]], delay="trace([1, 0, inf, 5])"
    )
    env.reset(seed=0)
    steps = [env.step(arm) for arm in (0, 0, 1, 0)]
    assert {name: row.tolist() for name, row in steps[1][0].items()} == {
        "arrived": [2, 0], "arrived_sum": [1.5, 0], "mean": [0.75, 0], "mean_per_pull": [0.75, 0],
        "observed": [0.5, 0], "pending": [0, 0], "time": [0.5],
    }  # fmt: skip
    assert {name: row.tolist() for name, row in steps[3][0].items()} == {
        "arrived": [0, 0], "arrived_sum": [0, 0], "mean": [0.75, 0], "mean_per_pull": [0.5, 0],
        "observed": [0.5, 0], "pending": [0.25, 0.25], "time": [1],
    }  # fmt: skip
    assert [step[1] for step in steps] == [0, 1.5, 0, 1.25]


@pytest.mark.parametrize(("window", "failure"), [(20, 20), (None, math.inf)])
def test_conversions_report_failures_when_the_window_closes(window, failure):
    env = gym.make("DelayedConversion-v0", means=[0.5], delay="uniform(0, 40)", window=window, horizon=600)
    delays = defaultdict(set)
    for step, _, feedback in steps_of(Fixed(), env, 0):
        for arrival in feedback:
            delays[arrival.reward].add(step - arrival.step)
    assert delays[1.0] == set(range(21 if window else 41))
    assert delays[0.0] == {failure} - {math.inf}


def test_a_per_arm_delay_follows_its_arm():
    env = make(means=[0, 1], delay="per_arm(3, 7)", horizon=30, shuffle=True)
    seen = {
        (new.arm, new.reward, step - new.step)
        for seed in range(8)
        for step, _, feedback in steps_of(Cycle(), env, seed)
        for new in feedback
    }
    assert seen == {(0, 0, 3), (1, 0, 3), (0, 1, 7), (1, 1, 7)}


@pytest.mark.parametrize("delay", [0, 1, 127, 128, 299, 300])
def test_a_constant_delay_plays_as_a_trace_of_it_does(delay):
    """Only the constant one is delivered from a ring."""
    ring, table = (make(n_arms=3, delay=text, horizon=300) for text in (f"constant({delay})", f"trace([{delay}])"))
    assert list(steps_of(DelayedThompson(), ring, 1)) == list(steps_of(DelayedThompson(), table, 1))
    assert np.array_equal(*(evaluate("delayed-thompson", env, runs=5).regret_curves for env in (ring, table)))


def test_dynamic_regret_is_against_the_best_arm_of_each_step():
    table = [[1, 0], [0, 1], [0, 1], [0.5, 0.25]]  # the best of each step total 3.5
    env = gym.make("DelayedAdversarial-v0", rewards=table, delay=1)
    for agent, regret in [(Fixed(0), 2.0), (Fixed(1), 1.25), (lambda seen: 1, 1.25)]:
        result = evaluate(agent, env, runs=2)
        assert result.dynamic_regret.tolist() == [regret] * 2
        assert result.uniform_dynamic_regret.tolist() == [1.625] * 2
    env.reset(seed=0)
    assert [env.step(1) for _ in table][-1][4]["dynamic_regret"] == 1.25


def test_dynamic_regret_over_several_blocks_of_shuffled_arms(monkeypatch):
    monkeypatch.setattr(matches, "BLOCK_STEPS", 300)
    result = evaluate(Cycle(), gym.make("DelayedAdversarial-v0", horizon=1000, shuffle=True), runs=3)
    expected = 200 * (0.9 - 2.2 / 5) + 800 * (0.7 - 2.2 / 5)
    assert result.dynamic_regret == pytest.approx(expected)
    assert result.uniform_dynamic_regret == pytest.approx(expected)


@pytest.mark.parametrize("name", ["DelayedBeta-v0", "DelayedCore/ten-arms-v1", "DelayedReplay-v0"])
def test_dynamic_regret_is_the_pseudo_regret_where_arms_do_not_change(name):
    result = evaluate("delayed-ucb1", name, runs=4)
    assert np.array_equal(result.dynamic_regret, result.pseudo_regret)
    assert np.array_equal(result.uniform_dynamic_regret, result.uniform_regret)


@pytest.mark.parametrize("agent", ["delayed-thompson", lambda seen: int(seen["mean"].argmax())])
def test_pulls_are_counted_for_the_arms_as_they_were_listed(agent):
    means = np.array([0.2, 0.9, 0.5])
    result = evaluate(agent, make(means=means, shuffle=True, horizon=400), runs=20)
    assert result.pull_shares.sum(axis=1) == pytest.approx(1)
    assert 400 * result.pull_shares @ (0.9 - means) == pytest.approx(result.pseudo_regret)
