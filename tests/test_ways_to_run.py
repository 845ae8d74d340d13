"""However a game is run, the numbers are the same."""

import copy
import os
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

from delayed_bandit_env import compilable, evaluate
from delayed_bandit_env.compilation import kernels
from delayed_bandit_env.envs import stepper
from delayed_bandit_env.evaluation import matches, scheduling

GAMES = [
    ("DelayedBernoulli-v0", {"n_arms": 3, "shuffle": True, "horizon": 300}),
    ("DelayedBeta-v0", {"delay": "lossy(exponential(9), 0.2)", "horizon": 300, "reward": "immediate"}),
    ("DelayedGaussian-v0", {"delay": "batch(40)", "horizon": 300, "observation": "sets"}),
    ("DelayedAdversarial-v0", {"horizon": 300, "shuffle": True, "observation": "flat"}),
    ("DelayedReplay-v0", {"horizon": 300}),
]


def history(name, settings):
    """Two episodes, in an environment that is copied and pickled on the way."""
    env, rng, seen = gym.make(name, **settings), np.random.default_rng(0), []
    for seed in (5, None):
        seen.append(env.reset(seed=seed))
        for step in range(300):
            seen.append(env.step(rng.integers(env.action_space.n)))
            env = {100: copy.deepcopy, 200: lambda env: pickle.loads(pickle.dumps(env))}.get(step, lambda env: env)(env)
    return seen, type(env.unwrapped._stepper._solo).__name__


@pytest.mark.parametrize(("name", "settings"), GAMES)
def test_an_environment_goes_on_alike_once_it_is_compiled(name, settings, monkeypatch):
    monkeypatch.setattr(stepper, "BLOCK_STEPS", 64)
    monkeypatch.setattr(stepper, "WORTH_COMPILING", np.inf)
    plain, plain_kind = history(name, settings)
    monkeypatch.setattr(stepper, "WORTH_COMPILING", 0)
    quick, quick_kind = history(name, settings)
    assert (plain_kind, quick_kind) == ("Solo", "Native")
    assert data_equivalence(tuple(plain), tuple(quick), exact=True)


@pytest.mark.parametrize("agent", ["delayed-klucb", "abbd(exp3)"])
def test_linked_and_fused_agents_score_alike(agent, monkeypatch):
    linked = evaluate(agent, "DelayedCore/lossy-v1", runs=3)
    monkeypatch.setattr(matches, "WORTH_FUSING", 0)
    monkeypatch.setattr(matches, "LinkedSeat", None)
    assert np.array_equal(evaluate(agent, "DelayedCore/lossy-v1", runs=3).regret_curves, linked.regret_curves)


@compilable
class Unusual:
    def reset(self, problem, rng):
        return np.zeros(3)

    def act(self, step):
        return np.int8(step % 2)

    def observe(self, step, arm, reward):
        return reward


def test_methods_may_return_what_they_like():
    result = evaluate(Unusual, "DelayedBernoulli-v0", runs=2)
    assert result.compiled
    assert result.pulls.tolist() == [[500, 500]] * 2


EDITED = """
@compilable
class Edited:
    arm: int
    def reset(self, problem, rng):
        self.arm = 0
    def act(self, step):
        return {act}
    def observe(self, step, arm, reward):
        self.arm = self.choice()
    def choice(self):
        return {choice}
"""


def test_an_edit_compiles_again_what_it_changes_and_no_more():
    def play(**parts):
        scope, before = {"compilable": compilable, "__name__": __name__}, len(kernels._kernels)
        exec(EDITED.format(**parts), scope)
        pulls = evaluate(scope["Edited"], "DelayedBernoulli-v0", runs=1).pulls[0].tolist()
        return pulls, len(kernels._kernels) - before

    assert play(act="self.arm", choice=1)[0] == [76, 924]
    assert play(act="1 - self.arm", choice=1) == ([924, 76], 1)
    assert play(act="1 - self.arm", choice=0)[0] == [0, 1000]


def greedy(seen):
    return int((seen["mean"] - 9 * seen["observed"]).argmax())


def test_a_function_plays_on_an_executor():
    class Counting(ThreadPoolExecutor):
        calls = 0

        def submit(self, *args):
            self.calls += 1
            return super().submit(*args)

    env = gym.make("DelayedBernoulli-v0", horizon=100, delay=3)
    with Counting(2) as pool:
        spread = evaluate(greedy, env, runs=70, executor=pool)
    assert pool.calls >= 3
    assert np.array_equal(spread.regret_curves, evaluate(greedy, env, runs=70, jobs=1).regret_curves)


def test_a_slow_function_moves_to_processes(monkeypatch, tmp_path):
    def noting(seen):
        if seen["time"].item() == 0:
            (tmp_path / str(os.getpid())).touch()
        return greedy(seen)

    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    env = gym.make("DelayedBernoulli-v0", horizon=20, delay=3)
    by_row = lambda seen: noting({name: np.atleast_2d(rows)[0] for name, rows in seen.items()})  # noqa: E731
    spread = evaluate(by_row, env, runs=100, jobs=2)
    assert len(list(tmp_path.iterdir())) > 1
    assert np.array_equal(spread.regret_curves, evaluate(by_row, env, runs=100, jobs=1).regret_curves)


@pytest.mark.parametrize("make_rng", [np.random.default_rng, np.random.RandomState, random.Random])
@pytest.mark.parametrize("batched", [False, True])
def test_a_function_with_its_own_generator_plays_each_run_alike_in_any_batch(make_rng, batched):
    rng = make_rng(0)

    def tosses(seen):
        return np.array([int(rng.random() < 0.5) for _ in seen]) if batched else int(rng.random() < 0.5)

    env = gym.make("DelayedBernoulli-v0", horizon=50, observation="flat")
    together = evaluate(tosses, env, runs=6, jobs=1).pulls
    assert np.array_equal(together[[4, 2]], evaluate(tosses, env, runs=[4, 2], jobs=1).pulls)
    assert len(set(together[:, 0])) > 2


def test_a_method_that_hasattr_looks_for_counts_in_the_cache():
    def pulls(name):
        scope = {"compilable": compilable, "__name__": __name__}
        exec(EDITED.format(act="int(hasattr(self, 'hook'))", choice=0) + f"    def {name}(self): pass", scope)
        return evaluate(scope["Edited"], "DelayedBernoulli-v0", runs=1).pulls[0].tolist()

    assert [pulls("hook"), pulls("other")] == [[0, 1000], [1000, 0]]


def test_uniform_play_is_charged_for_the_steps_that_a_log_lasted():
    result = evaluate("uniform", "DelayedReplay-v0", runs=20)
    short = evaluate(lambda seen: np.zeros(len(seen["time"]), int), "DelayedReplay-v0", runs=2)
    assert short.uniform_regret / short.steps == pytest.approx(
        result.pseudo_regret.sum() / result.steps.sum(), rel=0.02
    )


@pytest.mark.parametrize("compile", [True, False])
def test_a_table_can_be_traced(compile):
    @compilable
    class Tabled(Unusual):
        def reset(self, problem, rng):
            self.table = np.arange(6).reshape(2, 3)

    trace = evaluate(Tabled, "DelayedBernoulli-v0", runs=1, trace="table", compile=compile).trace
    assert trace[0, -1].tolist() == [[0, 1, 2], [3, 4, 5]]
