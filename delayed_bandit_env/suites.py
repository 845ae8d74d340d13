"""The suites' task tables. A published table is frozen: a change needs a new version."""

import hashlib
import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from delayed_bandit_env import checks
from delayed_bandit_env.baselines import reference_agents
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.game.bandit import SimulatedBandit
from delayed_bandit_env.rewards import RewardsLike

Scoring = Literal["mean", "geometric"]


@dataclass(frozen=True, init=False)
class Task:
    """One row of a suite.

    Args:
        rewards: a reward process, or its text.
        delay: a delay process, or its text.
        family: tasks of one family are also scored together.
        more: any other argument of `DelayedBandit-v0`'s game, as a keyword: `update_every=100`, for one. The arms
            are shuffled for each run, unless `shuffle=False`.

    >>> Task("nightly", "bernoulli([0.1, 0.2])", 1000, 5, update_every=100).bandit()
    bernoulli([0.1, 0.2]), shuffled, delay batched(constant(5), 100), horizon 1,000
    """

    name: str
    rewards: Any
    horizon: int
    delay: Any
    family: str
    more: Mapping[str, Any] = field(hash=False)

    def __init__(
        self, name: str, rewards: RewardsLike, horizon: int, delay: DelayLike, family: str = "all", **more: Any
    ) -> None:
        more = {**more.pop("more", {}), **more}  # as `dataclasses.replace` passes them
        vars(self).update(name=name, rewards=rewards, horizon=horizon, delay=delay, family=family, more=more)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments for `gym.make("DelayedBandit-v0", ...)`."""
        return {"rewards": self.rewards, "delay": self.delay, "horizon": self.horizon, "shuffle": True, **self.more}

    def bandit(self) -> SimulatedBandit:
        """What `evaluate` plays."""
        for setting in self.more:
            checks.one_of(f"setting of the task {self.name}", setting, inspect.signature(SimulatedBandit).parameters)
        return SimulatedBandit(**self.settings)


@dataclass(frozen=True)
class Suite:
    """Tasks, how they are scored, and the agents that stand on the leaderboard for reference.

    Args:
        scoring: `"mean"` averages shares of uniform play's pseudo-regret. `"geometric"` takes a geometric mean of
            shares of its dynamic regret, so that no one task can carry an agent.
        own_seeds: give each task seeds of its own, which no small `seed` of `evaluate` meets.
    """

    name: str
    tasks: Sequence[Task]
    runs: int = 200
    reference: Sequence[str] = ("uniform", "delayed-ucb1", "delayed-thompson")
    seed: int = 0
    scoring: Scoring = "mean"
    own_seeds: bool = False

    def __post_init__(self) -> None:
        names = [task.name for task in self.tasks]
        if not names or len(set(names)) < len(names):
            raise InputError("a suite needs at least one task, and a different name for each")
        if clashes := set(names) & {"overall", *(task.family for task in self.tasks)}:
            raise InputError(f"a task cannot be named {min(clashes)!r}, like a family or the overall score")
        checks.whole("a suite's runs", self.runs, 2, checks.MAX_RUNS)
        checks.one_of("scoring", self.scoring, get_args(Scoring))

    def seed_of(self, task: str) -> int:
        """The `seed` with which `evaluate` plays this task's scored runs."""
        name = self.task(task).name
        if not self.own_seeds:
            return self.seed
        return int.from_bytes(hashlib.sha256(f"{self.name}/{name}/{self.seed}".encode()).digest()[:7], "big")

    @property
    def tuning_seed(self) -> int:
        """Pass this to `evaluate` while tuning: it shares no tape with the scored runs."""
        return self.seed + 1

    def task(self, name: str) -> Task:
        """The task of this name."""
        tasks = {task.name: task for task in self.tasks}
        return tasks[checks.one_of(f"task of {self.name}", name, tasks)]


def _family(family: str, *rows: tuple[str, str, int, str]) -> tuple[Task, ...]:
    return tuple(Task(*row, family) for row in rows)


_TWO_ARMS = "bernoulli([0.8, 0.9])"
_AD_DELAYS = (
    "mixture(uniform(0, 8), uniform(9, 200), uniform(201, 600), uniform(601, 1400), uniform(1401, 2800),"
    " uniform(2801, 6000), weights=[39, 13, 11, 12, 11, 14])"
)
_SLOW_WINNER = "per_arm(by_reward(2000, 0), by_reward(0, 2000), by_reward(0, 2000))"

# fmt: off
THESIS_V1 = Suite(
    "thesis-v1",
    _family(
        "thesis",
        ("no-delay",    _TWO_ARMS, 1000, "constant(0)"),
        ("constant",    _TWO_ARMS, 1000, "constant(75)"),
        ("uniform",     _TWO_ARMS, 1000, "uniform(0, 150)"),
        ("exponential", _TWO_ARMS, 1000, "exponential(75)"),
        ("normal",      _TWO_ARMS, 1000, "normal(75, 15)"),
    ),
    runs=1000,
    reference=(
        "uniform", "delayed-ucb1", "delayed-klucb", "delayed-thompson",
        "sbbd(ucb1)", "sbbd(klucb)", "abbd(ucb1)", "abbd(exp3)", "abbd(inf)",
    ),
)

