import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from helpers import Fixed, make, started
from numpy.typing import NDArray

from delayed_bandit_env import InputError, Problem, compilable, compiled, evaluate, play
from delayed_bandit_env.agents import UCB1, DelayedUCB1
from delayed_bandit_env.players import as_agent
from delayed_bandit_env.wrappers import DelayWrapper

AGENT = """
import helper
from delayed_bandit_env import compilable

@compilable
class Mine:
    def reset(self, problem, rng): pass
    def act(self, step): return helper.choose() + {offset}
    def observe(self, step, arm, reward): pass
"""
SCORE = (
    "from delayed_bandit_env import evaluate; from delayed_bandit_env.envs.presets import bernoulli;"
    "from numba.core import event\n"
    "with event.install_recorder('numba:compile') as compiles:\n"
    "    result = evaluate('mine:Mine', bernoulli([1, 0.75, 0.5, 0.25], horizon=4), runs=1)\n"
    "print(int(result.pseudo_regret[0]), result.compiled, bool(compiles.buffer))"
)
ARM = 0


def write(folder, offset=0, constant=0, extra=0):
    (folder / "mine.py").write_text(AGENT.format(offset=offset))
    (folder / "helper.py").write_text("from deep import inner\ndef choose(): return inner()")
    (folder / "deep.py").write_text(f"ARM = {constant}\ndef inner(): return ARM + {extra}")


def test_the_disk_cache_is_used_but_never_stale(python, tmp_path):
    def score(**source):
        write(tmp_path, **source)
        return python("-B", "-c", SCORE, DELAYED_BANDIT_CACHE=str(tmp_path / "cache"))

    write(tmp_path)
    with ThreadPoolExecutor(3) as pool:  # several processes start together on a cold cache
        runs = pool.map(lambda _: python("-B", "-c", SCORE, DELAYED_BANDIT_CACHE=str(tmp_path / "cache")), range(3))
        assert {printed[:6] for printed in runs} == {"0 True"}
    assert score() == "0 True False"
    assert score(offset=1) == "1 True True"
    assert score(extra=2) == "2 True True"
    assert score(constant=3) == "3 True True"
    for number, file in enumerate((tmp_path / "cache").rglob("*.kernel")):
        whole, middle = file.read_bytes(), file.stat().st_size // 2
        file.write_bytes(whole[:40] if number % 3 == 0 else whole[:middle] + bytes(4096) + whole[middle + 4096 :])
    assert (score(), score()) == ("0 True True", "0 True False")


def test_every_built_in_agent_has_the_same_cache_key_in_each_process(python):
    code = (
        "from delayed_bandit_env.compilation.structs import struct_of; from delayed_bandit_env.players import as_agent;"
        "from delayed_bandit_env.suites import CORE_V1; print([struct_of(as_agent(a)) for a in CORE_V1.reference])"
    )
    assert python("-c", code, PYTHONHASHSEED="1") == python("-c", code, PYTHONHASHSEED="2")


def test_a_recursive_helper_works_again_in_the_next_process(python, tmp_path):
    write(tmp_path)
    (tmp_path / "deep.py").write_text(
        "def down(n): return 0 if n == 0 else 1 + down(n - 1)\ndef inner(): return down(2)"
    )
    assert [python("-B", "-c", SCORE)[:6] for _ in range(2)] == ["2 True"] * 2


def test_an_unknown_memory_layout_is_an_error(python, tmp_path, monkeypatch):
    code = (
        "from delayed_bandit_env.compilation import memory, native; from delayed_bandit_env.game.ledger import Ledger\n"
        "memory._HEADER = memory.ir.LiteralStructType(memory._HEADER.elements[1:])\n"
        "try: native.Native(Ledger())\n"
        "except RuntimeError as error: print(error)"
    )
    assert "version of Numba lays out a struct" in python("-c", code, DELAYED_BANDIT_CACHE=str(tmp_path))
    as_array = np.ctypeslib.as_array
    monkeypatch.setattr(np.ctypeslib, "as_array", lambda words: np.roll(as_array(words), 1))
    with pytest.raises(RuntimeError, match="version of NumPy lays out a generator"):
        evaluate("uniform", make(), 1)


def test_it_runs_where_no_cache_can_be_written(python, tmp_path):
    write(tmp_path, offset=2)
    assert python("-c", SCORE, DELAYED_BANDIT_CACHE=str(tmp_path / "mine.py" / "cache")) == "2 True True"


def chosen():
    return ARM


def test_a_change_in_a_running_process_is_noticed(monkeypatch):
    @compilable
    class Mine(Fixed):
        def __init__(self):
            pass

        def act(self, step):
            return chosen()

    assert evaluate(Mine(), make(), 1).pseudo_regret[0] > 99
    monkeypatch.setattr(sys.modules[__name__], "ARM", 1)
    assert evaluate(Mine(), make(), 1).pseudo_regret[0] == 0


@compilable
class Average:
    totals: NDArray[np.float64]

    def __init__(self):
        self.totals = np.zeros(2)


