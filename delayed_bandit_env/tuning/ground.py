"""The runs on which settings are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import stdtrit

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation import evaluate_many
from delayed_bandit_env.evaluation.job import Tick
from delayed_bandit_env.leaderboard.shares import overall, share
from delayed_bandit_env.needs import CannotPlay
from delayed_bandit_env.players import Player
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.random_tasks import random_task
from delayed_bandit_env.reporting.statistics import Estimate
from delayed_bandit_env.suites import Scoring, Suite, Task

Shares = dict[str, Floats]
"""A number for each run, by task."""


@dataclass
class Ground:
    """Every setting meets the same tapes. A task that the agent cannot play is left out for all."""

    tasks: Sequence[Task]
    runs: int
    seeds: list[int]
    scoring: Scoring
    about: str
    left_out: dict[str, str] = field(default_factory=dict)

    @classmethod
    def random(cls, first: int, tasks: int, runs: int) -> "Ground":
        numbers = range(first, first + tasks)
        about = f"tasks {first} to {numbers[-1]} of the random family, {runs} runs each"
        return cls([*map(random_task, numbers)], runs, [*numbers], "geometric", about)

    @classmethod
    def of(cls, suite: Suite, runs: int, offset: int) -> "Ground":
        seeds = [suite.tuning_seed + offset * len(suite.tasks) + place for place in range(len(suite.tasks))]
        return cls(
            suite.tasks, runs, seeds, suite.scoring, f"the tasks of {suite.name} on unscored seeds, {runs} runs each"
        )

    @property
    def steps(self) -> int:
        return self.runs * sum(task.horizon for task in self.tasks)

    def play(self, players: list[Player], tick: Tick, **options: Any) -> list[Shares]:
        found: list[Shares] = [{} for _ in players]
        for task, seed in zip(self.tasks, self.seeds, strict=True):
            try:
                results = evaluate_many(
                    players, task, self.runs, seed, checkpoints=[task.horizon], progress=tick, **options
                )
            except CannotPlay as error:
                self.left_out[task.name] = str(error)
                continue
            for own, result in zip(found, results, strict=True):
                dynamic = self.scoring == "geometric"
                regrets = result.dynamic_regret if dynamic else result.pseudo_regret
                uniform = result.uniform_dynamic_regret if dynamic else result.uniform_regret
                if uniform.mean() <= 0:
                    self.left_out[task.name] = "its arms are all equally good"
                    break
                own[task.name] = share(regrets, uniform)
        if len(self.left_out) == len(self.tasks):
            raise InputError(f"the agent can play none of the tasks: {next(iter(self.left_out.values()))}")
        return found

    def scores(self, shares: Shares) -> Floats:
        """As a leaderboard would give them: a number for each run."""
        return overall(
            [(task, shares[task.name]) for task in self.tasks if task.name not in self.left_out], self.scoring
        )

    def estimate(self, shares: Shares) -> Estimate:
        """Tasks are independent, so their variances add up. The few runs alone would give a far rougher interval."""
        steady = {name: np.full_like(own, own.mean()) for name, own in shares.items()}
        variance = sum(self.scores({**steady, name: own}).var(ddof=1) for name, own in shares.items())
        freedom = len(shares) * (self.runs - 1)
        return Estimate(self.scores(shares).mean(), stdtrit(freedom, 0.975) * np.sqrt(variance / self.runs))
