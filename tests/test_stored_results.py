"""Nothing finished is lost, and nothing stale is kept."""

import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import Fixed, Idle

from delayed_bandit_env import InputError, Suite, Task, evaluate
from delayed_bandit_env.leaderboard import leaderboard, load_entry, verify

TASKS = [Task("a", "bernoulli([0, 1])", 20, 5), Task("b", "bernoulli([1, 0, 0])", 10, 0)]
SUITE = Suite("s", TASKS, runs=40, reference=[])


class Moody(Fixed):
    trouble = None

    def __init__(self, arm=0):
        self.arm, self.name = arm, "moody"

    def reset(self, problem, rng):
        if self.trouble and problem.n_arms == 3:
            raise self.trouble


def regrets(path):
    return [result.pseudo_regret for result in load_entry(path).results.values()]


def fixed(arm):
    return [evaluate(Fixed(arm), task, 40).pseudo_regret.tolist() for task in TASKS]


def test_a_crash_or_a_failed_executor_leaves_the_good_file(tmp_path, monkeypatch, capsys):
    leaderboard(SUITE, [Moody()], out=tmp_path)
    good = (file := tmp_path / "s" / "moody.json").read_bytes()
    with ThreadPoolExecutor(1) as closed:
        pass
    with pytest.raises(InputError, match="the executor failed"):
        leaderboard(SUITE, [Moody()], out=tmp_path, executor=closed)
    monkeypatch.setattr(Moody, "trouble", MemoryError())
    assert leaderboard(SUITE, [Moody()], out=tmp_path).standings()[0].status == "crashed"
    assert file.read_bytes() == good
    assert "moody.json stays" in capsys.readouterr().err


def test_a_new_result_sets_the_old_one_aside(tmp_path):
    for arm in (0, 0, 1):
        leaderboard(SUITE, [Moody(arm)], out=tmp_path)
    (earlier,) = (tmp_path / "s" / "set-aside").iterdir()
    assert (regrets(tmp_path / "s" / "moody.json"), regrets(earlier)) == (fixed(1), fixed(0))


def test_a_shorter_preview_does_not_replace_a_longer_one(tmp_path):
    for runs in (10, 20, 5):
        leaderboard(SUITE, [Moody()], out=tmp_path, runs=runs)
    assert load_entry(tmp_path / "s" / "moody.preview.json").runs == 20


def test_leaderboards_can_share_a_folder(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda call: leaderboard(SUITE, [Fixed(call % 2)], out=tmp_path, jobs=1), range(60)))
    assert sorted(map(regrets, (tmp_path / "s").iterdir())) == sorted([fixed(0), fixed(1)])


RESUMED = """
import os
import resumed_helper

class Agent:
    def __init__(self, arm=0): self.arm, self.name = arm, "mine"
    def reset(self, problem, rng):
        if problem.n_arms == 3 and os.path.exists("stop"): raise KeyboardInterrupt
        self.offset = int(open("data").read())
        with open("started", "a") as log: log.write(str(problem.n_arms))
    def act(self, step): return resumed_helper.choose(self.arm + self.offset)
    def observe(self, step, arm, reward): pass
"""


@pytest.mark.parametrize("change", ["nothing", "settings", "code", "data"])
def test_an_interrupted_run_resumes_unless_the_agent_changed(python, tmp_path, change):
    (tmp_path / "resumed.py").write_text(RESUMED)
    (tmp_path / "resumed_helper.py").write_text("def choose(arm): return arm")
    (tmp_path / "data").write_text("0")
    code = (
        "import sys, resumed; from delayed_bandit_env import Suite, Task\n"
        "from delayed_bandit_env.leaderboard import leaderboard; sys.stderr = sys.stdout\n"
        f"try: leaderboard({SUITE!r}, [resumed.Agent(int(sys.argv[1]))], out='out')\n"
        "except KeyboardInterrupt: print('stopped')"
    )
    (tmp_path / "stop").touch()
    assert python("-B", "-c", code, 0) == "stopped"
    assert not list((tmp_path / "out" / "s").glob("*.json"))
    (tmp_path / "stop").unlink()
    (tmp_path / "started").unlink()
    if change == "code":
        (tmp_path / "resumed_helper.py").write_text("def choose(arm): return 1 - arm")
    (tmp_path / "data").write_text(str(int(change == "data")))
    said = python("-B", "-c", code, int(change == "settings"))
    (file,) = (tmp_path / "out" / "s").iterdir()
    if change == "nothing":
        assert (said, regrets(file)) == ("mine resumed, with these tasks finished: a", fixed(0))
        assert (tmp_path / "started").read_text() == "2" * 3 + "3" * 40
    else:
        assert (said[:17], regrets(file)) == ("mine starts over:", fixed(1))


