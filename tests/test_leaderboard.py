import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from helpers import Cycle, Fixed
from scipy import stats

from delayed_bandit_env import InputError, Suite, Task, evaluate
from delayed_bandit_env.leaderboard import Board, leaderboard, load_entry, reference_entries, sweep, verify
from delayed_bandit_env.players import as_player
from delayed_bandit_env.suites import CORE_V1

TASKS = [
    Task("a", "bernoulli([0.2, 0.8])", 200, 5, "one"),
    Task("b", "bernoulli(between(0, 1), 3)", 200, "geometric(5)", "one"),
    Task("c", "beta([0.4, 0.6])", 100, 0, "two"),
]
SMALL = Suite("small-v1", TASKS, runs=30)
REFERENCE = reference_entries("core-v1")


class Named(Cycle):
    def __init__(self, name):
        self.name = name


class Fragile(Cycle):
    def observe(self, step, arm, reward):
        if self.n_arms == 3:
            raise RuntimeError("three is too many")


@pytest.fixture(scope="module")
def board():
    return leaderboard(SMALL, ["conversion-ucb", Cycle(), Fragile()])


@pytest.fixture
def stored(tmp_path):
    leaderboard(SMALL, out=tmp_path)
    return tmp_path / "small-v1" / "delayed-ucb1.json"


