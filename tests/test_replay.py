import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import Cycle, Fixed, assert_near, make, seeds
from hypothesis import given, settings
from hypothesis import strategies as st

from delayed_bandit_env import InputError, evaluate, evaluate_many, play
from delayed_bandit_env.evaluation import matches
from delayed_bandit_env.game.replay import shuffled
from delayed_bandit_env.logs import Log, ReplayBandit, read_log
from delayed_bandit_env.replay import diagnostics, replay

DATA = Path(__file__).parents[2] / "shared" / "data"


def fresh_log(rng, means, counts, delay=0):
    rewards = rng.random(sum(counts)) < np.repeat(means, counts)
    rows = np.stack([rewards, np.full(len(rewards), float(delay))], axis=1)
    return Log(list(map(str, range(len(means)))), np.array(counts), rows)


def numbered_log(counts):
    rows = np.arange(sum(counts), dtype=float)
    return Log(list(map(str, range(len(counts)))), np.array(counts), np.stack([rows, rows % 5], axis=1))


@given(st.integers(1, 3000), seeds)
def test_the_shuffle_is_a_permutation(size, key):
    assert sorted(shuffled(index, size, key) for index in range(size)) == list(range(size))


def test_the_shuffle_is_even():
    pairs = [5 * shuffled(0, 5, key * 7919) + shuffled(1, 5, key * 7919) for key in range(4000)]
    assert np.bincount(pairs).max() < 200 + 4 * 200**0.5


def test_a_queue_gives_each_row_once_with_its_own_delay_and_then_ends():
    env = gym.make("DelayedReplay-v0", log=numbered_log([70, 30]), reward="immediate")
    env.reset(seed=0)
    steps = [env.step(0) for _ in range(71)]
    assert sorted(step[1] for step in steps[:70]) == list(range(70)) != [step[1] for step in steps[:70]]
    assert [step[2] for step in steps] == [False] * 70 + [True]
    assert all(now - new.step == new.reward % 5 for now, step in enumerate(steps) for new in step[4]["feedback"])


@pytest.mark.parametrize("method", ["queue", "rejection", "resample"])
def test_every_interface_replays_alike(method, monkeypatch):
    env = gym.make("DelayedReplay-v0", log=numbered_log([200, 100]), method=method, rescale=True, update_every=7)
    alone = evaluate("delayed-ucb1", env, runs=4)
    assert play("delayed-ucb1", env, alone.seeds[3]).regret == alone.regret[3]
    assert np.array_equal(evaluate(lambda _: 1, env, runs=4).reward, evaluate(Fixed(1), env, runs=4).reward)
    monkeypatch.setattr(matches, "BLOCK_STEPS", 50)
    assert np.array_equal(evaluate_many([Fixed(), "delayed-ucb1"], env, runs=4)[1].regret, alone.regret)


@pytest.mark.parametrize("agent", ["delayed-thompson", "sbbd(ucb1)"])
@settings(max_examples=3)
@given(seed=seeds, counts=st.sampled_from([(25, 25, 25), (40, 8, 20), (6, 45, 30)]))
def test_theorem_3(agent, seed, counts):
    """Replay of a fresh log agrees with the true environment, stopped at the same pull limits."""
    means, rng, step = [0.3, 0.5, 0.7], np.random.default_rng(seed), 25
    replayed = [
        evaluate(agent, ReplayBandit(fresh_log(rng, means, counts, 2)), [run], checkpoints=[step], jobs=1)
        for run in range(500)
    ]
    rewards = np.array([result.reward_curves[0, 0] for result in replayed])
    true = evaluate(agent, make(means=means, delay=2, horizon=step), 20_000, checkpoints=range(1, step + 1))
    gaps = np.diff(true.regret_curves, prepend=0)
    within = np.all(
        [np.isclose(gaps, 0.7 - mean).sum(axis=1) <= most for mean, most in zip(means, counts, strict=True)], axis=0
    )
    assert_near(~np.isnan(rewards), within.mean(), 0.004)
    assert_near(rewards[~np.isnan(rewards)], true.reward[within].mean(), true.reward.std() / within.sum() ** 0.5)


def test_rejection_replay_thins_an_unequal_log_and_queue_replay_goes_further():
    log = fresh_log(np.random.default_rng(0), [0.5] * 3, [6000, 1500, 1500])
    for agent in (Fixed(0), Fixed(1)):
        assert_near(evaluate(agent, ReplayBandit(log, "rejection"), runs=20).steps, 1500)
    assert set(evaluate(Cycle(), ReplayBandit(log), runs=3).steps) == {4501}


def test_rewards_are_reported_in_their_own_units_and_updates_are_compared(tmp_path):
    log = fresh_log(np.random.default_rng(0), [0.2, 0.8], [3000, 3000])
    log = Log(log.labels, log.counts, log.rows * [50, 1] - [10, 0])
    report = replay(log, ["delayed-ucb1"], update_every=[1, 1000], runs=80)
    prompt, uniform, batched = (report.reward(contender) for contender in report.contenders)
    assert uniform.low < 15 < uniform.high < batched.low < prompt.low < 30 < report.best_arm.high
    assert report.ranks == [(1, 1), (3, 3), (2, 2)]
    assert len(report.plot(tmp_path / "plot.png").axes) == 2


