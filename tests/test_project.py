"""The project as a whole: its layers, its examples and its docs."""

import ast
import re
import shlex
from pathlib import Path

import pytest

from delayed_bandit_env.cli.arguments import build_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = sorted((ROOT / "examples").glob("*.py"))
# A part may import only from the layers before its own, or from its own.
LAYERS = [
    {"checks", "files", "needs", "protocols", "text"},
    {"compilation"},
    {"processes", "delays", "rewards", "game", "logs"},
    {"agents", "envs", "suites"},
    {"players"},
    {"wrappers"},
    {"evaluation"},
    {"leaderboard", "replay", "experiments", "rl"},
    {"cli", "__init__", "__main__"},
]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_imports_run_one_way():
    layer = {part: index for index, parts in enumerate(LAYERS) for part in parts} | {"__version__": 0}
    package = ROOT / "delayed_bandit_env"
    for top in (path for path in package.iterdir() if path.stem in layer or path.suffix == ".py"):
        for file in top.rglob("*.py") if top.is_dir() else [top]:
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith(package.name):
                    for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                        assert layer[part] <= layer[top.stem], f"{file} imports {part}"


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
