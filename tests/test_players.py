"""Whatever is handed in becomes one record: it has its own name, and plays the same wherever it runs."""

import functools
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import loky
import numpy as np
import pytest
from helpers import Fixed, Idle, make

from delayed_bandit_env import CannotPlay, InputError, Needs, evaluate
from delayed_bandit_env.agents import UCB1, Anticipate, DelayedExp3
from delayed_bandit_env.evaluation import scheduling
from delayed_bandit_env.players import as_player
from delayed_bandit_env.players.snapshots import snapshot
from delayed_bandit_env.wrappers import DelayWrapper

ENV = make(means=[0, 1], delay=2, horizon=10)


class Weights(Idle):
    def __init__(self, weights):
        self.weights = np.array(weights)


class Private(Idle):
    def __init__(self, p=0.5):
        self._p = p


class Derived(Idle):
    def __init__(self, p=0.5):
        self.odds, self.count = p / (1 - p), 0


class Titled(Private):
    name = "titled"


def tuned(level):
    agent = Anticipate()
    agent.tuning = agent.tuning._replace(level=level)
    return agent


def threshold(bar, observation):
    return int(observation["time"][0] > bar)


@pytest.mark.parametrize(
    "build",
    [
        lambda p: Weights([p, 1 - p]),
        lambda p: Weights([0.5] * 50 + [p]),
        Private,
        Derived,
        Titled,
        tuned,
        lambda p: f"{__name__}:Derived({p})",
        lambda p: lambda: Derived(p),
        lambda p: lambda observation: threshold(p, observation),
        lambda p: functools.partial(threshold, p),
        lambda p: DelayWrapper(UCB1, prior=[(0, p)]),
        lambda p: DelayWrapper(UCB1, "sdb", rule=lambda request, advice, *_: request if p > 0.5 else advice),
    ],
)
def test_players_share_a_name_only_if_they_are_the_same(build):
    assert as_player(build(0.1)).name == as_player(build(0.1)).name != as_player(build(0.9)).name


def test_names_say_what_they_can():
    sources = [Weights([0.1, 0.9]), Private(0.2), Derived, f"{__name__}:Derived(0.2)", Titled, Titled(0.2), Idle()]
    assert [as_player(source).name for source in sources] == [
        *("Weights(weights=[0.1, 0.9])", "Private(p=0.2)", "Derived", "Derived(p=0.2)"),
        *("titled", "titled(p=0.2)", "Idle"),
    ]


def test_a_changed_built_in_agent_does_not_pass_for_the_original():
    assert [as_player(agent).source for agent in (Anticipate(), tuned(0.9))] == ["anticipate", None]


def test_a_function_or_a_factory_can_be_informed():
    def function(observation):
        return 0

    def factory():
        return Idle()

    assert not as_player(function).informed
    function.informed = factory.informed = True
    assert [as_player(source).informed for source in (function, functools.partial(function), factory)] == [True] * 3


def test_needs_are_refused_before_anything_plays():
    class Pair(Idle):
        needs = Needs(unit_rewards=True, n_arms=2)

    with pytest.raises(CannotPlay, match="made for 2 arms, and this environment has 3"):
        evaluate(Pair, make(n_arms=3))
    with pytest.raises(CannotPlay, match=r"rewards in \[0, 1\]"):
        evaluate(Pair, gym.make("DelayedGaussian-v0"))


def test_a_subclass_may_lift_a_need():
    class Clipping(DelayedExp3):
        def reset(self, problem, rng):
            super().reset(problem._replace(reward_range=(0, 1)), rng)

        def observe(self, step, arm, reward):
            super().observe(step, arm, min(max(reward, 0), 1))

    assert evaluate(Clipping, gym.make("DelayedGaussian-v0", means=[-5, 5], delay=0), 1).pseudo_regret[0] < 200


class Remembering:
    """It plays arm 0 for three calls, and arm 1 ever after."""

    calls = 0

    def __call__(self, observations):
        self.calls += 1
        return np.full(np.shape(observations["time"])[:-1], int(self.calls > 3))


CALLS = []


def remembering_globally(observation):
    CALLS.append(None)
    return int(len(CALLS) > 3)


def remembering_on_itself(observation):
    remembering_on_itself.calls += 1
    return int(remembering_on_itself.calls > 3)


remembering_on_itself.calls = 0


def closing_over_a_count():
    count = 0

    def choose(observation):
        nonlocal count
        count += 1
        return int(count > 3)

    return choose


