"""The entries of `submissions/`, and the workflow that checks a pull request's."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from delayed_bandit_env import InputError
from delayed_bandit_env.cli.options import suite_named
from delayed_bandit_env.leaderboard import leaderboard
from delayed_bandit_env.leaderboard.submissions import entry_folders, read_submissions
from delayed_bandit_env.suites import CORE_V2

ROOT = Path(__file__).parents[1]
SUITE = """
from delayed_bandit_env import Suite, Task
SUITE = Suite("contest-v1", [Task("a", "bernoulli([0.2, 0.8])", 21, 2)], 6, ["uniform"])
"""
AGENT = """
class Turns:
    def reset(self, problem, rng): pass
    def act(self, step): return step % 2
    def observe(self, step, arm, reward): pass
"""
ON_SUITE = ["--suite", "contest:SUITE"]


@pytest.fixture
def entry(cli, tmp_path):
    """An honest entry, in the folder where `cli` runs."""
    (tmp_path / "contest.py").write_text(SUITE)
    sys.path.append(str(tmp_path))
    folder, code = tmp_path / "submissions" / "turns", {}
    folder.mkdir(parents=True)
    (folder / "agent.py").write_text(AGENT)
    (folder / "entry.toml").write_text('agent = "agent:Turns"\nauthors = "=A"\nabout = "Takes turns."\n')
    exec(AGENT, {"__name__": __name__}, code)
    (folder / "result.json").write_text(
        leaderboard(suite_named("contest:SUITE"), [code["Turns"]]).entries["Turns"].text()
    )
    return folder


def edit(folder, change):
    content = json.loads((folder / "result.json").read_text())
    change(content)
    (folder / "result.json").write_text(json.dumps(content))


def rewrite(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def as_preview(content):
    content.update(runs=2, preview=True)
    for name in ("pseudo_regret", "dynamic_regret", "uniform_regret", "uniform_dynamic_regret"):
        del content["results"]["a"][name][2:]


def test_the_entries_keep_the_rules_and_the_example_is_honest(cli):
    assert read_submissions(entry_folders(ROOT / "submissions"), CORE_V2)
    example = ROOT / "submissions" / "fading-greedy"
    status, printed, errors = cli("submissions", "--verify", example, "--sample", 1, "--no-fresh")
    assert (status, "running the code" in errors) == (0, True), printed


def test_the_page_is_built_without_running_an_entry(cli, entry, tmp_path):
    (entry / "agent.py").write_text("open('ran', 'w').close()")
    assert cli("submissions", *ON_SUITE)[0] == 0
    for name in ("leaderboard.html", "leaderboard.csv", "leaderboard.md", "leaderboard.tex", "entries.csv"):
        assert "submitted/turns" in (tmp_path / "results" / "submissions" / name).read_text()
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda own: edit(own, lambda content: content["agent"].update(name="Delayed_UCB1")), "comes with the package"),
        (lambda own: own.rename(own.with_name("anticipate")), "comes with the package"),
        (lambda own: own.rename(own.with_name("My Entry")), "lower-case"),
        (lambda own: edit(own, as_preview), "preview"),
        (lambda own: edit(own, lambda content: content["suite"].update(seed=1)), "other tasks or tapes"),
        (lambda own: edit(own, lambda content: content["agent"].update(source="agent:Other")), "is of 'agent:Other'"),
        (lambda own: edit(own, lambda one: one.update(results={"a": {"status": "crashed", "reason": ""}})), "crashed"),
        (lambda own: shutil.copy(own / "result.json", own / "notes.txt"), "only one"),
        (lambda own: shutil.copy(own / "result.json", own.parent / "loose"), "not a folder"),
        (lambda own: shutil.copytree(own, own.with_name("twin")), "the same agent"),
        (lambda own: (own / "link").symlink_to(own / "agent.py"), "is a link"),
        (lambda own: (own / "agent").mkdir(), "in place of the code"),
        (lambda own: (own / "agent.abi3.so").touch(), "in place of the code"),
        (lambda own: (own / "agent.py").unlink(), "has no agent.py"),
        (lambda own: rewrite(own / "entry.toml", "agent:Turns", "uniform"), "its own agent.py"),
        (lambda own: rewrite(own / "entry.toml", "agent:Turns", "sdb(agent:Turns, other:Agent)"), "its own agent.py"),
        (lambda own: rewrite(own / "entry.toml", "authors", "#"), "'authors': Field required"),
        (lambda own: rewrite(own / "entry.toml", '"', ""), "not TOML"),
    ],
)
def test_an_entry_that_breaks_a_rule_is_refused(entry, change, cause):
    change(entry)
    with pytest.raises(InputError, match=cause):
        read_submissions(entry_folders(entry.parent), suite_named("contest:SUITE"))


@pytest.mark.parametrize(
    ("code", "cause"),
    [(AGENT.replace("step % 2", "0"), "scores"), ("import os; os._exit(0)", "without a verdict")],
)
def test_an_entry_whose_code_does_not_give_its_result_fails(cli, entry, code, cause):
    (entry / "agent.py").write_text(code)
    (entry / "delayed_bandit_env.py").write_text("""print('{"matches": true}')""")  # never taken for the package
    status, printed, _ = cli("submissions", "--verify", entry, *ON_SUITE)
    assert (status, cause in printed) == (1, True)


def test_a_pull_request_may_change_one_entry_and_nothing_else(entry, tmp_path, capsys):
    check = runpy.run_path(ROOT / ".github" / "check_submission.py")["check"]

    def git(*args):
        author = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *author, *args], cwd=tmp_path, check=True, capture_output=True)

    def after(*paths):
        git("add", *paths)
        git("commit", "--message", "change")
        return check(tmp_path, ON_SUITE)

    git("init")
    git("commit", "--allow-empty", "--message", "base")
    assert after("submissions") == 0
    assert "turns matches on every run" in capsys.readouterr().out
    rewrite(entry / "entry.toml", "turns", "its turn")
    assert "changes ['contest.py']" in after("submissions", "contest.py")
    entry.rename(entry.with_name("other"))
    assert "may change one entry" in after("submissions")
    shutil.rmtree(entry.with_name("other"))
    assert after("submissions") == 0


def test_the_workflow_has_nothing_to_lose():
    text = re.sub(r"(?m)^#.*\n", "", (ROOT / ".github" / "workflows" / "submission.yml").read_text())
    assert re.findall(r"\$\{\{ (.*?) \}\}", text) == ["github.event.pull_request.base.sha"]
    assert text.count("actions/checkout") == text.count("persist-credentials: false")
    assert "permissions:\n  contents: read\njobs:" in text
    assert not re.search("pull_request_target|secrets|write|cache", text)
