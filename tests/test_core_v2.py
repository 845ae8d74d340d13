"""The default suite: its shape, its seeds, its score and its reference agents."""

import json

import numpy as np
import pytest
from helpers import Fixed

from delayed_bandit_env import InputError, Suite, Task, evaluate
from delayed_bandit_env.agents import AGENTS
from delayed_bandit_env.baselines import BASELINES, TUNED
from delayed_bandit_env.leaderboard import Board, leaderboard, load_entry, reference_entries, verify
from delayed_bandit_env.players import as_player
from delayed_bandit_env.suites import CORE_V2
from delayed_bandit_env.tuning import search

REFERENCE = reference_entries(CORE_V2)


def test_every_shape_occurs_in_every_family():
    shapes = {(task.family, task.bandit().n_arms, task.horizon) for task in CORE_V2.tasks}
    families = ("stochastic", "biased", "changing")
    assert shapes == {(family, *shape) for family in families for shape in [(3, 2000), (10, 10_000), (50, 10_000)]}


def test_each_task_has_its_own_seeds_which_no_default_meets():
    seeds = [
        evaluate("uniform", Task("t", "bernoulli([0])", 1, 0), 200, seed).seeds
        for seed in (0, 1, *map(CORE_V2.seed_of, [task.name for task in CORE_V2.tasks]))
    ]
    assert len(np.unique(seeds)) == 22 * 200


def test_the_score_worked_out_on_paper():
    def task(name, means, family):
        return Task(name, f"piecewise({means})", 100, 0, family, shuffle=False)

    # Arm 0 loses nothing on a, 50 of uniform play's 50 on b, and 100 of its 50 on c.
    tasks = [task("a", [[1, 0]], "one"), task("b", [[1, 0], [0, 1]], "one"), task("c", [[0, 1]], "two")]
    board = leaderboard(Suite("s", tasks, 3, [], scoring="geometric"), [Fixed(0)])
    (name,) = board.entries
    one = (0.01 * 1.01) ** 0.5
    scores = [board.scores(name, scope).mean() for scope in ("a", "b", "c", "one", "two", "overall")]
    assert scores == pytest.approx([0, 1, 2, one - 0.01, 2, (one * 2.01) ** 0.5 - 0.01])


def test_the_interval_of_a_geometric_score_covers_the_truth():
    tasks = [Task("a", "bernoulli(between(0, 1), 3)", 60, 5), Task("b", "jumping(between(0, 1), 2, 20)", 60, 0)]

    def score(runs, seed):
        return leaderboard(Suite("s", tasks, runs, ["delayed-thompson"], seed, "geometric", True)).standings()[0].score

    truth = score(20_000, 0).mean
    assert 88 <= sum((own := score(100, seed)).low < truth < own.high for seed in range(1, 101)) < 100


def test_every_agent_has_reference_results():
    names = {entry.agent.name for entry in REFERENCE}
    assert names == {as_player(text).name for text in CORE_V2.reference}
    assert set(AGENTS) <= {name.partition("(")[0] for name in names}


@pytest.mark.parametrize("entry", REFERENCE, ids=lambda entry: entry.agent.name)
def test_the_reference_results_are_not_stale(entry):
    assert verify(entry, sample=1, fresh=False, jobs=1) == (20, [], None)


def test_every_baseline_was_tuned_with_one_budget_on_the_same_runs():
    tuned = json.loads(TUNED.read_text(encoding="utf-8"))
    assert tuned.keys() == BASELINES.keys()
    assert {own["ground"] for own in tuned.values()} == {"tasks 0 to 89 of the random family, 4 runs each"}
    assert {len(own["trials"]) for own in tuned.values()} == {search.BUDGET}


def test_the_table_shows_each_algorithms_better_setting_unless_asked_for_all():
    board, whole = Board(REFERENCE), Board(REFERENCE, all_settings=True)
    scores = {row.agent: row.score.mean for row in whole.standings()}
    assert len(scores) == len(REFERENCE)
    best = {}
    for name in sorted(scores, key=scores.get):
        best.setdefault(board.references[name].algorithm or name, name)
    assert {row.agent for row in board.standings()} == set(best.values())
    assert len(best) == len(BASELINES) + 3


def test_a_setting_that_the_user_names_is_shown_even_if_it_is_the_worse():
    assert "delayed-ucb1" in Board(REFERENCE).hidden
    assert "delayed-ucb1" in [row.agent for row in leaderboard(agents=["delayed-ucb1"], runs=2).standings()]


def test_a_name_never_picks_the_worse_setting_unremarked(cli):
    assert "The better is delayed-moss(scale=" in Board(REFERENCE).table(agents=["delayed-moss"])
    _, printed, errors = cli("leaderboard", "--format", "csv", "--compare", "anticipate", "sliding-klucb")
    assert "The better is sliding-klucb(changes=" in errors
    assert "less that of" not in printed
    with pytest.raises(InputError, match=r"could be delayed-klucb\(c=0"):
        Board(REFERENCE).difference("anticipate", "delayed-klucb")


def test_a_negative_dynamic_regret_is_damage(tmp_path):
    content = REFERENCE[0].model_dump()
    content["results"]["short"]["dynamic_regret"][3] = -5
    (tmp_path / "forged.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="short has a negative dynamic regret"):
        load_entry(tmp_path / "forged.json")
