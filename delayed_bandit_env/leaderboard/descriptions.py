"""What a suite's families and tasks are, in plain words. The sentences are in `page/descriptions.toml`."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from delayed_bandit_env.leaderboard.entries import Played, SuiteRecord, TaskRecord
from delayed_bandit_env.leaderboard.ranking import Ranking
from delayed_bandit_env.suites import SUITES

WORDS = Path(__file__).parent / "page" / "descriptions.toml"


class TaskDescription(NamedTuple):
    name: str
    size: str
    about: str
    """Empty on a user's own suite, like a family's."""
    settings: dict[str, str]

    @property
    def summary(self) -> str:
        about = self.about or "; ".join(f"{name}: {value}" for name, value in self.settings.items())
        return f"{self.size}. {about}"


class FamilyDescription(NamedTuple):
    name: str
    about: str
    tasks: list[TaskDescription]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def is_built_in(suite: SuiteRecord) -> bool:
    """The name is not enough: a user's suite may borrow it for other tasks."""
    tasks = SUITES[suite.name].tasks if suite.name in SUITES else ()
    built_in = [(task.name, task.family, task.bandit().settings) for task in tasks]
    return built_in == [(task.name, task.family, task.settings) for task in suite.tasks]


def describe_families(board: Ranking) -> list[FamilyDescription]:
    built_in = is_built_in(board.suite)
    words = tomllib.loads(WORDS.read_text(encoding="utf-8"))

    def describe(task: TaskRecord) -> TaskDescription:
        arms = SUITES[board.suite.name].task(task.name).bandit().n_arms if built_in else _arms(board, task.name)
        size = (f"{counted(arms, 'arm')}, " if arms else "") + counted(task.horizon, "step")
        about = words["tasks"][board.suite.name][task.name] if built_in else ""
        unsaid = [("horizon", task.horizon), ("shuffle", True)]
        settings = {name: str(value) for name, value in task.settings.items() if (name, value) not in unsaid}
        return TaskDescription(task.name, size, about, settings)

    return [
        FamilyDescription(
            family,
            words["families"][family] if built_in else "",
            [describe(task) for task in board.suite.tasks if task.family == family],
        )
        for family in board.families
    ]


def _arms(board: Ranking, task: str) -> int | None:
    """A result file does not name the number, but has each arm's share of the pulls, from format 2 on."""
    results = (entry.results[task] for entry in board.entries.values())
    return next((len(own.pull_shares) for own in results if isinstance(own, Played) and own.pull_shares), None)
