"""The `learned` agent, and its file of weights."""

import json

import numpy as np
import pytest

from delayed_bandit_env import InputError
from delayed_bandit_env.agents import Learned
from delayed_bandit_env.agents.weights import SHIPPED
from delayed_bandit_env.leaderboard import Board, reference_entries


def test_it_ships_with_the_command_that_made_it():
    assert SHIPPED.stat().st_size <= 200_000
    assert json.loads(SHIPPED.read_bytes())["made_by"] == "delayed-bandit train --suite core-v2 --seed 0"


def test_it_plays_compiled_without_torch(python):
    code = "import sys, delayed_bandit_env as d; r = d.evaluate('learned', 'DelayedCore/short-v2', 5)"
    assert python("-c", f"{code}; print(r.compiled, 'torch' in sys.modules)") == "True False"


def test_it_is_ahead_of_every_published_agent_on_core_v2():
    board = Board(reference_entries("core-v2"), all_settings=True)
    for name in board.entries.keys() - {"learned", "anticipate"}:
        assert board.difference("learned", name).high < 0
    for family in ("stochastic", "biased"):
        ours, thompson = (
            [board.regrets(name, task).mean() for task in board.families[family]]
            for name in ("learned", "delayed-thompson")
        )
        assert np.exp(np.log(np.divide(ours, thompson)).mean()) <= 0.75


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda text: text[:100], "Invalid JSON"),
        (lambda text: text.replace('"format_version":1', '"format_version":2'), "format_version"),
        (lambda text: text.replace('"weights":[[', '"weights":[[1,', 1), "layer 0 needs a row of 24"),
        (lambda text: text.replace('"hold":0.1', '"hold":NaN'), "hold"),
    ],
)
def test_a_damaged_file_names_its_fault(edit, cause, tmp_path):
    (tmp_path / "policy.json").write_text(edit(SHIPPED.read_text()))
    with pytest.raises(InputError, match=cause):
        Learned(tmp_path / "policy.json")
