"""Agents written without a thought for the compiler. Each plays compiled exactly as it does interpreted."""

import copy
import math
from collections import deque
from dataclasses import dataclass, field
from enum import Enum
from typing import ClassVar, NamedTuple

import numpy as np
import pytest
from helpers import Idle, make, steps_of
from numpy.typing import NDArray

from delayed_bandit_env import Problem, compilable, compiled, evaluate, play
from delayed_bandit_env.agents import DelayedThompson, DelayedUCB1
from delayed_bandit_env.wrappers import DelayWrapper

ENV = make(means=[0.3, 0.62, 0.5], delay="geometric(8)", horizon=600)


@compilable
@dataclass
class WindowedExp3:
    """Pending chances in a dict, a window in a deque, optional fields, a static method and rng.choice."""

    rate: float = 0.05
    window: int | None = 150
    pending: dict[int, tuple[int, float]] = field(default_factory=dict)
    recent: deque[tuple[int, float]] = field(default_factory=deque)
    rng: np.random.Generator | None = None
    last: int | None = None

    FLOOR: ClassVar[float] = 0.01

    @staticmethod
    def softmax(scores):
        weights = np.exp(scores - scores.max())
        return weights / weights.sum()

    def reset(self, problem, rng):
        self.rng, self.n_arms = rng, problem.n_arms
        self.pending, self.recent = {}, deque(maxlen=self.window)
        self.last = None
        self.switches = np.zeros((problem.n_arms, problem.n_arms))

    def act(self, step):
        losses = np.zeros(self.n_arms)
        for arm, loss in self.recent:
            losses[arm] += loss
        chances = (1 - self.FLOOR) * self.softmax(-self.rate * losses) + WindowedExp3.FLOOR / self.n_arms
        arm = self.rng.choice(self.n_arms, p=chances)
        self.pending[step] = (arm, chances[arm])
        if self.last is not None:
            self.switches[self.last, arm] += 1
        self.last = arm
        return self.last

    def observe(self, step, arm, reward):
        if self.pending and step in self.pending:
            arm, chance = self.pending.pop(step)
            self.recent.append((arm, (1 - reward) / chance))


class Counting:
    sums: list[float]
    history: list[list[float]]

    def reset(self, problem, rng):
        self.rng = rng
        self.sums = [0] * problem.n_arms
        self.history = [[] for _ in range(problem.n_arms)]

    def observe(self, step, arm, reward):
        self.sums[arm] += reward
        self.history[arm].append(reward)


class Waiting(Counting):
    queue: deque[int]

    def reset(self, problem, rng):
        super().reset(problem, rng)
        self.queue = deque()


@compilable
class PatientThompson(Waiting):
    """Two levels of super(), a base's method by name, nested lists, and draws for all arms at once."""

    def reset(self, problem, rng):
        super().reset(problem, rng)
        self.untried = [arm for arm in range(problem.n_arms)]  # noqa: C416

    def act(self, step):
        while self.queue and self.queue[0] < step - 20:
            self.queue.popleft()
        self.queue.append(step)
        if self.untried:
            return self.untried.pop(self.rng.integers(len(self.untried)))
        counts = np.array([len(own) for own in self.history])
        draws = self.rng.beta(1 + np.array(self.sums), 1 + counts - np.array(self.sums))
        if len(self.queue) > 15 and self.history[0]:
            draws[0] += 0.01 * np.mean(self.history[0][-5:])
        return int(np.argmax(draws))

    def observe(self, step, arm, reward):
        Counting.observe(self, step, arm, reward)
        if step in self.queue:
            self.queue.remove(step)


class Mood(Enum):
    BOLD = 1
    SHY = 2


class Pull(NamedTuple):
    arm: int
    score: float


@dataclass(frozen=True)
class Settings:
    bonus: float = 0.5
    mood: Mood = Mood.BOLD


@dataclass(slots=True)
class ArmRecord:
    total: float = 0
    rewards: list[float] = field(default_factory=list)

    @property
    def mean(self):
        return self.total / len(self.rewards) if self.rewards else math.inf


@compilable
class Records:
    """Dataclasses that reset creates, a named tuple, an enum, and a dict of lists."""

    arms: list[ArmRecord]
    pulls: dict[int, Pull]
    steps: dict[int, list[int]]

    def __init__(self, settings=Settings()):
        self.settings = settings

    def reset(self, problem, rng):
        self.rng = rng
        self.arms = [ArmRecord() for _ in range(problem.n_arms)]
        self.pulls, self.steps = dict(), {}  # noqa: C408

    def act(self, step):
        bonus = self.settings.bonus if self.settings.mood == Mood.BOLD else 0.0
        scores = [own.mean + bonus / math.sqrt(1 + len(own.rewards)) for own in self.arms]
        arm = self.rng.choice([arm for arm, score in enumerate(scores) if score == max(scores)])
        self.pulls[step] = Pull(arm, scores[arm])
        self.steps.setdefault(arm, []).append(step)
        return arm

    def observe(self, step, arm, reward):
        record = self.arms[self.pulls[step].arm]
        del self.pulls[step]
        record.total += reward
        record.rewards.append(reward)