class Quitter(Idle):
    def act(self, step):
        raise SystemExit(0)


def test_an_agent_that_exits_has_crashed(cli):
    assert "crashed: AgentExit: the agent called sys.exit(0)" in leaderboard(SUITE, [Quitter]).table()
    status, _, errors = cli("evaluate", "--agent", f"{__name__}:Quitter")
    assert (status, "sys.exit(0)" in errors) == (2, True)


UNRULY = f"""
import os
from delayed_bandit_env import Suite, Task
SUITE = {SUITE!r}
print("importing")
os.chdir("elsewhere")

class Agent:
    def reset(self, problem, rng): print("resetting"); os.write(1, b"natively")
    def act(self, step): return 0
    def observe(self, step, arm, reward): pass
"""


def test_an_agent_that_prints_or_changes_directory_disturbs_nothing(python, tmp_path):
    (tmp_path / "unruly.py").write_text(UNRULY)
    (tmp_path / "elsewhere").mkdir()
    command = "-B -m delayed_bandit_env leaderboard --suite unruly:SUITE --agent unruly:Agent --json --plot p.svg"
    assert json.loads(python(*command.split()))["standings"]["a"][0]["pseudo_regret"]["mean"] == sum(fixed(0)[0]) / 40
    assert (tmp_path / "p.svg").exists()
    assert (tmp_path / "results" / "s" / "leaderboard.html").exists()
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_tasks_other_settings_are_played_stored_and_verified(tmp_path):
    task = Task("a", "bernoulli([0, 1])", 40, 0, update_every=20, shuffle=False)
    assert dataclasses.replace(task, horizon=50).settings == {**task.settings, "horizon": 50}
    (entry,) = leaderboard(Suite("s", [task], 4, ["delayed-ucb1"]), out=tmp_path).entries.values()
    stored = load_entry(tmp_path / "s" / entry.file_name)
    assert stored.suite.tasks[0].settings == {
        "rewards": "bernoulli([0, 1])", "delay": "batched(constant(0), 20)", "horizon": 40, "shuffle": False,
    }  # fmt: skip
    played = stored.results["a"]
    assert played.dynamic_regret == played.pseudo_regret
    assert played.pull_shares[0] == pytest.approx(np.mean(played.pseudo_regret) / 40, abs=1e-4)
    assert verify(stored, seed=0).matches
    for edit in ({"dynamic_regret": [0.5] * 4}, {"uniform_dynamic_regret": [99.0]}, {"pull_shares": [0.0, 1.0]}):
        forged = stored.model_copy(update={"results": {"a": played.model_copy(update=edit)}})
        assert next(iter(edit)) in verify(forged).differences[0]


def test_a_misspelt_setting_of_a_task_is_named():
    with pytest.raises(InputError, match=r"task a.*'update_evry'.*update_every"):
        Task("a", "bernoulli([0, 1])", 40, 0, update_evry=20).bandit()


def test_a_rerun_replaces_the_same_result_in_format_1_without_a_copy(tmp_path):
    suite = Suite("s", TASKS, 4, ["uniform"])
    leaderboard(suite, out=tmp_path)
    path = tmp_path / "s" / "uniform.json"
    content = {**json.loads(path.read_text()), "format_version": 1}
    for task in content["suite"]["tasks"]:
        task.update(task.pop("settings"))
        del task["shuffle"]
    for result in content["results"].values():
        del result["dynamic_regret"], result["uniform_dynamic_regret"], result["pull_shares"]
    path.write_text(json.dumps(content))
    assert verify(path, seed=0).matches
    leaderboard(suite, out=tmp_path)
    assert [*path.parent.iterdir()] == [path]
    assert load_entry(path).results["a"].pull_shares


def test_a_file_of_format_2_opens_whole():
    path = Path(__file__).with_name("data") / "result-format-2.json"
    assert load_entry(path).model_dump() == json.loads(path.read_text())
    assert verify(path, seed=0).matches
