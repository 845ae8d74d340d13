import json

import numpy as np
import pytest

from delayed_bandit_env import InputError, Needs, Suite, Task, evaluate, random_task
from delayed_bandit_env.suites import SUITES
from delayed_bandit_env.tuning import ground, tune
from delayed_bandit_env.tuning.ranges import as_range

COIN = Suite("coin", [Task("a", "bernoulli([0, 1])", 400, 0, shuffle=False)], 5, [])


class Bowl:
    """Its share of wrong pulls grows with the distance from (0.3, 20)."""

    def __init__(self, x=0.3, y=20, mode="good"):
        self.wrong = abs(x - 0.3) + abs(np.log(y / 20)) / 5 + (mode != "good")

    def reset(self, problem, rng):
        self.horizon = problem.horizon

    def act(self, step):
        return int(step >= self.wrong * self.horizon)

    def observe(self, step, arm, reward):
        pass


def test_it_finds_the_best_of_several_parameters():
    ranges = {"x": "between(0, 1)", "y": "whole(1, 1000)", "mode": ["bad", "good"]}
    tuned = tune(Bowl, ranges, COIN, budget=60, runs=2, jobs=1)
    assert tuned.settings == {"x": pytest.approx(0.3, abs=0.06), "y": pytest.approx(20, rel=0.35), "mode": "good"}
    assert len({str(trial.settings) for trial in tuned.trials}) == 60
    assert tuned.held_out.mean == pytest.approx(evaluate(tuned.agent, COIN.tasks[0], 1).pseudo_regret[0] / 200)


def test_the_default_budget_comes_close_in_one_parameter():
    assert tune(Bowl, {"y": "log(1, 1000)"}, COIN, runs=2, jobs=1).settings["y"] == pytest.approx(20, rel=0.08)


def test_a_best_value_at_the_end_of_its_range_is_named():
    assert "A wider range" in str(tune(Bowl, {"x": "between(0.5, 1)"}, COIN, runs=2, jobs=1))


@pytest.mark.parametrize(
    ("agent", "best"),
    [
        ("delayed-epsilon-greedy", "delayed-epsilon-greedy(epsilon=0.2)"),
        ("delayed-epsilon-greedy( )", "delayed-epsilon-greedy(epsilon=0.2)"),
        ("sbbd(epsilon-greedy({epsilon}))", "sbbd(epsilon-greedy(0.2))"),
    ],
)
def test_the_command_tries_each_listed_value_once(cli, tmp_path, agent, best):
    line = ["--range", "epsilon=[1, 0.2]", "--suite", "thesis-v1", "--runs", 10, "--out", "tuned.json"]
    assert f"Best: {best}" in cli("tune", "--agent", agent, *line)[1]
    assert len(json.loads((tmp_path / "tuned.json").read_text())["trials"]) == 2


@pytest.mark.parametrize("suite", SUITES.values(), ids=SUITES)
def test_tuning_meets_no_scored_run(suite):
    scored = {suite.seed_of(task.name) for task in suite.tasks}
    search, unseen = (set(ground.Ground.of(suite, 2, offset).seeds) for offset in (0, 1))
    assert len(scored | search | unseen) == len(scored) + 2 * len(suite.tasks)


def test_tasks_that_the_agent_cannot_play_are_left_out_and_counted():
    class OneSize(Bowl):
        needs = Needs(n_arms=2)

    tasks = [*COIN.tasks, Task("b", "bernoulli([0, 1, 0])", 9, 0)]
    assert "1 of 2 tasks were left out" in str(tune(OneSize, {"x": [0.3]}, Suite("s", tasks)))
    with pytest.raises(InputError, match="can play none"):
        tune(OneSize, {"x": [0.3]}, Suite("s", tasks[1:]))


@pytest.mark.parametrize(
    ("agent", "ranges", "complaint"),
    [
        ("delayed-ucb1", {}, "at least one parameter"),
        ("delayed-ucb1", {"bonus": (0.1, 2)}, "square brackets"),
        ("delayed-ucb1", {"bonus": "log(0, 2)"}, "log scale"),
        ("delayed-ucb1", {"bonus": "between(-1, 2)"}, "bonus must"),
        ("delayed-ucb1", {"bonsu": "log(1, 2)"}, "bonsu"),
        ("delayed-ucb1(bonus={b})", {"bonus": "log(1, 2)"}, "no range"),
        (Bowl, {"z": [1]}, "Bowl got an unexpected keyword argument 'z'"),
        (Bowl(), {"x": [1]}, "class, a factory or text"),
    ],
)
def test_bad_input(agent, ranges, complaint):
    with pytest.raises(InputError, match=complaint):
        tune(agent, ranges)


@pytest.mark.parametrize(
    ("text", "ends"), [("whole(0, 7)", [0, 7]), ("log(1e-5, 3)", [1e-5, 3]), ("between(0.99, 0.9999)", [0.99, 0.9999])]
)
def test_a_range_reaches_its_ends_and_has_room_between(text, ends):
    values = [as_range("x", text).at(position) for position in np.linspace(0, 1, 50)]
    assert [values[0], values[-1]] == ends
    assert values == sorted(values)
    assert len(set(values)) >= 8


def test_the_random_family_is_broad_and_holds_no_suites_task():
    tasks = [random_task(number) for number in range(300)]
    arms = [task.bandit().n_arms for task in tasks]
    assert (min(arms), max(arms) > 150, max(task.horizon for task in tasks) <= 100_000) == (2, True, True)
    assert any(task.delay.startswith("lossy(by_reward") and "between" in task.delay for task in tasks)
    assert all(task.bandit().rewards.stationary == (task.family != "changing") for task in tasks)
    in_suites = [task.bandit().settings for suite in SUITES.values() for task in suite.tasks]
    assert not [task for task in tasks if task.bandit().settings in in_suites]
