"""The package as a user gets it: a wheel without extras, in a clean environment outside the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import polars as pl
import pytest
from test_project import EXAMPLES, PAGES, ROOT, python_blocks

pytestmark = pytest.mark.xdist_group("installed")  # one worker, and so one installation

NEEDS_MORE = re.compile(r"^(from|import) (river|pymab|mabwiser|pandas|stable_baselines3|delayed_bandit_env\.rl)", re.M)
PROGRAMS = {
    **{
        page.name: "\n".join(block for block in python_blocks(page) if not NEEDS_MORE.search(block))
        for page in PAGES
        if page.name != "policies.md"  # every block builds on its first, which needs torch
    },
    **{path.name: code for path in EXAMPLES if not NEEDS_MORE.search(code := path.read_text(encoding="utf-8"))},
}
MY_MODULE = """
import os
import signal
import sys

from delayed_bandit_env import Suite, Task

SUITE = Suite("mine-v1", [Task(f"t{n}", "bernoulli([0.2, 0.8])", n, 5) for n in (100, 200, 300)], 20, ["uniform"])

class Turns:
    def reset(self, problem, rng):
        print(f"horizon {problem.horizon}", file=sys.stderr)
        if problem.horizon == 300 and "POWER_CUT" in os.environ:
            os.kill(os.getpid(), signal.SIGKILL)

    def act(self, step):
        return step % 2

    def observe(self, step, arm, reward):
        pass
"""
MY_LEADERBOARD = "leaderboard --suite my_module:SUITE --agent my_module:Turns --jobs 1 --json"
TURNS_REGRETS = {"t100": [30] * 20, "t200": [60] * 20, "t300": [90] * 20}  # half of the pulls lose 0.6
LOG = {"banner": ["a", "b"] * 500, "paid": [1, 1, 0, 1, 0, 1, 0, 0] * 125}  # a pays 1 in 4, and b 3 in 4


def run(*command, status=0, cwd=None, **variables):
    """Nothing that leads to the checkout is passed on."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    done = subprocess.run(command, cwd=cwd, env=inherited | variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def copy_checkout(folder):
    skipped = shutil.ignore_patterns(".*", "__pycache__", "dist", "results")
    return shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=skipped)


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Installation:
    def __init__(self, folder):
        self.bin = folder / "venv" / "bin"
        # Kept out of the installation, and always on: without it, each command compiles every import.
        self.bytecode_cache = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
        source = copy_checkout(folder)
        run(sys.executable, "-m", "build", "--no-isolation", source)  # the wheel is built from the sdist
        venv.create(folder / "venv", symlinks=True)
        self.pip_install(*(source / "dist").glob("*.whl"))
        shutil.rmtree(source)

    def pip_install(self, *arguments):
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python"]
        run(*pip, "install", "--no-compile", "--constraint", ROOT / "constraints.txt", *arguments)

    def run(self, program, *arguments, **options):
        return run(self.bin / program, *arguments, **self.bytecode_cache, **options)

    def command(self, line, **options):
        return self.run("delayed-bandit", *line.split(), **options)

    def stamps(self):
        return {path: path.stat().st_mtime_ns for path in self.site.rglob("*")}


@pytest.fixture(scope="module")
def installation(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("installed"))
    before = installation.stamps()
    yield installation
    assert installation.stamps() == before, "a job wrote into the installation, which may be read-only"


@pytest.fixture
def installed(installation, tmp_path, monkeypatch):
    """The installation, used from a folder that holds a user's module."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_module.py").write_text(MY_MODULE)
    return installation


def stored_regrets():
    (file,) = Path("results", "mine-v1").glob("turns*.json")
    return file, {task: result["pseudo_regret"] for task, result in json.loads(file.read_text())["results"].items()}


def test_it_installs_one_package_and_no_extra(installed):
    code = """
