import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import loky
import numpy as np
import pytest
from helpers import Cycle, Fixed, Greedy, make
from scipy import stats

from delayed_bandit_env import InputError, compilable, evaluate, evaluate_many, play
from delayed_bandit_env.agents import DelayedUCB1
from delayed_bandit_env.evaluation import matches, scheduling
from delayed_bandit_env.wrappers import DelayWrapper

ENV = make(n_arms=3, delay="markov(geometric(4), 40, stay=30)", horizon=500)


def test_a_run_depends_only_on_the_settings_the_seed_and_its_number(monkeypatch):
    alone = evaluate("delayed-thompson", ENV, runs=400, jobs=1)
    assert np.array_equal(alone.regret[:7], evaluate("delayed-thompson", ENV, runs=7).regret)
    assert np.array_equal(alone.regret[[5, 399]], evaluate("delayed-thompson", ENV, runs=[5, 399]).regret)
    together = evaluate_many(["uniform", "delayed-thompson"], ENV, runs=400, jobs=3)[1]
    assert np.array_equal(alone.regret_curves, together.regret_curves)
    monkeypatch.setattr(matches, "BLOCK_STEPS", 77)
    assert np.array_equal(alone.regret_curves[:9], evaluate("delayed-thompson", ENV, runs=9).regret_curves)


def test_seeds_share_no_run_and_avoid_small_numbers():
    first, second = (set(evaluate("uniform", make(horizon=1), 5000, seed).seeds) for seed in (0, 1))
    assert len(first | second) == 10_000
    assert min(first | second) > 2**32


def test_any_executor_gives_the_same_results():
    agents = ["delayed-ucb1", DelayWrapper(Greedy())]
    expected = [result.regret.tolist() for result in evaluate_many(agents, ENV, 6, jobs=1)]
    for pool in (ThreadPoolExecutor(2), loky.ProcessPoolExecutor(2)):
        with pool:
            assert [result.regret.tolist() for result in evaluate_many(agents, ENV, 6, executor=pool)] == expected


def test_long_interpreted_work_moves_to_processes(monkeypatch):
    class Local(Cycle):
        def reset(self, problem, rng):
            super().reset(problem, rng)
            self.process = os.getpid()

    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    moved, stayed = (evaluate(Local(), ENV, runs=8, jobs=jobs, trace="process") for jobs in (2, 1))
    assert set(stayed.trace.ravel()) == {os.getpid()} < set(moved.trace.ravel())
    assert np.array_equal(moved.regret, stayed.regret)


def test_each_run_starts_from_a_new_copy_and_the_callers_agent_is_untouched():
    class Forgetful(Fixed):
        def act(self, step):
            self.arm += 1
            return int(self.arm > 1000)

    agent = Forgetful()
    assert evaluate(agent, make(), runs=3).pseudo_regret == pytest.approx(100)
    assert agent.arm == 0


def fixed_on(arm):
    return Fixed(arm)


def last_arm(observations):
    return np.ones(len(observations["time"]), int)


INSTANCE = Fixed(1)


@pytest.mark.parametrize("name", ["Fixed(arm=1)", "fixed_on(1)", "INSTANCE", "last_arm"])
def test_text_names_a_class_a_factory_an_instance_or_a_function(name):
    assert not evaluate(f"{__name__}:{name}", make(), runs=2).pseudo_regret.any()


def test_the_result(tmp_path):
    result = evaluate("delayed-ucb1", make(), runs=200)
    assert result.checkpoints.tolist() == list(range(10, 1001, 10))
    interval = stats.ttest_1samp(result.pseudo_regret, 0).confidence_interval()
    assert (result.curve.low[-1], result.curve.high[-1]) == pytest.approx(interval)
    assert result.quantiles([0.5])[0, -1] == np.median(result.pseudo_regret)
    assert f"{result.pseudo_regret.mean():.2f} ±" in result.summary()
    assert np.array_equal(result.plot(tmp_path / "plot.png").lines[0].get_ydata(), result.curve.mean)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_tracing():
    machines = evaluate("abbd(ucb1)", make(), runs=2, trace="machine_count", checkpoints=[1, 50, 500])
    assert machines.compiled
    assert machines.trace.tolist() == [[1, 50, 76, 76]] * 2
    queues = evaluate("sbbd(ucb1)", make(), runs=2, trace="queue_sizes")
    summed = evaluate("sbbd(ucb1)", make(), runs=2, trace=lambda agent: agent.queue_sizes.sum())
    assert queues.trace.any()
    assert np.array_equal(queues.trace.sum(axis=2), summed.trace)