@compilable
class Softmax:
    """Written as a user would: a float that holds 0, a nested object, a list, a table and array maths."""

    decay: float
    average: Average
    history: list[int]
    pairs: np.ndarray[tuple[int, int], np.dtype[np.int64]]
    rng: np.random.Generator

    def __init__(self):
        self.decay = 0
        self.average = Average()
        self.history = [0]

    def reset(self, problem, rng):
        self.rng = rng
        self.pairs = np.zeros((2, 2), np.int64)

    def act(self):
        return np.argmax(self.average.totals + self.rng.normal(0.0, 1.0, 2) * self.decay)

    def update(self, arm, reward):
        self.decay += 0.25
        self.pairs[self.history[-1], arm] += 1
        self.history.append(arm)
        self.average.totals[arm] += reward - 0.8 + 0.01 * self.pairs[arm, arm]


def test_types_come_from_annotations_and_machines_share_nothing():
    agent = DelayWrapper(Softmax(), "abbd")
    fast, slow = (evaluate(agent, make(delay=9, horizon=300), 4, compile=mode) for mode in (True, False))
    assert fast.compiled
    assert np.array_equal(fast.regret_curves, slow.regret_curves)


def test_an_unmarked_subclass_runs_interpreted():
    class Tweaked(DelayedUCB1):
        def act(self, step):
            return 1

    result = evaluate(Tweaked(), make(), 1)
    assert (result.compiled, result.pseudo_regret[0]) == (False, 0)


def test_without_the_compiler_everything_runs_interpreted(python):
    code = (
        "import gymnasium as gym; from delayed_bandit_env import compiled, evaluate, play\n"
        "env = gym.make('DelayedBeta-v0', delay='geometric(5)', horizon=60)\n"
        "envs = gym.make_vec('DelayedBernoulli-v0', 2, delay='geometric(2)'); envs.reset(seed=0)\n"
        "result = evaluate('abbd(exp3)', env, 3)\n"
        "print(result.compiled, result.regret, play(compiled('opse'), env), [envs.step([0, 1])[1] for _ in range(9)],"
        " evaluate('uniform', 'DelayedReplay-v0', 2).reward)"
    )
    on, off = (python("-c", code, NUMBA_DISABLE_JIT=flag).split(maxsplit=1) for flag in "01")
    assert (on[0], off) == ("True", ["False", on[1]])


def test_compiled_code_frees_all_that_it_allocates(python):
    code = (
        "from delayed_bandit_env import evaluate_many; from numba.core.runtime import rtsys; import gc\n"
        "import test_natural_python as natural\n"
        "def held(runs):\n"
        "    evaluate_many(['abbd(exp3)', 'sdb(thompson)', 'anticipate'], 'DelayedCore/ten-arms-v1', runs)\n"
        "    evaluate_many(natural.AGENTS, natural.ENV, runs)\n"
        "    gc.collect()\n"
        "    stats = rtsys.get_allocation_stats(); return stats.alloc - stats.free\n"
        "print(held(2) - held(20))"
    )
    assert python("-c", code, NUMBA_NRT_STATS="1", PYTHONPATH=str(Path(__file__).parent)) == "0"


def test_a_compiled_agent_in_a_python_loop():
    agent = compiled("abbd(ucb1)")
    assert play(agent, make(), 4) == play("abbd(ucb1)", make(), 4)
    assert agent.machine_count == 76
    twin = pickle.loads(pickle.dumps(agent))
    assert [twin.act(step) for step in range(1000, 1040)] == [agent.act(step) for step in range(1000, 1040)]


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("build", [compiled, as_agent])
def test_a_copy_is_an_independent_agent(build, duplicate):
    agent = started(build("delayed-exp3"))
    agent.act(0)
    twin = duplicate(agent)
    assert [twin.act(step) for step in range(1, 300)] == [agent.act(step) for step in range(1, 300)]


def test_a_compiled_agents_attributes_and_keywords_are_the_plain_ones():
    def chosen(agent):
        started(agent).bonus = 0
        agent.tally(0, 0.4)
        agent.observe(step=0, arm=1, reward=0.5)
        for step in range(1, 50):
            agent.observe(step, agent.act(step=step), 0.5)
        return agent.bonus, agent.counts.tolist()

    assert chosen(compiled("delayed-ucb1")) == chosen(DelayedUCB1()) == (0, [1, 50])


def test_a_compiled_policy_checks_its_input():
    policy = compiled(UCB1())
    with pytest.raises(InputError, match="reset"):
        policy.act()
    started(policy).update(np.int64(1), 1)
    assert policy.act() == 0
    with pytest.raises(InputError, match="action 2"):
        policy.update(2, 1.0)
    with pytest.raises(InputError, match="NaN"):
        policy.update(0, float("nan"))
    with pytest.raises(InputError, match="n_arms"):
        policy.reset(Problem(0, 10), np.random.default_rng(0))
    with pytest.raises(InputError, match="not @compilable"):
        compiled(Fixed())
