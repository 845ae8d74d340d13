"""Saving, tabulating and comparing what `evaluate` returns."""

import dataclasses
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import Fixed
from scipy import stats

from delayed_bandit_env import InputError, Result, Task, evaluate, evaluate_many
from delayed_bandit_env.evaluation import archive
from delayed_bandit_env.logs.bandit import ReplayBandit
from delayed_bandit_env.logs.log import Log
from delayed_bandit_env.rewards import Table

TASK = Task("t", "jumping(between(0, 1), 3, 50)", 200, 5)
FIXTURE = Path(__file__).parent / "data" / "evaluate-result-1.npz"


def replayed(last_reward=1.0):
    rows = np.array([[0, 0], [1, 0], [0, 0], [1, 0], [1, 0], [last_reward, 0]], float)
    return ReplayBandit(Log(["a", "b"], np.array([2, 4]), rows))


@pytest.fixture(scope="module")
def pair():
    return evaluate_many(["delayed-thompson", "uniform"], TASK, 30)


@pytest.fixture(scope="module")
def traced():
    """The log ends these runs early, so their curves hold NaNs."""
    return evaluate(Fixed(), replayed(), 3, trace=lambda agent: [np.inf, 3])


def test_a_result_comes_back_exactly(pair, traced, tmp_path):
    assert np.isnan(traced.regret_curves).any()
    for result in (pair[0], dataclasses.replace(traced, agent="é\0\n名", memorised=True)):
        result.save(tmp_path / "new" / "r")
        again = Result.load(tmp_path / "new" / "r")
        for field in dataclasses.fields(Result):
            was, now = getattr(result, field.name), getattr(again, field.name)
            assert type(was) is type(now)
            if isinstance(was, np.ndarray):
                was, now = ((own.dtype, own.shape, own.tobytes()) for own in (was, now))
            assert was == now


def test_a_file_of_version_1_opens_and_meets_todays_tapes():
    old = Result.load(FIXTURE)
    assert (old.agent, old.trace.shape, old.pulls.sum()) == ("sbbd(ucb1)", (3, 2, 3), 600)
    assert old.compare(evaluate("sbbd(ucb1)", TASK, 3), "dynamic_regret").difference.mean == pytest.approx(0)


def test_an_older_version_is_migrated(monkeypatch):
    monkeypatch.setattr(archive, "FORMAT_VERSION", 2)
    monkeypatch.setitem(archive.MIGRATIONS, 1, lambda fields: fields.update(agent="migrated"))
    assert Result.load(FIXTURE).agent == "migrated"


def test_a_failed_save_leaves_the_old_file(pair, tmp_path, monkeypatch):
    def full(*paths):
        raise OSError(28, "No space left on device")

    pair[0].save(tmp_path / "r.npz")
    monkeypatch.setattr(os, "replace", full)
    with pytest.raises(InputError, match="No space"):
        pair[1].save(tmp_path / "r.npz")
    assert [Result.load(path).agent for path in tmp_path.iterdir()] == ["delayed-thompson"]


def repacked(path, header=(), **arrays):
    with np.load(FIXTURE) as old:
        about = {**json.loads(old["result.json"]), **dict(header)}
        np.savez(path, **{**{name: old[name] for name in old if name != "result.json"}, **arrays})
    with zipfile.ZipFile(path, "a") as new:
        new.writestr("result.json", json.dumps(about))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "cannot read"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("{}"), "load_entry"),
        (lambda path: np.savez(path, x=[1]), "something else"),
        (lambda path: path.write_bytes(FIXTURE.read_bytes()[:-40]), "cut short"),
        (lambda path: repacked(path, {"format_version": 2}), "upgrade"),
        (lambda path: repacked(path, {"arrays": []}), "checkpoints is missing"),
        (lambda path: repacked(path, regret=np.zeros(2)), "regret has the wrong number of runs"),
        (lambda path: repacked(path, seeds=np.zeros(3)), "seeds is of the wrong kind"),
        (lambda path: repacked(path, regret=np.array([{}] * 3)), "Object arrays"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, make, cause):
    make(tmp_path / "r.npz")
    with pytest.raises(InputError, match=cause):
        Result.load(tmp_path / "r.npz")