def test_progress_counts_every_step():
    ticks = []
    evaluate_many(["uniform", Fixed()], ENV, runs=30, progress=ticks.append)
    assert sum(ticks) == 2 * 30 * 500


def test_a_users_wrapper_is_refused_by_evaluate_and_used_by_play():
    env = gym.wrappers.TransformAction(make(), lambda arm: 1, None)
    with pytest.raises(InputError, match="would ignore what TransformAction does"):
        evaluate("uniform", env)
    assert play("uniform", env).pseudo_regret == 0


@compilable
class Wild:
    arm: int

    def __init__(self, arm):
        self.arm = arm

    def reset(self, problem, rng):
        pass

    def act(self, step=0):
        return self.arm

    def update(self, arm, reward):
        pass


@pytest.mark.parametrize("arm", [-1, 2])
@pytest.mark.parametrize("mode", ["sbbd", "abbd"])
@pytest.mark.parametrize("compile", [True, False])
def test_an_arm_out_of_range_is_named(arm, mode, compile):
    with pytest.raises(InputError, match=f"action {arm} is out of range"):
        evaluate(DelayWrapper(Wild(arm), mode), make(), runs=300, compile=compile)


@pytest.mark.parametrize("answer", [None, 0.5, "1", 10**30])
def test_an_answer_that_is_no_arm_is_named(answer):
    with pytest.raises(InputError, match=f"action {answer!r} is (not an integer|out of range)"):
        evaluate(Fixed(answer), make(), runs=1)


def test_an_agents_own_error_comes_through():
    class Broken(Fixed):
        def observe(self, step, arm, reward):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        evaluate(Broken(), make(), runs=1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"agent": "delayed-ubc1"}, "Did you mean 'delayed-ucb1'"),
        ({"agent": "no_such_module:Agent"}, "cannot load"),
        ({"agent": "delayed-klucb(d=1)"}, r"delayed-klucb\(c=3.0, "),
        ({"agent": "helpers:Fixed(leg=1)"}, r"Fixed\(arm=0\)"),
        ({"agent": "5"}, "cannot be an agent"),
        ({"env": "DelayedBernouli-v0"}, "Did you mean 'DelayedBernoulli-v0'"),
        ({"env": "CartPole-v1"}, "this package's environments"),
        ({"runs": 0}, "runs must be from 1"),
        ({"runs": 10**10}, "to 1,000,000"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"trace": "queue"}, "no such attribute"),
        ({"checkpoints": [2000]}, "checkpoints"),
    ],
    ids=str,
)
def test_bad_arguments_name_their_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(**{"agent": DelayedUCB1, "env": "DelayedBernoulli-v0", **arguments})


ENDLESS = """
from delayed_bandit_env import compilable

@compilable
class Endless:
    def reset(self, problem, rng): pass
    def observe(self, step, arm, reward): pass
    def act(self, step):
        while step >= 500:
            step = 500 + step % 7
        return 0
"""


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("delayed-thompson", "--horizon 1e9 --set n_arms=100"),
        ("mine:Endless", "--jobs 1"),
        ("mine:Endless", "--jobs 2"),
    ],
)
def test_ctrl_c_stops_a_run_of_hours_and_leaves_no_file(tmp_path, agent, options):
    (tmp_path / "mine.py").write_text(ENDLESS)
    code = (
        "from delayed_bandit_env import evaluate, Task; from delayed_bandit_env.cli import main; import signal, sys;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"evaluate('{agent}', Task('t', 'bernoulli([0, 1])', 9, 0), 1); print(flush=True);"
        f"sys.exit(main('evaluate --agent {agent} {options} --plot p.png'.split()))"
    )
    with subprocess.Popen(
        [sys.executable, "-B", "-c", code], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        try:
            child.stdout.readline()
            time.sleep(1)
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=60)[1].strip() == b"interrupted"
        finally:
            child.kill()
    assert child.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["mine.py"]
