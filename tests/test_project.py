"""The project as a whole: its layers, its examples and its docs."""

import ast
import doctest
import graphlib
import importlib
import re
import shlex
from pathlib import Path

import pytest

from delayed_bandit_env import Task, random_task
from delayed_bandit_env.agents import AGENTS, POLICIES
from delayed_bandit_env.cli.arguments import build_parser
from delayed_bandit_env.envs.env import DelayedBanditEnv
from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv
from delayed_bandit_env.tuning import tune
from delayed_bandit_env.wrappers import DelayWrapper

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "delayed_bandit_env"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
# A part may import only from the layers before its own, or from its own.
LAYERS = [
    {"baselines", "checks", "files", "needs", "protocols", "text"},
    {"compilation", "reporting"},
    {"processes", "delays", "rewards", "game", "logs", "evidence"},
    {"agents", "envs", "random_tasks", "suites"},
    {"players"},
    {"wrappers"},
    {"evaluation"},
    {"leaderboard", "replay", "experiments", "rl", "tuning"},
    {"cli", "__init__", "__main__"},
]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def imports():
    """Each module of the package, with those of the package that it imports anywhere in its code."""
    files = {
        ".".join(("delayed_bandit_env", *file.relative_to(top).with_suffix("").parts)).removesuffix(".__init__"): file
        for top, folder in [(PACKAGE, PACKAGE), (ROOT, ROOT / "agents"), (ROOT, ROOT / "wrappers")]
        for file in folder.rglob("*.py")
    }
    return {
        module: {
            inner if (inner := f"{node.module}.{alias.name}") in files else node.module
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
            if isinstance(node, ast.ImportFrom) and node.module in files
            for alias in node.names
            if alias.name != "__version__"
        }
        for module, file in files.items()
    }


def test_imports_run_one_way_and_in_no_circle():
    graph, layers = imports(), {part: index for index, parts in enumerate(LAYERS) for part in parts}
    graphlib.TopologicalSorter(graph).prepare()

    def layer(module):
        return layers[[*module.split("."), "__init__"][1]]

    assert not [(module, used) for module in graph for used in graph[module] if layer(used) > layer(module)]


PUBLIC = ["", ".agents", ".delays", ".leaderboard", ".players", ".replay", ".rewards", ".tuning", ".wrappers"]


@pytest.mark.parametrize("package", PUBLIC)
def test_every_public_class_and_function_has_a_docstring(package):
    module = importlib.import_module(f"delayed_bandit_env{package}")
    assert not [name for name in module.__all__ if not getattr(module, name).__doc__]


@pytest.mark.parametrize(
    "cls",
    [
        *AGENTS.values(),
        *POLICIES.values(),
        DelayWrapper,
        Task,
        random_task,
        tune,
        DelayedBanditEnv,
        DelayedBanditVectorEnv,
    ],
)
def test_a_docstring_has_an_example_that_holds(cls):
    (example,) = [test for test in doctest.DocTestFinder(recurse=False).find(cls) if test.examples]
    assert doctest.DocTestRunner().run(example).failed == 0


# What each example prints, in part: a figure to within a tolerance, behind the words before it.
FIGURES = {
    "environment_wrappers.py": (r"as the agent saw them: \[", 750, 120),
    "other_libraries.py": ("pseudo-regret", 27.54, 0.01),
    "own_agent.py": (r"(?s)sbbd\(WinStay\).*?pseudo-regret", 34.69, 0.01),
    "own_suite.py": ("delayed-thompson", 0.2, 0.001),
    "replay_log.py": ("green +1,777", 0.2003, 0.0001),
    "train_ppo.py": ("pseudo-regret", 9, 5),  # training differs between processors; uniform play has 50
}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_prints_its_figure(example, python):
    before, figure, tolerance = FIGURES[example.name]
    assert float(re.search(rf"{before} *([\d.]+)", python(example))[1]) == pytest.approx(figure, abs=tolerance)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_code_runs_and_its_commands_and_links_are_real(page, python):
    text = page.read_text(encoding="utf-8")
    if blocks := python_blocks(page):
        python("-c", "\n".join(blocks))
    for command in re.findall(r"^delayed-bandit (.*)", text.replace("\\\n", " "), re.MULTILINE):
        assert build_parser().parse_args(shlex.split(command, comments=True)).command
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").glob("*.py"))
    for name in re.findall(r"`(test_\w+)`", text):
        assert f"def {name}(" in tests