from importlib import metadata, util
import delayed_bandit_env.agents
print(delayed_bandit_env.agents.__file__)
print(*sorted({file.parts[0] for file in metadata.files("delayed-bandit-env") if "dist-info" not in file.parts[0]}))
print([name for name in ("torch", "distributed", "pandas", "river", "pytest") if util.find_spec(name)])
"""
    where, folders, extras = installed.run("python", "-c", code).stdout.splitlines()
    assert Path(where).is_relative_to(installed.site)
    assert (folders, extras) == (".. delayed_bandit_env", "[]")  # ".." leads to the command


def test_installing_from_git_gives_the_same_files(installed, tmp_path):
    source, site = copy_checkout(tmp_path), tmp_path / "site"
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "copy"]):
        run("git", *command, cwd=source)
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    run(sys.executable, "-m", "pip", "install", *offline, "--target", site, f"git+{source.as_uri()}")
    assert {path.name for path in site.iterdir() if "dist-info" not in path.name} == {"bin", "delayed_bandit_env"}
    assert [path.name for path in (site / "bin").iterdir()] == ["delayed-bandit"]
    assert files_in(site / "delayed_bandit_env") == files_in(installed.site / "delayed_bandit_env")


def test_list(installed, cli):
    listed = json.loads(installed.command("list --json").stdout)
    assert listed == json.loads(cli("list", "--json")[1])
    assert "DelayedCore/two-arms-v1" in [row["name"] for row in listed["environments"]]


def test_evaluate(installed):
    line = "evaluate --env DelayedCore/two-arms-v1 --agent delayed-ucb1 --runs 200 --plot regret.svg --json"
    (result,) = json.loads(installed.command(line).stdout)
    assert (result["compiled"], result["pseudo_regret"]["mean"]) == (True, pytest.approx(26.98, abs=0.005))
    assert "delayed-ucb1" in Path("regret.svg").read_text(encoding="utf-8")


def test_the_shipped_leaderboard_and_its_reports(installed):
    rows = json.loads(installed.command("leaderboard --suite core-v1 --json").stdout)["standings"]["overall"]
    best = {row["agent"]: round(row["score"]["mean"], 3) for row in rows[:2]}
    assert best == {"anticipate": 0.212, "delayed-thompson": 0.321}
    for suffix in ("html", "csv", "md", "tex"):
        assert "anticipate" in Path("results", "core-v1", f"leaderboard.{suffix}").read_text(encoding="utf-8")


def test_the_thesis_leaderboard(installed):
    line = "leaderboard --suite thesis-v1 --plot leaderboard.png --json"
    rows = json.loads(installed.command(line).stdout)["standings"]["overall"]
    assert (rows[0]["agent"], rows[-1]["agent"], len(rows)) == ("delayed-thompson", "uniform", 9)
    assert rows[-1]["score"]["mean"] == pytest.approx(1, abs=0.005)
    assert Path("leaderboard.png").read_bytes().startswith(b"\x89PNG")


def test_a_users_agent_is_scored_and_verified(installed):
    rows = json.loads(installed.command(MY_LEADERBOARD).stdout)["standings"]["overall"]
    assert {row["agent"]: row["score"]["mean"] for row in rows}["Turns"] == pytest.approx(1)
    file, regrets = stored_regrets()
    assert regrets == TURNS_REGRETS
    verify = f"verify {file} --agent my_module:Turns"
    assert "matches on all 60 runs" in installed.command(verify).stdout
    content = json.loads(file.read_text())
    content["results"]["t200"]["pseudo_regret"][7] = 6
    file.write_text(json.dumps(content))
    assert "t200: run 7 scores 60" in installed.command(verify, status=1).stdout


def test_a_killed_leaderboard_resumes_and_says_so(installed):
    killed = installed.command(MY_LEADERBOARD, status=-signal.SIGKILL, POWER_CUT="1").stderr
    assert killed.count("horizon 200") >= 20
    assert "resumed" not in killed
    resumed = installed.command(MY_LEADERBOARD).stderr
    assert resumed.count("horizon 100") + resumed.count("horizon 200") < 20 <= resumed.count("horizon 300")
    assert "resumed" in resumed
    assert stored_regrets()[1] == TURNS_REGRETS


def test_a_shipped_result_verifies(installed):
    file = installed.site / "delayed_bandit_env" / "leaderboard" / "reference" / "core-v1" / "delayed-ucb1.json"
    verdict = json.loads(
        installed.run("delayed-bandit", "verify", file, "--sample", "1", "--seed", "0", "--json").stdout
    )
    assert verdict.pop("fresh")["runs"] == 30
    assert verdict == {"matches": True, "runs_checked": 16, "differences": []}


def test_sweep(installed):
    line = (
        "sweep --env DelayedCore/two-arms-v1 --agent delayed-ucb1 --over delay --values 75 1000 --runs 200 --csv t.csv"
    )
    installed.command(line)
    usual, blind = pl.read_csv("t.csv")["pseudo_regret"]
    assert (usual, blind) == (pytest.approx(26.98, abs=0.005), pytest.approx(50, abs=0.5))


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_replay(installed, kind):
    getattr(pl.DataFrame(LOG), f"write_{kind}")(f"log.{kind}")
    line = f"replay log.{kind} --arm banner --reward paid --delay 5 --agent delayed-thompson --json"
    report = json.loads(installed.command(line).stdout)
    assert {arm["label"]: arm["mean"] for arm in report["arms"]} == {"a": 0.25, "b": 0.75}
    rewards = {agent["agent"]: agent["reward"]["mean"] for agent in report["agents"]}
    assert rewards == pytest.approx({"delayed-thompson": 0.74, "uniform": 0.5}, abs=0.02)


def test_a_pandas_frame_needs_only_pandas(installed, tmp_path):
    installed.pip_install("--no-deps", "--target", tmp_path / "pandas", "pandas")
    code = f"""
import pandas
from delayed_bandit_env.replay import read_log
log = read_log(pandas.DataFrame({LOG}), arm="banner", reward_column="paid")
print(*log.labels, *log.means)
"""
    assert installed.run("python", "-c", code, PYTHONPATH=str(tmp_path / "pandas")).stdout == "a b 0.25 0.75\n"


@pytest.mark.parametrize("name", [name for name, code in PROGRAMS.items() if code])
def test_the_docs_and_examples_print_what_they_print_in_the_checkout(installed, python, name):
    Path("program.py").write_text(PROGRAMS[name], encoding="utf-8")
    printed = installed.run("python", "program.py").stdout.strip()
    assert re.search(r"\d", printed)
    assert printed == python("program.py", **installed.bytecode_cache)


@pytest.mark.parametrize(
    ("line", "extra"),
    [
        ("train --task two-arms", "rl"),
        ("evaluate --agent sb3:ppo:model.zip", "rl"),
        ("evaluate --agent sb3:recurrent-ppo:model.zip", "rl"),
        ("evaluate --agent uniform --dask inproc://nowhere", "dask"),
    ],
)
def test_a_command_names_the_extra_that_it_needs(installed, line, extra):
    Path("model.zip").touch()
    (message,) = installed.command(line, status=2).stderr.splitlines()
    assert f"needs the {extra} extra" in message


def test_an_import_names_the_extra_that_it_needs(installed):
    errors = installed.run("python", "-c", "import delayed_bandit_env.rl", status=1).stderr
    assert "needs the rl extra" in errors.splitlines()[-1]
