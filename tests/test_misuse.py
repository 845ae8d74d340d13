from pathlib import Path

import pytest

from delayed_bandit_env.agents import AGENTS, POLICIES

WRAPPED = ["sbbd(ucb1)", "abbd(exp3)", "sdb(thompson, anticipate, update_every=7)", "restart(opse, 0.05)"]


@pytest.mark.parametrize("names", [list(AGENTS), [*POLICIES, *WRAPPED]], ids=["agents", "policies and wrappers"])
def test_misuse_gives_an_error_or_the_right_answer_and_never_a_signal_or_a_hang(python, names):
    assert python(Path(__file__).with_name("misuse.py"), *names).splitlines() == names
