"""What the `"arms"` observation makes of pulls and rewards."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delayed_bandit_env.evidence.rows import COLUMNS, WIDTH, ArmRows
from delayed_bandit_env.evidence.timeline import SPANS, Timeline


def watched(steps, env="DelayedBandit-v0", seed=0, **settings):
    """Plain rows that have followed uniform play, and the environment's own observation."""
    env, rows = gym.make(env, observation="arms", **settings), ArmRows()
    env.reset(seed=seed)
    bandit, cells = env.unwrapped.bandit, np.zeros(env.unwrapped.n_arms * WIDTH, np.float32)
    rows.reset(bandit.n_arms, bandit.horizon, bandit.reward_range == (0, 1))
    for step in range(steps):
        observation, *_, info = env.step(step % bandit.n_arms)
        rows.pulled(step, step % bandit.n_arms)
        for arrival in info["feedback"]:
            rows.arrived(*arrival)
        rows.write(cells, 0)
    assert np.array_equal(cells, observation.ravel())  # so the rows hold nothing that an agent is not told
    return rows, dict(zip(COLUMNS, observation.T, strict=True))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.integers(0, 1), min_size=1, max_size=600))
def test_a_timeline_is_right_to_within_a_span(arms):
    timeline, arms = Timeline(), np.array(arms)
    timeline.reset(2)
    for step, arm in enumerate(arms):
        timeline.pulled(step, arm)
    for step, arm in enumerate(arms):
        timeline.arrived(step, arm, 0.5)
    slack = timeline.width[1] - 1
    assert slack < max(2 * arms.sum() / SPANS, 1)
    for step in range(-1, len(arms), 7):
        assert timeline.pulls_by(1, step) == pytest.approx(arms[: step + 1].sum(), abs=slack)
        count, total = timeline.rewards_after(1, step)
        assert (count, total) == (pytest.approx(arms[step + 1 :].sum(), abs=slack), count / 2)


@pytest.mark.parametrize(
    "delay",
    [
        "by_reward(capped(geometric(200), 900), 900)",
        "by_reward(900, exponential(50))",
        "by_reward(exponential(300), never)",
        "lossy(by_reward(10, 700), [0.6, 0])",
        "per_arm(by_reward(700, 0), by_reward(0, 700))",
    ],
)
def test_a_slow_outcome_does_not_mislead_it(delay):
    envs = gym.make_vec("DelayedBernoulli-v0", 100, means=[0.6, 0.4], delay=delay, horizon=2000, observation="arms")
    envs.reset(seed=0)
    for step in range(1500):
        envs.step(np.full(100, step % 2))
    runs = copy.deepcopy(envs.copies).fleet.inbox.rows
    assert np.mean([rows.current.means for rows in runs], axis=0) == pytest.approx([0.6, 0.4], abs=0.015)
    assert abs(np.mean([rows.seen.means for rows in runs], axis=0) - [0.6, 0.4]).max() > 0.12
    assert not any(rows.changes.count for rows in runs)


@pytest.mark.parametrize("means", [[1, 0], [0.6, 0.4]])
def test_lost_feedback_is_not_taken_for_an_outcome(means):
    rows, columns = watched(600, "DelayedBernoulli-v0", means=means, delay="lossy(10, 0.5)")
    assert rows.current.means == pytest.approx(rows.seen.means, abs=0.005)
    assert columns["silent"] == pytest.approx([1, 1], abs=0.2)


def test_it_notices_a_change_and_keeps_what_came_after():
    rows, columns = watched(1000, rewards="piecewise([[0.8, 0.5], [0.3, 0.5]])", delay=20, horizon=1200)
    assert rows.changes.since.tolist() == [pytest.approx(600, abs=60), -1]
    assert rows.current.means == pytest.approx([0.3, 0.5], abs=0.07)
    assert rows.fresh.counts == pytest.approx([190, 190], abs=35)
    assert columns["lead"][0] < 0 < columns["seen_lead"][0]


def test_the_rewards_units_do_not_matter():
    small, large = (
        watched(200, "DelayedGaussian-v0", means=[offset, offset + unit], sd=unit, delay="lossy(5, 0.3)")[1]
        for offset, unit in [(100, 1), (1e12, 1000)]
    )
    assert np.array(list(small.values())) == pytest.approx(np.array(list(large.values())), abs=1e-3)


@pytest.mark.parametrize("horizon", [100, 3_000_000])
def test_it_is_at_about_unit_scale_whatever_the_horizon(horizon):
    env = gym.make("DelayedBernoulli-v0", n_arms=5, delay=horizon, horizon=horizon, observation="arms", hold=0.5)
    seen, over = [env.reset(seed=0)[0]], False
    while not over:
        observation, _, over, _, _ = env.step(len(seen) % 5)
        seen.append(observation)
    assert np.sqrt(np.square(seen).mean()) < 2.5


def test_its_numbers_stay_as_released():
    """Stored models were trained on them."""
    _, columns = watched(400, rewards="jumping(between(0, 1), 3, 150)", delay="lossy(uniform(0, 40), 0.2)", seed=3)
    released = [
        1.0, -1.2809, -2.065, 0.6429, -1.8554, -3.1422, 0.8397, -1.3056, -1.9582, 0.4773, 0.2595, -0.3612,
        0.228, -0.1164, -1.1313, -1.0, -0.4904, 0.3974, 0.5251, 0.6195, -0.0045, 0.0, 1.3863, -0.5566,
    ]  # fmt: skip
    assert [own[0] for own in columns.values()] == pytest.approx(released, abs=1e-4)
