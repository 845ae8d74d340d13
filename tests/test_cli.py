import json
import re
from pathlib import Path

import pytest

from delayed_bandit_env import evaluate
from delayed_bandit_env.envs.presets import bernoulli


def test_list(cli):
    listed = json.loads(cli("list", "--json")[1])
    assert list(listed) == ["environments", "rewards", "delays", "agents", "suites"]
    assert all(row["about"] for topic in list(listed)[:-1] for row in listed[topic])
    assert "uniform(low, high)" in cli("list", "delays")[1]


def test_evaluate_gives_what_python_gives(cli, tmp_path):
    command = "evaluate --agent abbd(exp3) --agent uniform --means 0.1,0.3 --delay uniform(0,9) --set shuffle=true"
    status, printed, _ = cli(*command.split(), "--runs", 5, "--seed", 3, "--json", "--plot", "plots/a.svg")
    expected = evaluate("abbd(exp3)", bernoulli([0.1, 0.3], delay="uniform(0, 9)", shuffle=True), 5, 3)
    assert (status, json.loads(printed)[0]) == (0, expected.to_dict())
    assert "abbd(exp3)" in (tmp_path / "plots" / "a.svg").read_text()


def test_the_thesis_leaderboard(cli, tmp_path):
    status, printed, _ = cli("leaderboard", "--suite", "thesis-v1", "--compare", "delayed-klucb", "delayed-ucb1")
    assert status == 0
    assert printed.splitlines()[4].split()[:2] == ["1", "delayed-thompson"]
    assert "Score of delayed-klucb less that of delayed-ucb1" in printed
    files = {path.name for path in (tmp_path / "results" / "thesis-v1").iterdir()}
    assert {"uniform.json", *(f"leaderboard.{suffix}" for suffix in ("html", "csv", "md", "tex"))} < files


def numbers_in(text):
    return [float(number) for number in re.findall(r"-?\d+\.?\d*", text)]


def test_reproduce(cli, tmp_path):
    findings = json.loads(cli("reproduce", "--json")[1])
    figures = {path.stem for path in (tmp_path / "results" / "figures").glob("*.png")}
    assert figures == {
        *(f"figure-5.{n}" for n in range(1, 13)),
        "bounds",
        "delay-variance",
        "penalty-by-arms",
        "queue-method",
    }
    page = (Path(__file__).parents[1] / "docs" / "papers.md").read_text(encoding="utf-8")
    for finding in findings:
        (printed,) = re.findall(
            rf"\| {re.escape(finding['claim'])} \| {'yes' if finding['holds'] else 'no'} \| (.*) \|", page
        )
        assert numbers_in(finding["evidence"]) == pytest.approx(numbers_in(printed), rel=0.01, abs=0.011)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("evaluate --agent uniform --means 0.5,1.2", "not 1.2"),
        ("evaluate --agent uniform --means 0.5,nan", "nan"),
        ("evaluate --agent uniform --means []", "non-empty"),
        ("evaluate --agent uniform --delay -3", "at least 0"),
        ("evaluate --agent uniform --delay exponental(3)", "Did you mean 'exponential'"),
        ("evaluate --agent ucb1", "sbbd(ucb1)"),
        ("evaluate --agent helpers:Fixed(7)", "action 7 is out of range"),
        ("evaluate --agent delayed-exp3 --env DelayedGaussian-v0", "[0, 1]"),
        ("evaluate --agent uniform --plot plot.txt", "picture format"),
        ("evaluate --agent sb3:ppo:missing.zip", "no model file"),
        ("leaderboard --suite core", "Did you mean 'core-v2'"),
        ("leaderboard --agent uniform --runs 201", "from 2 to 200"),
        ("replay missing.csv --arm a --reward b", "no log file"),
        ("train --task two", "unknown task"),
    ],
)
def test_bad_input_gets_one_line_and_no_traceback(cli, command, cause):
    status, printed, errors = cli(*command.split())
    assert (status, printed, errors.count("\n")) == (2, "", 1)
    assert cause in errors


def test_a_terminal_that_knows_only_ascii(python):
    assert "pseudo-regret" in python(
        "-m", "delayed_bandit_env", "evaluate", "--agent", "uniform", PYTHONIOENCODING="ascii"
    )