@compilable
class Optimistic(DelayedUCB1):
    """It builds on a built-in agent."""

    def reset(self, problem, rng):
        super().reset(problem, rng)
        self.tally(0, 1.0)

    def act(self, step):
        return super().act(step) if step % 7 else 0


@compilable
class Restarting:
    """It holds a built-in agent, which then hears of pulls from before its reset."""

    def __init__(self, every=100):
        self.every, self.inner = every, DelayedThompson()

    def reset(self, problem, rng):
        self.problem, self.rng = problem, rng

    def act(self, step):
        if step % self.every == 0:
            self.inner.reset(self.problem, self.rng)
        return self.inner.act(step)

    def observe(self, step, arm, reward):
        self.inner.observe(step, arm, reward)


@compilable
class Gradient:
    """A policy, for a wrapper."""

    preferences: NDArray[np.float64]
    seen: deque[float]

    def __init__(self):
        self.seen = deque([0.5], maxlen=10)

    def reset(self, problem, rng):
        self.rng, self.preferences = rng, np.zeros(problem.n_arms)

    def act(self):
        return np.argmax(self.rng.normal(self.preferences))

    def update(self, arm, reward):
        self.preferences[arm] += reward - sum(self.seen) / len(self.seen)
        self.seen.append(reward)


@compilable
class Phased:
    """Keywords, a new problem for each phase, any and all, a shuffled list, and an array less its own row."""

    def __init__(self):
        self.inner = DelayedUCB1()

    def scaled(self, value, *, by=0.5):
        return value * by

    def reset(self, problem, rng):
        self.rng, self.order = rng, list(range(problem.n_arms))
        self.table = np.ones((2, problem.n_arms))

    def act(self, step):
        if step % 200 == 0:
            self.inner.reset(Problem(n_arms=len(self.order), horizon=200), self.rng)
            self.rng.shuffle(self.order)
        self.table -= self.table[0]
        gaps = np.array([self.scaled(own) - self.scaled(own, by=0.1) for own, _ in zip(self.table[1], self.order)])  # noqa: B905
        if any(gaps < 0) and not all([gap < 0 for gap in gaps]):  # noqa: C419
            return self.order[0]
        return self.inner.act(step)

    def observe(self, step, arm, reward):
        self.table[step % 2, arm] += reward
        self.inner.observe(step, arm, reward)


AGENTS = [
    Phased(),
    WindowedExp3(),
    PatientThompson(),
    Records(),
    Optimistic(),
    Restarting(),
    DelayWrapper(Gradient, "abbd"),
]


@pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: type(agent).__name__)
def test_it_plays_the_same_in_evaluate_and_in_a_loop_that_copies_it(agent):
    fast, slow = (evaluate(agent, ENV, 3, checkpoints=range(1, 601), compile=mode) for mode in (True, False))
    assert (fast.compiled, slow.compiled) == (True, False)
    assert np.array_equal(fast.regret_curves, slow.regret_curves)
    assert len(set(fast.pseudo_regret)) == 3

    twin, arms = compiled(agent), []
    for step, arm, _ in steps_of(twin, ENV, 5):
        arms.append(arm)
        if step % 97 == 0:
            copy.deepcopy(twin)  # which moves its whole state out to Python and back
    assert arms == [arm for _, arm, _ in steps_of(copy.deepcopy(agent), ENV, 5)]


@compilable
class Drawing(Idle):
    def reset(self, problem, rng):
        sizes, chances = np.array([0.5, 2.0, 30.0]), np.array([0.2, 0.5, 0.3])
        self.drawn = np.concatenate(
            (
                rng.choice(9, 4) * 1.0,
                rng.choice(9, size=5, replace=False) * 1.0,
                rng.choice(sizes, 6, p=chances),
                rng.dirichlet(sizes),
                rng.gamma(sizes, scale=2.0),
                rng.normal(1.0, sizes),
                rng.uniform(-1, sizes),
                rng.binomial(10, chances) * 1.0,
                rng.poisson(sizes) * 1.0,
                rng.exponential(size=2),
                rng.beta(sizes, 2.0, size=(2, 3)).ravel(),
                sizes[[2, 0]] + np.ones(2, dtype=int),
                np.array([rng.integers(7), rng.choice(sizes), rng.beta(2, 3), rng.random()]),
            )
        )


def test_the_generator_draws_what_numpy_draws():
    for seed in range(20):
        plain, twin = Drawing(), compiled(Drawing)
        for agent in (plain, twin):
            play(agent, make(horizon=1), seed)
        assert twin.drawn == pytest.approx(plain.drawn, rel=1e-14)
