"""Tables and figures, as a paper needs them."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from delayed_bandit_env import InputError, Suite, Task, evaluate
from delayed_bandit_env.leaderboard import Board, leaderboard, ranking, reference_entries, sweep
from delayed_bandit_env.leaderboard.lineup import Reference
from delayed_bandit_env.replay import read_log, replay
from delayed_bandit_env.reporting import plots

TASKS = [Task("still", "bernoulli([0.2, 0.8])", 200, 5, "one"), Task("moving", "jumping(between(0, 1), 3, 50)", 200, 5)]
TUNED = "delayed-ucb1(bonus=0.3)"
SUITE = Suite("paper-v1", TASKS, 20, ["uniform", "delayed-ucb1", TUNED, "delayed-thompson"], scoring="geometric")
LINEUP = {
    "delayed-ucb1": Reference("ucb1", tuned=False, checked=True),
    TUNED: Reference("ucb1", tuned=True, checked=True),
    "delayed-thompson": Reference("thompson", tuned=False, checked=False),
}
AWKWARD = ['[a]\\input{x} & 5% #1 _^^M~ $x$ <|> "q" --!`', "*ε-greedy Ω naïve Łoś ą 名 🙂\n\\end{tabular}"]
LOG = Path(__file__).parents[1] / "delayed_bandit_env" / "logs" / "example.csv"


@pytest.fixture(autouse=True)
def lineup(monkeypatch):
    monkeypatch.setattr(ranking, "lineup", lambda suite: LINEUP if suite == SUITE.name else {})


@pytest.fixture(scope="module")
def entries():
    return [*leaderboard(SUITE).entries.values()]


@pytest.fixture
def board(entries):
    return Board(entries)


@pytest.fixture(scope="module")
def core():
    board = Board(reference_entries("core-v1"), all_settings=True)
    board.references = {}  # no marks
    return board


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "plot"])
def test_the_measure_the_marks_and_what_is_hidden_are_stated(board, form):
    text = words(board.plot()) if form == "plot" else board.table(form).replace("\\*", "*").replace(r"$^\dagger$", "†")
    for part in ("dynamic regret", "geometric mean", f"{TUNED}*", "delayed-thompson†", "* Tuned", "† Rule", "--all"):
        assert part in text
    assert "pseudo" not in text


def test_data_has_plain_names_and_the_scored_regret(board, core):
    rows = list(csv.DictReader(io.StringIO(board.table("csv"))))
    assert {(row["agent"], row["tuned"], row["checked"]) for row in rows} == {
        (TUNED, "True", "True"),
        ("delayed-thompson", "False", "False"),
        ("uniform", "False", "True"),
    }
    data = board.to_dict(agents={"delayed-thompson": "TS"}, columns="moving")
    (row,) = data["standings"]["moving"]
    assert (row["agent"], data["hidden"], "pseudo_regret" in row) == ("delayed-thompson", ["delayed-ucb1"], False)
    truth = evaluate("delayed-thompson", TASKS[1], 20).dynamic_regret.mean()
    assert row["dynamic_regret"]["mean"] == pytest.approx(truth, abs=1e-3)
    assert "pseudo_regret" in core.to_dict()["standings"]["two-arms"][0]


@pytest.mark.parametrize("form", ["text", "csv", "markdown", "latex"])
def test_a_choice_may_name_a_hidden_agent(board, form):
    table = board.table(form, agents=["uniform", "delayed-ucb1"], columns=["one", "moving"])
    table, remarks = re.subn(r"The better is .*bonus.*", "", table)
    assert remarks == (form != "csv")
    assert [part in table for part in ("delayed-ucb1", "moving", "thompson", "bonus", "still")] == [1, 1, 0, 0, 0]
    assert board.hidden == {"delayed-ucb1"}


def test_the_command_takes_a_choice(cli, tmp_path):
    command = ["leaderboard", "--suite", "test_paper:SUITE", "--show", "delayed-ucb1", "--columns", "still"]
    printed = cli(*command, "--compare", "delayed-ucb1", "uniform", "--json", "--plot", "c.svg", "--curves", "moving")[
        1
    ]
    data = json.loads(printed)
    assert [row["agent"] for row in data["standings"]["still"]] == ["delayed-ucb1"]
    assert data["differences"]["still"]["mean"] < 0
    assert "dynamic regret" in (tmp_path / "c.svg").read_text()
    assert "thompson" in (tmp_path / "results" / "paper-v1" / "leaderboard.tex").read_text()
    assert "needs --plot" in cli(*command, "--curves", "moving")[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"agents": ["unifrom"]}, "Did you mean 'uniform'"),
        ({"agents": []}, "at least one"),
        ({"columns": 3}, "columns must be"),
        ({"columns": ["stil"]}, "Did you mean 'still'"),
        ({"width": "wide"}, "unknown width"),
        ({"width": 0}, "from 2 to 30"),
    ],
)
def test_a_bad_choice_is_explained(board, options, cause):
    with pytest.raises(InputError, match=cause):
        board.plot(**options)


def test_the_best_that_is_shown_is_bold_and_its_ties_are_underlined(core):
    agents = ["delayed-klucb(c=0)", "delayed-klucb(c=3)", "uniform"]
    lines = core.table("latex", agents=agents, columns=["overall", "adversarial"]).splitlines()
    assert lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")] == [
        r"4--6 & delayed-klucb(c=0) & \textbf{0.441}\,{\scriptsize$\pm$0.011} & 0.491\,{\scriptsize$\pm$0.033} \\",
        r"4--6 & delayed-klucb(c=3) & \underline{0.444}\,{\scriptsize$\pm$0.010}"
        r" & \textbf{0.439}\,{\scriptsize$\pm$0.030} \\",
        r"21--22 & uniform & 1.000\,{\scriptsize$\pm$0.000} & 1.000\,{\scriptsize$\pm$0.000} \\",
    ]


def test_tables_compile(board, core, tmp_path):
    if not shutil.which("pdflatex"):
        assert not (shutil.which("apt-get") and os.geteuid() == 0), "TeX can be installed here: run make tex"
        pytest.skip("there is no pdflatex, and it cannot be installed")

    def compiled(*tables):
        parts = [r"\documentclass{article}\usepackage{booktabs}\begin{document}", *tables, r"\end{document}"]
        (tmp_path / "paper.tex").write_text("\n\n".join(parts), encoding="utf-8")
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
        return done.stdout

    assert "pk>" not in compiled(core.table("latex"), board.table("latex"))  # a bitmap font would be Type 3
    compiled(board.table("latex", agents=dict(zip(["uniform", TUNED], AWKWARD, strict=True))))


def several_results(path):
    result = evaluate("delayed-ucb1", TASKS[1], 5)
    ax = result.plot(path, regret="dynamic_regret")
    assert np.allclose(ax.lines[0].get_ydata(), result.dynamic_curves.mean(axis=0))
    return evaluate("sdb(thompson, delayed-thompson(variance=0.01))", TASKS[1], 5).plot(path, ax=ax).figure


FIGURES = {
    "results": lambda path, core: several_results(path),
    "scores": lambda path, core: core.plot(path),
    "columns": lambda path, core: core.plot(path, agents={"uniform": "_$x$ " * 60}, columns=[*core.families]),
    "curves": lambda path, core: core.plot_curves("ten-arms", path),
    "sweep": lambda path, core: sweep(["uniform"], "delay", [0, 9], runs=3).plot(path).figure,
    "replay": lambda path, core: replay(
        read_log(LOG, arm="banner", pull_time="shown_at", outcome_time="bought_at", window=3), ["uniform"], runs=4
    ).plot(path),
}


@pytest.mark.parametrize("kind", FIGURES)
def test_a_figure_is_legible_in_a_column_and_has_no_type_3_font(kind, core, tmp_path):
    settings = dict(matplotlib.rcParams.copy())
    figure = FIGURES[kind](tmp_path / "ours.pdf", core)
    assert dict(matplotlib.rcParams.copy()) == settings
    figure.savefig(tmp_path / "theirs.pdf")
    for path in tmp_path.iterdir():
        content = path.read_bytes()
        assert (b"/MediaBox [ 0 0 234 " in content, b"/FontFile2" in content, b"/Type3" in content) == (1, 1, 0)
    assert min(text.get_size() for text in figure.findobj(Text) if text.get_text()) >= 7
    assert figure.get_figheight() < 9
    figure.draw_without_rendering()
    for ax in figure.axes:
        for part in filter(None, [ax.title, ax.xaxis.label, ax.yaxis.label, ax.get_legend(), *ax.texts, *figure.texts]):
            box = part.get_window_extent()
            assert not box.width or all(figure.bbox.padded(1).contains(*corner) for corner in box.corners()), part


def test_a_tight_crop_keeps_the_legend():
    ax = evaluate("uniform", TASKS[0], 3).plot(ax=plots.new_axes())
    ax.figure.draw_without_rendering()
    assert ax.figure.get_tightbbox().y0 * ax.figure.dpi <= ax.get_legend().get_window_extent().y0 + 1e-6


def test_a_users_own_figure_keeps_its_size_and_gets_no_type_3_font(tmp_path):
    figure = Figure(figsize=(5, 4))
    evaluate("uniform", TASKS[0], 3).plot(tmp_path / "own.pdf", ax=figure.subplots())
    assert (*figure.get_size_inches(), figure.axes[0].xaxis.label.get_size()) == (5, 4, 10)
    assert b"/Type3" not in (tmp_path / "own.pdf").read_bytes()


def test_the_commands_take_a_width_and_a_title(cli, tmp_path):
    command = ["evaluate", "--agent", "uniform", "--runs", 3, "--regret", "dynamic_regret", "--plot", "p.svg"]
    assert cli(*command, "--width", "page", "--title", "Mine")[0] == 0
    assert all(part in (tmp_path / "p.svg").read_text() for part in ('width="486pt"', "Mine", "dynamic regret"))