@pytest.mark.parametrize(
    "function", [Remembering(), remembering_globally, remembering_on_itself, closing_over_a_count()]
)
def test_a_function_remembers_nothing_from_other_runs_or_evaluations(function):
    assert [evaluate(function, ENV, 4).pseudo_regret.tolist() for _ in range(2)] == [[3] * 4] * 2


def test_a_factory_that_hands_out_one_object_still_starts_each_run_afresh():
    class Tiring(Fixed):
        def act(self, step):
            self.arm += 1
            return int(self.arm > 3)

    only = Tiring()
    assert evaluate(lambda: only, ENV, 3).pseudo_regret.tolist() == [3] * 3


MODULE = """
import functools, os, helper_of_snapshot
SECOND = 0

@functools.cache
def third(): return helper_of_snapshot.THIRD

class Agent:
    FIRST = 0
    @functools.cached_property
    def first(self): return self.FIRST
    def reset(self, problem, rng): self.process = os.getpid()
    def observe(self, step, arm, reward): pass
    def act(self, step): return [self.first, SECOND, third(), 0][min(step, 3)]
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    (tmp_path / "snapshot_agent.py").write_text(MODULE)
    (tmp_path / "helper_of_snapshot.py").write_text("THIRD = 0")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    import snapshot_agent

    snapshot_agent.Agent.FIRST = snapshot_agent.SECOND = snapshot_agent.helper_of_snapshot.THIRD = 1
    (tmp_path / "snapshot_agent.py").write_text("raise ImportError('saved in mid-edit')")
    return snapshot_agent


def test_workers_play_the_agent_as_it_was_at_the_call(module):
    moved = evaluate("snapshot_agent:Agent", ENV, 16, jobs=2, trace="process")
    assert len(set(moved.trace.ravel())) > 1
    assert moved.pseudo_regret.tolist() == [7] * 16
    for pool in (loky.ProcessPoolExecutor(1), ThreadPoolExecutor(1)):
        with pool:
            for module.SECOND in (0, 1):
                assert evaluate(module.Agent, ENV, 2, executor=pool).pseudo_regret.tolist() == [8 - module.SECOND] * 2


def test_work_stays_here_if_a_worker_would_play_another_agent(monkeypatch):
    class Patched(Idle):
        def act(self, step):
            return getattr(os, "patched_arm", 0)

    monkeypatch.setattr(os, "patched_arm", 1, raising=False)
    monkeypatch.setattr(scheduling, "WORTH_PROCESSES", 0)
    assert not evaluate(Patched, ENV, 16, jobs=2).pseudo_regret.any()
    with loky.ProcessPoolExecutor(1) as pool, pytest.raises(InputError, match="a worker plays the agent differently"):
        evaluate(Patched, ENV, 16, executor=pool)


def test_no_worker_imports_a_users_module_afresh(module):
    class Importing(Idle):
        def act(self, step):
            import helper_of_snapshot

            return helper_of_snapshot.THIRD

    class Relative(Idle):
        def observe(self, step, arm, reward):
            if step < 0:
                from . import settings  # noqa: F401

    with pytest.raises(pickle.PicklingError, match="imports your own module"):
        snapshot(Relative)
    assert not evaluate(Importing, ENV, 16, jobs=2).pseudo_regret.any()
    with (
        loky.ProcessPoolExecutor(1) as pool,
        pytest.raises(InputError, match=r"test_players.py, line \d+ imports your own"),
    ):
        evaluate(Importing, ENV, 16, executor=pool)


def test_an_executors_failures_are_told_from_the_agents():
    here, lock = os.getpid(), threading.Lock()

    class Homesick(Idle):
        def act(self, step):
            return 0 if os.getpid() == here else {}["away"]

    class Broken(Idle):
        def act(self, step):
            raise KeyError("mine")

    class Locked(Idle):
        def act(self, step):
            return int(lock.locked())

    with loky.ProcessPoolExecutor(1) as pool:
        with pytest.raises(InputError, match="a worker failed on runs that play well in this process: KeyError"):
            evaluate(Homesick, ENV, 2, executor=pool)
        with pytest.raises(KeyError, match="mine"):
            evaluate(Broken, ENV, 2, executor=pool)
        with pytest.raises(InputError, match="cannot be sent to workers"):
            evaluate(Locked, ENV, 2, executor=pool)
    with pytest.raises(InputError, match="the executor failed"):
        evaluate(Idle, ENV, 2, executor=pool)