def edited(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
    return path


def test_scores_average_tasks_and_then_families(board):
    results = [evaluate("delayed-ucb1", task, runs=30) for task in TASKS]
    a, b, c = (result.pseudo_regret.mean() / result.uniform_regret.mean() for result in results)
    assert board.scores("delayed-ucb1").mean() == pytest.approx(((a + b) / 2 + c) / 2, abs=1e-5)


def test_differences_are_paired_and_ties_are_shown(board):
    test = stats.ttest_rel(board.scores("delayed-thompson"), board.scores("delayed-ucb1"))
    gap = board.difference("delayed-thompson", "delayed-ucb1")
    assert (gap.low, gap.high) == pytest.approx(test.confidence_interval())
    ranks = {row.agent: (row.group, row.rank) for row in board.standings()}
    assert ranks["delayed-thompson"] == ("online", (1, 1))
    assert ranks["uniform"] == ranks["Cycle"] == ("online", (3, 4))
    assert ranks["conversion-ucb"] == ("informed", (1, 1))


def test_a_crash_or_a_refusal_is_shown_and_gets_no_score(board):
    assert board.scores("Fragile") is None
    assert board.scores("Fragile", "two") is not None
    assert "Fragile: crashed: RuntimeError: three is too many" in board.table()
    unbounded = leaderboard(Suite("g", [Task("g", "gaussian([0, 1])", 50, 1)], 3, ["uniform", "delayed-exp3"]))
    assert [(row.agent, row.status) for row in unbounded.standings() if not row.score] == [
        ("delayed-exp3", "cannot play")
    ]


def test_intervals_cover_the_truth_where_arms_are_redrawn():
    truth = evaluate("delayed-thompson", TASKS[1], runs=20_000)
    truth = truth.pseudo_regret.mean() / truth.uniform_regret.mean()
    suites = [Suite("s", TASKS[1:2], 100, ["delayed-thompson"], seed) for seed in range(1, 101)]
    scores = [leaderboard(suite).standings()[0].score for suite in suites]
    assert 88 <= sum(score.low < truth < score.high for score in scores) < 100


def test_every_agent_has_reference_results():
    names = {entry.agent.name for entry in REFERENCE}
    assert names == {as_player(text).name for text in CORE_V1.reference}


@pytest.mark.parametrize("entry", REFERENCE, ids=lambda entry: entry.agent.name)
def test_the_reference_results_are_not_stale(entry):
    assert verify(entry, sample=1, fresh=False) == (16, [], None)


def test_a_preview_stands_among_the_reference_results_unranked(cli, tmp_path):
    status, printed, _ = cli("leaderboard", "--suite", "core-v1", "--agent", "helpers:Cycle", "--runs", 2, "--json")
    data = json.loads(printed)
    assert (status, data["preview"], data["runs"]) == (0, True, 2)
    assert {row["rank"] for rows in data["standings"].values() for row in rows} == {None}
    assert len(data["standings"]["overall"]) == len(REFERENCE) + 1
    (file,) = (tmp_path / "results" / "core-v1").glob("*.json")  # the reference agents were not run
    assert file.name.endswith(".preview.json")
    assert "PREVIEW" in cli("leaderboard", "--results", file)[1]


def test_files_of_other_suites_or_tapes_are_not_ranked_together(stored):
    with pytest.raises(InputError, match="scored on small-v1"):
        leaderboard("core-v1", results=[stored])
    with pytest.raises(InputError, match="other tasks or tapes"):
        leaderboard(Suite("small-v1", TASKS, runs=30, seed=1), results=[stored])


def test_a_file_of_format_1_opens_whole():
    path = Path(__file__).parent / "data" / "result-format-1.json"
    entry, stored = load_entry(path), json.loads(path.read_text())
    for task, was in zip(entry.suite.tasks, stored["suite"]["tasks"], strict=True):
        assert {key: getattr(task, key) for key in was} == was
        assert task.settings["shuffle"] is True
    dumped = entry.model_dump(exclude_none=True)
    assert all(dumped[key] == stored[key] for key in ("agent", "runs", "preview", "versions", "results"))
    assert Board([load_entry(path)]).standings()[0].agent == "sbbd(klucb(c=0))"
    assert verify(path, seed=0).matches


def swap_two_runs(content):
    scores = content["results"]["b"]["pseudo_regret"]
    scores[3], scores[4] = scores[4], scores[3]


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (lambda content: content["results"]["b"]["pseudo_regret"].__setitem__(7, 0.5), "run 7 scores"),
        (swap_two_runs, "run 3 scores"),
        (lambda content: content["results"]["a"].update(uniform_regret=[600.0]), "uniform play"),
        (lambda content: content["results"]["a"]["curve"]["mean"].__setitem__(3, 0), "curve differs"),
        (lambda content: content["results"].update(a={"status": "crashed", "reason": ""}), "says crashed"),
        (lambda content: content["agent"].update(name="anticipate"), "the file says anticipate"),
        (lambda content: content["agent"].update(informed=True), "informed"),
        (lambda content: content["suite"]["tasks"][0]["settings"].update(delay="constant(9)"), "tapes"),
    ],
)
def test_an_edited_file_fails_verification(cli, stored, change, difference):
    assert cli("verify", stored, "--seed", 0)[0] == 0
    status, printed, _ = cli("verify", edited(stored, change))
    assert status == 1
    assert difference in printed


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "cut short"),
        (lambda path: path.write_text("[1]"), "not a result file"),
        (lambda path: path.unlink(), "cannot read"),
        (lambda path: edited(path, lambda content: content.update(format_version=3)), "upgrade"),
        (lambda path: edited(path, lambda content: content["results"]["a"]["pseudo_regret"].pop()), "each of 30 runs"),
        (lambda path: edited(path, lambda content: content["results"].pop("a")), "suite's tasks"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(cli, stored, damage, cause):
    damage(stored)
    status, _, errors = cli("verify", stored)
    assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize("source", ["planted:Agent", "sbbd(planted:Agent)", "sb3:ppo:planted.zip"])
def test_verify_imports_nothing_that_only_the_file_names(cli, stored, tmp_path, source):
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()")
    status, _, errors = cli("verify", edited(stored, lambda content: content["agent"].update(source=source)))
    assert (status, "--agent" in errors) == (2, True)
    assert not (tmp_path / "ran").exists()


def test_a_users_agent_verifies_when_named(cli, tmp_path):
    leaderboard(SMALL, ["helpers:Fixed(arm=1)"], out=tmp_path)
    (file,) = (tmp_path / "small-v1").glob("fixed*.json")
    assert cli("verify", file, "--agent", "helpers:Fixed(arm=1)", "--sample", 3)[0] == 0
    assert cli("verify", file, "--agent", "helpers:Fixed(arm=0)")[0] == 1


def test_names_stay_text(tmp_path):
    names = ["=cmd|' /C calc'!A0", "../../x", "a|b *c* <i>\n\\input{x} $1_%", "uniform", "uniform"]
    board = leaderboard(SMALL, [Named(name) for name in names], out=tmp_path / "out")
    assert len(list((tmp_path / "out" / "small-v1").glob("*.json"))) == len(board.entries) == 8
    assert "'=cmd|' /C calc'!A0" in {row["agent"] for row in csv.DictReader(io.StringIO(board.table("csv")))}
    assert r"a\|b \*c\* \<i\> \\input{x} \$1\_%" in board.table("markdown")
    assert r"a\textbar{}b *c* \textless{}i\textgreater{} \textbackslash{}input\{x\} \$1\_\%" in board.table("latex")
    board.plot(tmp_path / "plot.svg")
    assert "$1_%" in (tmp_path / "plot.svg").read_text()


def test_a_sweep_varies_the_environment_or_an_agent(cli, tmp_path):
    by_delay = sweep(["delayed-ucb1"], "delay", [0, 999], runs=50)
    assert [row["pseudo_regret"] for row in by_delay.rows] == pytest.approx([24.9, 50], abs=2)
    assert len(sweep([Fixed()], "arms", np.array([2, 3]), runs=2).rows) == 2
    command = "sweep --agent delayed-klucb(c={c}) --over c --values 0 3 --runs 50 --csv t.csv --plot t.png"
    assert cli(*command.split())[0] == 0
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert (
        float(rows[0]["pseudo_regret"]) == evaluate("delayed-klucb(0)", "DelayedBernoulli-v0", 50).pseudo_regret.mean()
    )
    assert [row["c"] for row in rows] == ["0", "3"]
