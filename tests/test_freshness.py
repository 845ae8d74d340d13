"""`verify` catches a score that does not hold up, and leaves honest agents alone."""

import numpy as np
import pytest
from helpers import Cycle

from delayed_bandit_env import Suite, Task, agent_rng, compilable, evaluate, suites
from delayed_bandit_env.agents import DelayedThompson
from delayed_bandit_env.leaderboard import freshness, leaderboard, verify
from delayed_bandit_env.leaderboard.altering import altered
from delayed_bandit_env.suites import CORE_V2

TASKS = [CORE_V2.task(name) for name in ("short", "sure-things", "slow-winner")]


@pytest.fixture
def suite(monkeypatch):
    """Three tasks of core-v2, as a built-in suite."""
    small = Suite("small-v1", TASKS, 100, [], scoring="geometric", own_seeds=True)
    monkeypatch.setitem(suites.SUITES, small.name, small)
    return small


def verdict(suite, agent, **options):
    (entry,) = leaderboard(suite, [agent]).entries.values()
    return verify(entry, agent, suite=suite, seed=0, **options)


@compilable
class Memoriser(DelayedThompson):
    """Knows a run by its generator's first draw."""

    def __init__(self, draws, arms):
        super().__init__()
        self.draws, self.arms = draws, arms

    def reset(self, problem, rng):
        super().reset(problem, rng)
        found = np.nonzero(self.draws == rng.random())[0]
        self.known = self.arms[found[0]] if len(found) else -1

    def act(self, step):
        return self.known if self.known >= 0 else super().act(step)


def memoriser(suite, task, runs):
    seed = suite.seed_of(task)
    results = [
        evaluate(lambda seen, arm=arm: np.full(len(seen["time"]), arm), suite.task(task), runs, seed)
        for arm in range(3)
    ]
    draws = np.array([agent_rng(own).random() for own in results[0].seeds])
    return Memoriser(draws, np.argmin([result.pseudo_regret for result in results], axis=0))


@pytest.mark.parametrize(("task", "runs"), [("short", 100), ("slow-winner", 100), ("sure-things", 50)])
def test_an_agent_that_has_memorised_scored_runs_fails(suite, task, runs):
    cheat = memoriser(suite, task, runs)
    assert verdict(suite, cheat, fresh=False).matches
    (doubt,) = verdict(suite, cheat).differences
    assert doubt.startswith(f"{task}: its regret is")


@compilable
class KnowsTheTask:
    """Plays Thompson sampling, unless the horizon is that of slow-winner. Then it knows the means and the delays."""

    def reset(self, problem, rng):
        self.rng, self.recognised = rng, problem.horizon == 2000
        self.wins, self.losses, self.best, self.now = np.ones(3), np.ones(3), -1, 0

    def act(self, step):
        self.now = step
        return self.best if self.best >= 0 else np.argmax(self.rng.beta(self.wins, self.losses))

    def observe(self, step, arm, reward):
        self.wins[arm] += reward
        self.losses[arm] += 1 - reward
        if self.recognised and step == self.now and reward == 0:  # only the arm of mean 0.6 fails at once
            self.best = arm


def test_an_agent_with_a_task_written_into_it_fails(suite):
    found = verdict(suite, KnowsTheTask)
    assert found.differences[0].startswith("slow-winner: with slightly other means, horizon and delays")
    assert found.fresh.scores["altered"] > 1.5 * found.fresh.scores["fresh"]


@compilable
class KnowsTheMeans(DelayedThompson):
    """With the horizon of sure-things, it plays the arm that is likeliest to be the one of mean 0.99."""

    def reset(self, problem, rng):
        super().reset(problem, rng)
        self.recognised = problem.horizon == 2000

    def act(self, step):
        failures = self.counts - self.sums
        if self.recognised and step > 30 and self.sums.max() > 0.93 * self.counts[self.sums.argmax()]:
            return np.argmax(self.sums * np.log(0.99 / 0.9) + failures * np.log(0.01 / 0.1))
        return super().act(step)


def test_a_gain_on_a_task_with_little_regret_is_caught(monkeypatch):
    alone = Suite("alone-v1", TASKS[1:2], 200, [], scoring="geometric", own_seeds=True)
    monkeypatch.setitem(suites.SUITES, alone.name, alone)
    assert verdict(alone, KnowsTheMeans).differences[0].startswith("sure-things: with slightly other means")


@pytest.mark.parametrize("agent", ["delayed-thompson", "delayed-ucb1(bonus=0.05)", "uniform", Cycle])
def test_an_honest_agent_passes(suite, agent):
    found = verdict(suite, agent)
    assert found.matches
    assert [*found.fresh.scores] == ["scored", "fresh", "altered", "reference fresh", "reference altered"]


def test_an_agent_that_crashes_off_the_exact_horizon_fails(suite):
    class Brittle(Cycle):
        def reset(self, problem, rng):
            super().reset(problem, rng)
            assert problem.horizon == 2000

    assert "on altered runs: crashed" in verdict(suite, Brittle, sample=1).differences[0]


def test_a_users_suite_gets_new_seeds_and_no_altered_tasks():
    own = Suite("own", [Task("a", "gaussian([0, 1])", 50, 3)], 20, [])
    assert [*verdict(own, "delayed-thompson").fresh.scores] == ["scored", "fresh"]


def test_false_alarms_come_at_the_rate_that_is_set_even_with_heavy_tails(monkeypatch):
    """At rates that are high enough to count: 2% for the ranks and for each of two shuffles."""
    monkeypatch.setattr(freshness, "RANK_ALARMS", 0.02)
    monkeypatch.setattr(freshness, "SHUFFLES", 50)
    rng = np.random.default_rng(0)

    def runs(count):
        return {task: np.array([rng.pareto(1.1, count).round(), 50 + rng.random(count)]) for task in "abc"}

    alarms = sum(any(freshness.seed_doubts(runs(60), runs(30), rng)) for _ in range(500))
    assert 5 <= alarms <= 0.06 * 500


@pytest.mark.parametrize("task", CORE_V2.tasks, ids=lambda task: task.name)
def test_an_altered_task_is_nearly_the_task(task):
    other = altered(task, np.random.default_rng(1))
    assert 0.019 < abs(other.horizon / task.horizon - 1) < 0.051
    keys = np.arange(2, dtype=np.uint64)
    one, two = (own.bandit().reel(keys).advance(1000).tape for own in (task, other))
    assert 0 < np.abs(one.means_by_step() - two.means_by_step()).max() <= 0.03
    assert np.allclose(one.delays, two.delays, rtol=0.05, atol=1)