@pytest.mark.parametrize("named", [{"window": 14}, {"reward_column": "converted"}], ids=str)
def test_trap_recent_rows_have_not_converted_yet(named):
    rng, rows = np.random.default_rng(0), 120_000
    arms, shown = rng.integers(2, size=rows), rng.uniform(0, 30, rows)
    bought = np.where(rng.random(rows) < np.where(arms, 0.06, 0.05), shown + arms * rng.uniform(4, 10, rows), np.nan)
    bought[bought > 30] = np.nan
    assert np.isfinite(bought[arms == 1]).mean() < np.isfinite(bought[arms == 0]).mean()
    table = {"arm": arms, "shown": shown, "bought": bought, "converted": np.isfinite(bought)}
    log = read_log(table, "arm", pull_time="shown", outcome_time="bought", per_unit=100, **named)
    assert log.means == pytest.approx([0.05, 0.06], abs=0.004)
    assert log.too_recent + len(log.rows) == rows


def drifting_log(allocation_moves, rate_moves, gap=0.0):
    rng, time = np.random.default_rng(0), np.linspace(0, 1, 8000)
    arms = rng.random(8000) < (0.1 + 0.8 * time if allocation_moves else 0.5)
    rewards = rng.random(8000) < (0.1 + 0.4 * time if rate_moves else 0.3) + gap * arms
    return read_log({"arm": arms, "won": rewards, "time": time}, "arm", "won", pull_time="time")


def test_trap_allocation_and_base_rate_both_move():
    report = replay(drifting_log(True, True), runs=40)
    assert report.arms_differ  # although the arms are identical
    assert report.ranks is None
    assert "allocation changed" in report.summary()
    assert not drifting_log(True, False, gap=0.2).doubts
    assert not drifting_log(False, True).doubts
    in_turn = {"arm": [0] * 500 + [1] * 500, "won": [0] * 500 + [1] * 500, "time": range(1000)}
    assert [doubt.name for doubt in read_log(in_turn, "arm", "won", pull_time="time").doubts] == ["period"]


def test_trap_the_best_arm_is_lucky():
    rng = np.random.default_rng(0)
    logs = [fresh_log(rng, [0.05] * 30, [200] * 30) for _ in range(200)]
    values = [diagnostics.best_arm_value(log) for log in logs]
    assert np.mean([log.means.max() for log in logs]) > 0.075
    assert_near([value.mean for value in values], 0.05)
    assert np.mean([value.low < 0.05 < value.high for value in values]) >= 0.9


def test_trap_intervals_must_cover_the_truth_and_not_only_the_shuffles():
    means, rng = [0.3, 0.4, 0.5], np.random.default_rng(0)
    env = make(means=means, delay=10, horizon=1500)
    truth = evaluate("delayed-thompson", env, 5000, checkpoints=range(1, 1501)).reward_curves.mean(axis=0)
    covered, naive = [], []
    for _ in range(100):
        report = replay(fresh_log(rng, means, [500] * 3, 10), ["delayed-thompson"], jobs=1)
        contender, true = report.contenders[0], truth[report.window - 1] / report.window
        estimate = report.reward(contender)
        covered.append(estimate.low < true < estimate.high)
        shuffles = contender.runs[:, np.searchsorted(report.checkpoints, report.window)]
        naive.append(abs(estimate.mean - true) < 1.96 * shuffles.std() / len(shuffles) ** 0.5)
    assert np.mean(covered) >= 0.9
    assert np.mean(naive) < 0.6


def test_trap_repeated_rows_favour_learners_and_identical_arms_are_rarely_ranked():
    rng = np.random.default_rng(0)
    logs = [fresh_log(rng, [0.3] * 5, [200] * 5) for _ in range(100)]
    reports = [replay(log, ["delayed-thompson"], runs=40, jobs=1) for log in logs]
    assert sum(report.ranks is not None for report in reports) <= 5
    assert_near([report.reward(report.contenders[0]).mean for report in reports], 0.3)
    resampled = [replay(log, ["delayed-thompson"], method="resample", horizon=5000, runs=10) for log in logs[:20]]
    assert np.mean([report.reward(report.contenders[0]).mean for report in resampled]) > 0.31
    assert "optimistic" in resampled[0].summary()
    with pytest.raises(InputError, match="needs the method 'resample'"):
        replay(logs[0], horizon=5000)


def test_trap_a_greedy_agent_empties_a_queue_early():
    report = replay(fresh_log(np.random.default_rng(0), [0.5] * 4, [300] * 4), [Fixed(), Cycle()], runs=10)
    assert 290 < report.window <= 300
    assert "Fixed(arm=0) limits the comparison" in report.summary()
    assert [agent["median_run"] for agent in report.to_dict()["agents"]][:2] == [300, 1200]


def real_log(cli, name, *arguments):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not distributed with the project")
    return json.loads(cli("replay", DATA / name, *arguments, "--runs", 40, "--json")[1])


def test_the_stroke_trial(cli):
    columns = ["--arm", "treatment", "--reward", "survived", "--delay-column", "days_to_outcome", "--per-unit", 10]
    report = real_log(cli, "stroke_trial.csv", *columns)
    arms = {arm["label"]: (arm["rows"], round(arm["mean"], 4)) for arm in report["arms"]}
    assert (report["rows"], report["rows_without_feedback"], len(arms)) == (19_435, 2, 6)
    assert (arms["aspirin + low heparin"], arms["no aspirin + low heparin"]) == ((2432, 0.7858), (2429, 0.7616))
    assert "too thin" in report["why_unranked"]


def test_the_open_bandit_sample(cli):
    report = real_log(cli, "open_bandit_men.csv", "--arm", "item_id", "--reward", "click", "--pull-time", "timestamp")
    assert (report["rows"], len(report["arms"])) == (10_000, 34)
    assert round(sum(arm["rows"] * arm["mean"] for arm in report["arms"])) == 46
    assert "too thin" in report["why_unranked"]