def test_a_changed_byte_never_changes_a_result(tmp_path):
    content, whole = FIXTURE.read_bytes(), Result.load(FIXTURE)
    for place in range(0, len(content), 13):
        (tmp_path / "r").write_bytes(content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :])
        try:
            loaded = Result.load(tmp_path / "r")
        except InputError:
            continue
        np.testing.assert_equal(vars(loaded), vars(whole))


def test_frames(pair, traced):
    result = pair[0]
    runs, curves = result.to_frame().to_pandas(), result.to_frame(curves=True)
    assert (runs.seed.tolist(), set(runs.agent)) == (result.seeds, {"delayed-thompson"})
    assert np.array_equal(runs.dynamic_regret, result.dynamic_regret)
    assert np.array_equal(runs[["pulls_0", "pulls_1", "pulls_2"]], result.pulls)
    assert np.array_equal(curves.filter(step=200)["pseudo_regret"], result.pseudo_regret)
    assert np.array_equal(curves.filter(run=4)["dynamic_regret"], result.dynamic_curves[4])
    assert traced.to_frame(curves=True).filter(run=0)["trace_1"].to_list() == [3, 3, None, None, None, None]


@pytest.mark.parametrize("regret", ["pseudo_regret", "dynamic_regret", "regret"])
def test_a_comparison_is_scipys_paired_test(pair, regret):
    good, poor = pair
    test = stats.ttest_rel(getattr(poor, regret), getattr(good, regret))
    comparison = evaluate("uniform", TASK, range(29, -1, -1)).compare(good, regret)
    assert comparison.p_value == pytest.approx(test.pvalue, abs=0, rel=1e-9)
    assert (comparison.difference.low, comparison.difference.high) == pytest.approx(test.confidence_interval())
    assert str(comparison).startswith(f"delayed-thompson is ahead of uniform by {comparison.difference.mean:.4g}")


def test_differences_that_never_vary(pair):
    same = pair[0].compare(pair[0])
    assert (same.ahead, same.p_value, "cannot be told apart" in str(same)) == (None, 1, True)
    poor, good = evaluate_many([Fixed(0), Fixed(1)], Task("t", "bernoulli([0, 1])", 10, 0, shuffle=False), 3)
    assert (poor.compare(good).ahead, poor.compare(good).p_value) == (good.agent, 0)


def late_change(reward):
    return Task("t", Table(np.vstack([np.zeros((1999, 2)), [[reward, reward]]])), 2000, 0)


@pytest.mark.parametrize(
    ("make", "one", "other"),
    [
        (lambda last: Task("t", "bernoulli([0, 1])", 9, f"empirical({[1] * 200 + [last]})"), 1, 2),
        (late_change, 0, 1),
        (replayed, 1, 0),
    ],
)
def test_environments_that_print_alike_are_told_apart(make, one, other):
    first, again, second = (evaluate(Fixed(), make(own), 2) for own in (one, one, other))
    assert first.compare(again).ahead is None
    with pytest.raises(InputError, match="their contents differ"):
        first.compare(second)


def test_what_cannot_be_compared(pair):
    single = evaluate("uniform", TASK, 1)
    for one, other, cause in [
        (pair[0], evaluate("uniform", TASK, 30, seed=1), "they share 0"),
        (pair[0], evaluate("uniform", dataclasses.replace(TASK, delay=6), 30), r"the other .*constant\(6\)"),
        (pair[0], "r.npz", "Result.load"),
        (single, single, "at least 2 runs"),
        (*evaluate_many([Fixed(0), Fixed(1)], replayed(), 2), "ran out at different steps"),
    ]:
        with pytest.raises(InputError, match=cause):
            one.compare(other)
    with pytest.raises(InputError, match="unknown regret"):
        pair[0].compare(pair[1], "reward")


def test_the_commands_save_and_compare(cli):
    command = ["evaluate", "--runs", 20, "--agent", "uniform"]
    assert cli(*command, "--agent", "delayed-ucb1", "--save", "kept")[0] == cli(*command, "--save", "u.npz")[0] == 0
    assert json.loads(cli("compare", "u.npz", "kept/delayed-ucb1.npz", "--json")[1])["ahead"] == "delayed-ucb1"
    assert "give --save a folder" in cli(*command, "--agent", "uniform", "--save", "u.npz")[2]