CORE_V1 = Suite(
    "core-v1",
    _family(
        "stochastic",
        ("two-arms",    _TWO_ARMS,                                1_000,  "constant(75)"),
        ("ten-arms",    "bernoulli(between(0, 1), 10)",           5_000,  "exponential(200)"),
        ("close-arms",  "bernoulli(between(0.25, 0.75), 20)",     20_000, "constant(250)"),
        ("many-arms",   "bernoulli(between(0, 1), 100)",          10_000, "pareto(0.7, 20)"),
        ("daily-batch", "bernoulli([0.1, 0.05, 0.05, 0.05, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01])",
                                                                  20_000, "batch(500)"),
        ("headlines",   "bernoulli(around(0.015, 0.35), 4)",      15_000, "batch(1000)"),
        ("lossy",       "bernoulli(between(0.25, 0.75), 10)",     10_000,
                        "lossy(exponential(50), between(0, 0.9))"),
        ("congestion",  "beta(between(0.3, 0.7), 5, concentration=4)", 10_000, "markov(5, 800, stay=500)"),
    ) + _family(
        "biased",
        ("conversions",    "bernoulli([0.1, 0.05, 0.03])",     10_000,
                           "by_reward(capped(geometric(500), 1000), 1000)"),
        ("ad-conversions", "bernoulli(between(0.02, 0.1), 5)", 20_000, f"by_reward({_AD_DELAYS}, never)"),
        ("trial",          "bernoulli(between(0.6, 0.85), 4)", 10_000,
                           "by_reward(1930, capped(lognormal(220, 1.6), 1930))"),
        ("slow-winner",    "bernoulli([0.6, 0.5, 0.4])",       20_000, _SLOW_WINNER),
    ) + _family(
        "adversarial",
        ("switching",  "switching",  20_000, "exponential(100)"),
        ("late-start", "late_start", 20_000, "constant(50)"),
        ("blocks",     "blocks",     20_000, "constant(100)"),
        ("drifting",   "drifting",   20_000, "uniform(0, 200)"),
    ),
    reference=(
        "anticipate",
        "uniform", "delayed-ucb1", "delayed-klucb", "delayed-klucb(c=0)", "delayed-thompson", "eager-thompson",
        "delayed-moss", "delayed-epsilon-greedy", "delayed-exp3", "hybrid-ftrl", "successive-elimination",
        "opse", "patient-bandits", "conversion-ucb", "conversion-klucb",
        "sbbd(ucb1)", "sbbd(klucb)", "sbbd(thompson)", "abbd(ucb1)", "abbd(exp3)", "abbd(inf)",
        "sdb(thompson, delayed-thompson)", "sdb(thompson, delayed-thompson(variance=0.01))",
    ),
)

# Every shape occurs in every family: 3 arms and 2,000 steps, 10 and 10,000, or 50 and 10,000.
CORE_V2 = Suite(
    "core-v2",
    _family(
        "stochastic",
        ("short",          "bernoulli(between(0.5, 0.95), 3)",    2_000,  "constant(150)"),
        ("short-batches",  "bernoulli(around(0.1, 0.4), 3)",      2_000,  "batch(250)"),
        ("sure-things",    "bernoulli([0.99, 0.9, 0.01])",        2_000,  "lossy(10, 0.5)"),
        ("ten-arms",       "bernoulli(between(0, 1), 10)",        10_000, "exponential(300)"),
        ("clicks",         "bernoulli(around(0.03, 0.5), 10)",    10_000, "batch(500)"),
        ("lossy",          "bernoulli(between(0.25, 0.75), 10)",  10_000, "lossy(exponential(50), between(0, 0.9))"),
        ("congestion",     "beta(between(0.3, 0.7), 10, concentration=4)", 10_000, "markov(5, 800, stay=500)"),
        ("many-arms",      "bernoulli(between(0, 1), 50)",        10_000, "pareto(0.7, 20)"),
    ) + _family(
        "biased",
        ("small-trial",    "bernoulli(between(0.5, 0.85), 3)",    2_000,
                           "by_reward(400, capped(lognormal(45, 1.6), 400))"),
        ("slow-winner",    "bernoulli([0.6, 0.5, 0.4])",          2_000,
                           "per_arm(by_reward(200, 0), by_reward(0, 200), by_reward(0, 200))"),
        ("conversions",    "bernoulli(between(0.02, 0.12), 10)",  10_000,
                           "by_reward(capped(geometric(500), 1000), 1000)"),
        ("ad-conversions", "bernoulli(between(0.02, 0.12), 10)",  10_000, f"by_reward({_AD_DELAYS}, never)"),
        ("lost-reports",   "bernoulli(between(0.25, 0.75), 10)",  10_000, "lossy(by_reward(10, 500), between(0, 0.8))"),
        ("catalogue",      "bernoulli(around(0.05, 0.6), 50)",    10_000,
                           "batched(by_reward(lognormal(100, 1), never), 200)"),
    ) + _family(
        "changing",
        ("short-jumps",    "jumping(between(0, 1), 3, 700)",      2_000,  "lossy(exponential(30), 0.3)"),
        ("jumps",          "jumping(between(0, 1), 10, 2500)",    10_000, "exponential(100)"),
        ("one-by-one",     "jumping(between(0, 1), 10, 5000, together=false)", 10_000, "batch(100)"),
        ("seasons",        "seasonal(10)",                        10_000, "constant(200)"),
        ("tide",           "tide(10)",                            10_000, "uniform(0, 200)"),
        ("many-jumps",     "jumping(between(0, 1), 50, 5000, together=false)", 10_000, "pareto(1, 20)"),
    ),
    reference=("anticipate", "learned", "uniform", *reference_agents()),
    scoring="geometric",
    own_seeds=True,
)
# fmt: on

SUITES = {suite.name: suite for suite in (THESIS_V1, CORE_V1, CORE_V2)}


def as_suite(suite: str | Suite) -> Suite:
    return suite if isinstance(suite, Suite) else SUITES[checks.one_of("suite", suite, SUITES)]
