"""Suites are ranked together exactly if their scored runs meet the same tapes."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from delayed_bandit_env import InputError, Suite, Task, evaluate
from delayed_bandit_env.delays import Delay, Lossy, PerArm
from delayed_bandit_env.leaderboard import leaderboard, load_entry, reference_entries, verify
from delayed_bandit_env.leaderboard.fingerprints import describe_suite, same_suite
from delayed_bandit_env.rewards import Bernoulli, Rewards
from delayed_bandit_env.suites import CORE_V1

ARMS, HORIZON, RUNS = 100, 4000, 25
COINS = f"bernoulli(between(0, 1), {ARMS})"
RELEASED = Path(__file__).parent / "data" / "result-own-processes-0.1.0.json"


def last_cell(steps):
    return (steps[:, None] == HORIZON - 1) & (np.arange(ARMS) == ARMS - 1)


class Shop(Rewards):
    """Each change touches only the last arm's last steps, and `mean` leaves its total as it was."""

    n_arms = ARMS

    def __init__(self, mean=0.0, drawn=0.0):
        self.mean, self.drawn = mean, drawn

    def expected(self, steps):
        return np.linspace(0.2, 0.6, ARMS) + self.mean * last_cell(steps) - self.mean * last_cell(steps + 1)

    def sample(self, rng, steps):
        return rng.random((len(steps), ARMS)) / 2 + self.drawn * last_cell(steps)


class Post(Delay):
    def __init__(self, late=0):
        self.late = late

    def sample(self, rng, steps):
        return rng.integers(9, size=(len(steps), ARMS)) + self.late * last_cell(steps)


class Strike(Delay):
    """Late only in the run whose generator has this seed."""

    def __init__(self, entropy):
        self.entropy = entropy

    def sample(self, rng, steps):
        return np.full(len(steps), int(rng.bit_generator.seed_seq.entropy == self.entropy))


class Rare(stats.rv_continuous):
    def __init__(self, longest=0, **options):
        super().__init__(**options)
        self.longest = longest

    def _ppf(self, chance):
        return np.where(chance > 1 - 5e-5, self.longest, 0.0)


def table(last):
    rewards = np.tile(np.linspace(0.2, 0.6, ARMS), (HORIZON, 1))
    rewards[-2:, 0] = last
    return rewards


def record(rewards=COINS, delay=0):
    return describe_suite(Suite("own", [Task("a", rewards, HORIZON, delay)], RUNS))


def last_runs_entropy():
    seen = []

    class Spy(Delay):
        def sample(self, rng, steps):
            seen.append(rng.bit_generator.seed_seq.entropy)
            return 0 * steps

    evaluate("uniform", Task("a", COINS, 1, Spy()), [RUNS - 1])
    return seen[0]


PAIRS = {
    "a late mean": lambda changed: record(Shop(mean=0.1 * changed)),
    "a late reward, with equal means": lambda changed: record(Shop(drawn=0.001 * changed)),
    "late rows of a table": lambda changed: record(table([0.25, 0.5] if changed else [0.5, 0.25])),
    "a late delay": lambda changed: record(delay=Post(changed)),
    "inside a built-in delay": lambda changed: record(delay=Lossy(PerArm([1] * (ARMS - 1) + [Post(changed)]), 0)),
    "the last run alone": lambda changed: record(delay=Strike(last_runs_entropy() if changed else None)),
    "the far tail of a SciPy law": lambda changed: record(delay=Rare(changed, a=0)),
}


@pytest.mark.parametrize("difference", PAIRS)
def test_any_difference_in_the_scored_tapes_is_told(difference):
    one, again, other = (PAIRS[difference](changed) for changed in (0, 0, 1))
    assert same_suite(one, again)
    assert not same_suite(one, other)
    assert as_released(one) == as_released(other)  # neither the names nor the opening tell these apart


def as_released(suite):
    tasks = [task.model_copy(update={"tapes": task.tapes[:20]}) for task in suite.tasks]
    return suite.model_copy(update={"tasks": tasks})


def test_built_in_tasks_keep_their_fingerprints():
    assert describe_suite(CORE_V1) == reference_entries(CORE_V1)[0].suite
    assert record(Bernoulli([0.1, 0.2]), Lossy(3, 0.5)) == record("bernoulli([0.1, 0.2])", "lossy(3, 0.5)")


def test_a_released_record_joins_no_two_suites_that_differ():
    one, other = record(delay=Post(0)), record(delay=Post(1))
    released = as_released(one)
    assert same_suite(released, one)
    assert same_suite(other, released)
    assert not same_suite(released, one, other)
    assert not same_suite(released, record(delay=Post(0), rewards=Shop()))
    for change in ({"name": "else"}, {"runs": 3}, {"seed": 1}, {"tasks": one.tasks * 2}):
        assert not same_suite(one, one.model_copy(update=change))


def released_suite(scale=30):
    tasks = [
        Task("own", Shop(), 20, Post()),
        Task("table", table(0), 20, 1),
        Task("gamma", "bernoulli([0.2, 0.8])", 200, Lossy(stats.gamma(2, scale=scale), 0.1)),
        Task("histogram", "bernoulli([0.2, 0.8])", 200, stats.rv_histogram(([1, 3], [0, 10, 20]))()),
    ]
    return Suite("own-v1", tasks, 3, reference=["delayed-ucb1"])


def test_a_file_of_the_first_release_matches_its_suite_and_no_other():
    stored = load_entry(RELEASED).suite
    assert same_suite(stored, describe_suite(released_suite()))
    assert not same_suite(stored, describe_suite(released_suite(scale=31)))


def test_a_file_of_the_first_release_verifies_and_is_ranked():
    assert verify(RELEASED, suite=released_suite(), seed=0)[:2] == (12, [])
    board = leaderboard(released_suite(), ["uniform"], results=[RELEASED])
    assert [row.agent for row in board.standings()] == ["delayed-ucb1", "uniform"]


def test_results_on_suites_that_differ_late_are_not_ranked_together():
    one, other = (Suite("own", [Task("a", COINS, HORIZON, Post(late))], 2, ["uniform"]) for late in (0, 1))
    (entry,) = leaderboard(one).entries.values()
    with pytest.raises(InputError, match="other tasks or tapes"):
        leaderboard(other, results=[entry])
    assert not verify(entry, suite=other).matches
