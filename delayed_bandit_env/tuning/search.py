"""The search: half of the budget is spread over the ranges, and the rest closes in on the best so far."""

import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.scheduling import progress_bar
from delayed_bandit_env.players import Player, as_player
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.reporting.statistics import Estimate
from delayed_bandit_env.suites import Suite, as_suite
from delayed_bandit_env.text import spell
from delayed_bandit_env.tuning.ground import Ground, Shares
from delayed_bandit_env.tuning.ranges import Range, RangeLike, Value, as_range

BUDGET, TASKS, RUNS = 12, 90, 4
SUITE_RUNS = 20
_ROUNDS = 3
_DRAWS = 200
"""A round gives up when so many draws in a row are settings that were tried."""

Settings = dict[str, Value]


class Trial(NamedTuple):
    settings: Settings
    score: float


@dataclass(frozen=True, repr=False)
class Tuning:
    """What `tune` returns. Lower scores are better."""

    agent: Any
    """The best setting, as `evaluate` and `leaderboard` take it: text if text was given, and else a factory."""
    name: str
    settings: Settings
    trials: list[Trial]
    """Best first. The best one's score flatters it, since it was picked for that."""
    held_out: Estimate
    """Its score on as many tasks or seeds again, which the search never met."""
    ground: str
    notes: list[str]

    def __repr__(self) -> str:
        from tabulate import tabulate

        rows = [[*map(spell, trial.settings.values()), f"{trial.score:.4f}"] for trial in self.trials]
        table = tabulate(rows, [*self.settings, "score"], disable_numparse=True)
        best = self.agent if isinstance(self.agent, str) else self.name
        lines = [f"Best: {best}", f"On runs that the search never met, it scores {self.held_out:.4f}.", *self.notes]
        return "\n".join([f"Tuned on {self.ground}. Lower is better.", "", table, "", *lines])

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON."""
        return {
            **vars(self),
            "agent": self.agent if isinstance(self.agent, str) else None,
            "trials": [trial._asdict() for trial in self.trials],
            "held_out": self.held_out.to_dict(),
        }


def tune(
    agent: str | Callable[..., object],
    ranges: Mapping[str, RangeLike],
    suite: str | Suite | None = None,
    *,
    budget: int = BUDGET,
    tasks: int | None = None,
    runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
) -> Tuning:
    """Find the setting with the best score. The defaults are those with which the reference agents were tuned.

    Args:
        agent: a class or a factory that takes the parameters as keywords, its name as text, or a text with a
            `{name}` for each, such as `"sbbd(ucb1(bonus={bonus}))"`.
        ranges: for each parameter `"log(low, high)"`, `"between(low, high)"`, `"whole(low, high)"` or a list.
        suite: tune on its tasks, with seeds that are not scored. By default, on the random family.
        budget: how many settings to try.
        tasks: how many of the random family; 90 by default.
        runs: of each task: 4 by default, or 20 on a suite.
        seed: another seed gives other tasks or tapes, and another search.

    >>> tuned = tune("delayed-epsilon-greedy", {"epsilon": [0.1, 0.9]}, "thesis-v1")
    >>> tuned.agent
    'delayed-epsilon-greedy(epsilon=0.1)'
    """
    if not ranges:
        raise InputError("name at least one parameter to tune, with its range")
    space = {name: as_range(name, given) for name, given in ranges.items()}
    budget, make = checks.whole("budget", budget, 1, 100_000), _maker(agent, space)
    ground, unseen = _grounds(suite, tasks, runs, checks.whole("seed", seed, 0, 2**31))
    for end in (0.0, 1.0):  # a range that the agent refuses is named now, and not after minutes
        as_player(make({name: own.at(end) for name, own in space.items()}))
    search, options = _Search(space, seed), {"jobs": jobs, "executor": executor}
    played: list[tuple[Floats, Player, Shares]] = []

    def score(trial: tuple[Floats, Player, Shares]) -> float:
        return float(ground.scores(trial[2]).mean())

    with progress_bar(budget * ground.steps + unseen.steps, progress) as tick:
        for count in (budget - budget // 2, *map(len, np.array_split(range(budget // 2), _ROUNDS))):
            points = search.around(min(played, key=score)[0]) if played else search.spread(count)
            if chosen := [*islice(points, count)]:
                players = [as_player(make(search.settings(point))) for point in chosen]
                played += zip(chosen, players, ground.play(players, tick, **options), strict=True)
        played.sort(key=score)
        point, player, _ = played[0]
        held_out = unseen.estimate(unseen.play([player], tick, **options)[0])
    trials = [Trial(search.settings(trial[0]), score(trial)) for trial in played]
    notes = [*search.edges(point), *_left_out(ground)]
    return Tuning(make(trials[0].settings), player.name, trials[0].settings, trials, held_out, ground.about, notes)


class _Search:
    """Yields points of the unit cube whose settings are new."""

    def __init__(self, space: dict[str, Range], seed: int) -> None:
        self.space, self.rng = space, np.random.default_rng(seed)
        self.tried: list[Settings] = []
        self.reach = 1.0

    def settings(self, point: Floats) -> Settings:
        return {name: own.at(float(position)) for (name, own), position in zip(self.space.items(), point, strict=True)}

    def spread(self, count: int) -> Iterator[Floats]:
        from scipy.stats import qmc

        self.reach = count ** (-1 / len(self.space))  # about the distance between neighbours
        yield from self._new(qmc.LatinHypercube(len(self.space), scramble=False, seed=self.rng).random(count))
        yield from self._new(self.rng.random((_DRAWS, len(self.space))))

    def around(self, best: Floats) -> Iterator[Floats]:
        """In opposite pairs, and half as far as the last round. Where those are used up, anywhere."""
        self.reach /= 2
        steps = self.rng.standard_normal((_DRAWS, len(self.space)))
        steps *= self.reach / np.abs(steps).max(axis=1, keepdims=True)
        yield from self._new(np.stack([best + steps, best - steps], axis=1).reshape(-1, len(best)).clip(0, 1))
        yield from self._new(self.rng.random((_DRAWS, len(self.space))))

    def edges(self, best: Floats) -> Iterator[str]:
        for (name, own), position in zip(self.space.items(), best, strict=True):
            if hasattr(own, "low") and not 0.03 < position < 0.97:
                yield f"The best {name} lies at an end of {own}. A wider range may do better."

    def _new(self, points: Floats) -> Iterator[Floats]:
        for point in points:
            if (settings := self.settings(point)) not in self.tried:
                self.tried.append(settings)
                yield point


def _maker(agent: str | Callable[..., object], space: dict[str, Range]) -> Callable[[Settings], Any]:
    if not isinstance(agent, str):
        if not callable(agent):
            raise InputError("tune needs the agent's class, a factory or text, so that it can make each setting")
        factory = agent
        try:
            inspect.signature(factory).bind_partial(**space)
        except TypeError as error:
            raise InputError(f"{getattr(factory, '__name__', 'the factory')} {error}") from None
        return lambda settings: functools.partial(factory, **settings)
    slots = set(re.findall(r"\{(\w+)\}", agent))
    if unknown := slots - space.keys():
        raise InputError(f"the agent has the slot {{{min(unknown)}}}, but no range is given for it")
    if rest := ", ".join(f"{name}={{{name}}}" for name in space if name not in slots):
        start = agent.strip().removesuffix(")").rstrip(", ") if "(" in agent else f"{agent.strip()}("
        agent = f"{start}{'' if start.endswith('(') else ', '}{rest})"
    template = agent
    return lambda settings: re.sub(r"\{(\w+)\}", lambda slot: spell(settings[slot[1]]), template)


def _grounds(suite: str | Suite | None, tasks: int | None, runs: int | None, seed: int) -> tuple[Ground, Ground]:
    """One for the search, and one for the winner."""
    runs = checks.whole("runs", (RUNS if suite is None else SUITE_RUNS) if runs is None else runs, 2, checks.MAX_RUNS)
    if suite is not None:
        if tasks is not None:
            raise InputError("tasks counts those of the random family, and a suite has its own")
        return Ground.of(as_suite(suite), runs, 2 * seed), Ground.of(as_suite(suite), runs, 2 * seed + 1)
    tasks = checks.whole("tasks", TASKS if tasks is None else tasks, 1, 100_000)
    return Ground.random(2 * seed * tasks, tasks, runs), Ground.random((2 * seed + 1) * tasks, tasks, runs)


def _left_out(ground: Ground) -> Iterator[str]:
    if ground.left_out:
        task, reason = next(iter(ground.left_out.items()))
        yield f"{len(ground.left_out)} of {len(ground.tasks)} tasks were left out, such as {task}: {reason}"
