"""Ranks results. Every figure here derives from the per-run scores."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.leaderboard.entries import Entry, Failed, Played, SuiteRecord
from delayed_bandit_env.leaderboard.fingerprints import same_suite
from delayed_bandit_env.leaderboard.lineup import lineup
from delayed_bandit_env.leaderboard.shares import combine, share
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.reporting.statistics import Estimate, estimate, rank_ranges

OVERALL = "overall"
GROUPS = ("online", "informed")


class Standing(NamedTuple):
    agent: str
    group: str
    rank: tuple[int, int] | None
    """The best and worst rank that significant differences allow. None in a preview, or without a score."""
    score: Estimate | None
    status: str


def distinct(name: str, taken: Collection[str]) -> str:
    candidates = (name if count == 1 else f"{name} ({count})" for count in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


class Ranking:
    """A score is regret as a share of uniform play's, so lower is better.

    A scope is `"overall"`, a family or a task. If any entry is a preview, so is the board: all agents are
    compared on the runs that all have, and none is ranked.

    Of an algorithm that stands among the reference agents both as published and tuned, only the better is ranked,
    unless `all_settings` is true or `keep` names the other. `scores` and `difference` know both.
    """

    def __init__(self, entries: Sequence[Entry], all_settings: bool = False, keep: Collection[str] = ()) -> None:
        if not entries:
            raise InputError("a leaderboard needs at least one result")
        self.suite = entries[0].suite
        self.entries: dict[str, Entry] = {}
        for entry in entries:
            for other in [entries[0], *self.entries.values()]:
                self.require_same_suite(entry, other.suite)
            if not any(_repeats(entry, other) for other in self.entries.values()):
                self.entries[distinct(entry.agent.name, self.entries)] = entry
        self.runs = min(entry.runs for entry in self.entries.values())
        self.preview = self.runs < self.suite.runs
        self.tasks = [task.name for task in self.suite.tasks]
        self.families: dict[str, list[str]] = {}
        for task in self.suite.tasks:
            self.families.setdefault(task.family, []).append(task.name)
        self._standings: dict[str, list[Standing]] = {}
        self._uniform = {task: self._uniform_regrets(task) for task in self.tasks}
        self.references = {name: own for name, own in lineup(self.suite.name).items() if name in self.entries}
        self.hidden = set() if all_settings else self._worse_settings() - set(keep)

    @staticmethod
    def require_same_suite(entry: Entry, suite: SuiteRecord) -> None:
        if not same_suite(entry.suite, suite):
            what = "other tasks or tapes" if entry.suite.name == suite.name else entry.suite.name
            raise InputError(f"{entry.agent.name} was scored on {what}, so it cannot be ranked on {suite.name}")

    @property
    def title(self) -> str:
        if self.preview:
            return f"{self.suite.name}: PREVIEW on {self.runs:,} of {self.suite.runs:,} runs, not an official ranking"
        return f"{self.suite.name}: {self.runs:,} runs a task"

    @property
    def measure(self) -> str:
        """The kind of regret that is scored."""
        return "dynamic regret" if self.suite.scoring == "geometric" else "pseudo-regret"

    @cached_property
    def scopes(self) -> list[str]:
        return list(dict.fromkeys([OVERALL, *(self.families if len(self.families) > 1 else ()), *self.tasks]))

    def regrets(self, agent: str, task: str) -> Floats | None:
        """Each run's regret of the kind that is scored, or None if the agent did not finish the task."""
        result = self.entries[self._named(agent)].results[checks.one_of("task", task, self.tasks)]
        return np.array(result.scored(self.suite.scoring)[0][: self.runs]) if isinstance(result, Played) else None

    def scores(self, agent: str, scope: str = OVERALL) -> Floats | None:
        """A number for each run, whose mean is the score. None if a task in the scope was not finished."""
        if scope in self.tasks:
            regrets = self.regrets(agent, scope)
            return None if regrets is None else share(regrets, self._uniform[scope])
        families = [[self.scores(agent, task) for task in tasks] for tasks in self._groups_of_tasks(scope)]
        played = [[own for own in tasks if own is not None] for tasks in families]
        return combine(played, self.suite.scoring) if [*map(len, played)] == [*map(len, families)] else None

    def difference(self, agent: str, other: str, scope: str = OVERALL) -> Estimate:
        """The paired difference in score. It is negative if `agent` is ahead, and real if it `excludes_zero`."""
        one, two = self.scores(agent, scope), self.scores(other, scope)
        if one is None or two is None:
            raise InputError(f"{agent if one is None else other} has no score for {scope}")
        return estimate(one - two)

    def standings(self, scope: str = OVERALL) -> list[Standing]:
        """Online agents and then informed ones, each best first."""
        if scope not in self._standings:  # every table and the report ask for each scope again
            self._standings[scope] = self._rank(scope)
        return list(self._standings[scope])

    def _rank(self, scope: str) -> list[Standing]:
        rows = []
        for group in GROUPS:
            names = [
                name
                for name, entry in self.entries.items()
                if GROUPS[entry.agent.informed] == group and name not in self.hidden
            ]
            scored = {name: scores for name in names if (scores := self.scores(name, scope)) is not None}
            order = sorted(scored, key=lambda name: scored[name].mean())
            matrix = np.array([scored[name] for name in order]).reshape(len(order), self.runs).T
            ranks = rank_ranges(estimate(matrix[:, :, None] - matrix[:, None, :]).high < 0)
            for name, rank in zip(order, ranks, strict=True):
                rows.append(Standing(name, group, None if self.preview else rank, estimate(scored[name]), "played"))
            rows += [
                Standing(name, group, None, None, self.failure(name, scope).status)
                for name in names
                if name not in scored
            ]
        return rows

    def failure(self, agent: str, scope: str = OVERALL) -> Failed:
        """Why the agent has no score in this scope."""
        tasks = [scope] if scope in self.tasks else [task for part in self._groups_of_tasks(scope) for task in part]
        results = [self.entries[agent].results[task] for task in tasks]
        return next(result for result in results if isinstance(result, Failed))

    def better_settings(self, agents: Collection[str]) -> list[str]:
        """A remark for each of these agents that is the worse setting of its algorithm."""
        worse = self._worse_settings()
        return [
            f"{name} is the worse setting of its algorithm. The better is {other}."
            for name in map(self._named, agents)
            if name in worse
            for other, own in self.references.items()
            if own.algorithm == self.references[name].algorithm and other not in worse
        ]

    def _named(self, agent: str) -> str:
        """A name may leave out its settings or its tag, where that is unambiguous."""
        fits = [name for name in self.entries if name.startswith((f"{agent}(", f"{agent} #"))]
        if len(fits) > 1 and agent not in self.entries:
            raise InputError(f"{agent} could be {' or '.join(fits)}: give the whole name")
        return fits[0] if len(fits) == 1 and agent not in self.entries else checks.one_of("agent", agent, self.entries)

    def _groups_of_tasks(self, scope: str) -> list[list[str]]:
        checks.one_of("scope", scope, [OVERALL, *self.families, *self.tasks])
        return list(self.families.values()) if scope == OVERALL else [self.families[scope]]

    def _worse_settings(self) -> set[str]:
        def overall(name: str) -> float:
            return np.inf if (scores := self.scores(name)) is None else float(scores.mean())

        rivals: dict[str, list[str]] = {}
        for name, reference in self.references.items():
            rivals.setdefault(reference.algorithm or name, []).append(name)
        return {name for names in rivals.values() for name in sorted(names, key=overall)[1:]}

    def _uniform_regrets(self, task: str) -> Floats:
        played = {name: own for name, entry in self.entries.items() if isinstance(own := entry.results[task], Played)}
        rows = np.array([own.scored(self.suite.scoring)[1][: self.runs] for own in played.values()])
        if not len(rows):
            return np.ones(self.runs)
        for name, row in zip(played, rows, strict=True):
            if not np.allclose(row, rows[0], rtol=1e-9, atol=1e-3):
                raise InputError(
                    f"{name} and {next(iter(played))} disagree on uniform play's regret on {task},"
                    " so their tapes differ"
                )
        if rows[0].mean() <= 0:
            raise InputError(f"the arms of {task} are all equally good, so there is nothing to score")
        return np.asarray(rows[0])


def _repeats(entry: Entry, other: Entry) -> bool:
    """The same agent with the same scores, on the runs that both have."""
    runs = min(entry.runs, other.runs)

    def scores(one: Entry) -> list[Any]:
        return [getattr(result, "pseudo_regret", [])[:runs] for result in one.results.values()]

    return entry.agent.name == other.agent.name and scores(entry) == scores(other)
