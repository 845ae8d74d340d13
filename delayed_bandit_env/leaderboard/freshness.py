"""Says whether a score holds up on runs that its agent cannot have seen.

An honest agent's scored runs and its fresh ones are draws from one law, so tests of that have known rates of false
alarm, whatever the law. They add up to less than one in a thousand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.evaluation.job import Tick
from delayed_bandit_env.leaderboard.altering import altered
from delayed_bandit_env.leaderboard.entries import Entry, Failed, Played
from delayed_bandit_env.leaderboard.scoring import play_runs
from delayed_bandit_env.leaderboard.shares import SHIFT, log_share, overall, share
from delayed_bandit_env.players import Player, as_player
from delayed_bandit_env.protocols import Floats
from delayed_bandit_env.suites import SUITES, Suite, Task

REFERENCE_AGENT = "delayed-thompson"
RANK_ALARMS = 3e-4
"""Shared among the tasks."""
SHUFFLES = 5000
"""Two tests use them, and each raises a false alarm once in so many times."""
ALTERED_ALARMS = 1e-3
"""Shared among the scopes. An alarm must then be raised again on other runs, which makes it a false one very rarely."""
TASK_ALLOWANCE, OVERALL_ALLOWANCE = 1.2, 1.06
"""By what factor an honest agent's score may suffer from an altered task, beyond what the reference agent's does."""
_LEAST_SHARE = 0.001
"""Far below the score's shift, so that a task with little regret is guarded too."""
_USUAL_CELLS, _MOST_REPEATS = 100_000, 10
"""A task with fewer steps by arms is altered for more runs, which cost little and tell smaller gains."""

Runs = dict[str, Floats]
"""By task: a row of regrets, and a row of uniform play's."""


class Freshness(NamedTuple):
    seed: int
    runs: int
    """The least of each task."""
    scores: dict[str, float]
    """On the tasks that the agent finished: "scored", "fresh", "altered", and the reference agent's last two."""
    doubts: list[str]


class _Failure(Exception):
    pass


@dataclass
class _Trial:
    suite: Suite
    runs: int
    rng: np.random.Generator
    options: dict[str, Any]

    def play(self, player: Player, tasks: list[Task], seed: int, kind: str, repeated: bool = False) -> Runs:
        found = {}
        for place, task in enumerate(tasks):
            runs = self.runs * (_repeats(self.suite.task(task.name)) if repeated else 1)
            outcome = play_runs(player, task, runs, seed + place, self.suite.scoring, **self.options)
            if isinstance(outcome, Failed):
                raise _Failure(f"{task.name}: on {kind} runs: {outcome.status} ({outcome.reason})")
            found[task.name] = np.array(outcome.scored(self.suite.scoring))
        return found

    def four_ways(self, player: Player, tasks: list[Task], seed: int) -> dict[str, Runs]:
        """The agent and the reference, each on the tasks and on altered ones, all with the same seeds."""
        versions = {"fresh": tasks, "altered": [altered(task, self.rng) for task in tasks]}
        return {
            f"{who}{kind}": self.play(own, version, seed, kind, repeated=True)
            for who, own in (("", player), ("reference ", as_player(REFERENCE_AGENT)))
            for kind, version in versions.items()
        }

    def new_seed(self) -> int:
        return int(self.rng.integers(2**60, 2**61))

    def score(self, runs: Runs) -> float:
        shares = [(self.suite.task(name), share(*own).mean(keepdims=True)) for name, own in runs.items()]
        return float(overall(shares, self.suite.scoring).mean())


def _repeats(task: Task) -> int:
    return min(max(_USUAL_CELLS // (task.horizon * task.bandit().n_arms), 1), _MOST_REPEATS)


def _is_altered(entry: Entry, suite: Suite) -> bool:
    return suite is SUITES.get(suite.name) and not entry.agent.informed


def steps_a_run(entry: Entry, suite: Suite) -> int:
    """About how many steps `check` plays for each of its `runs`."""
    return sum(task.horizon * (4 * _repeats(task) if _is_altered(entry, suite) else 1) for task in suite.tasks)


def check(player: Player, entry: Entry, suite: Suite, runs: int, seed: int, tick: Tick, **options: Any) -> Freshness:
    trial = _Trial(suite, runs, np.random.default_rng(seed), {"progress": tick, **options})
    scored = {
        name: np.array(own.scored(suite.scoring))
        for name, own in entry.results.items()
        if isinstance(own, Played) and np.mean(own.scored(suite.scoring)[1]) > 0
    }
    if not (tasks := [suite.task(name) for name in scored]):
        return Freshness(seed, 0, {}, [])
    try:
        if _is_altered(entry, suite):
            played = trial.four_ways(player, tasks, trial.new_seed())
            doubts = [*_altered_doubts(trial, player, played)]
        else:
            played, doubts = {"fresh": trial.play(player, tasks, trial.new_seed(), "fresh")}, []
    except _Failure as failure:
        return Freshness(seed, runs, {}, [str(failure)])
    scores = {kind: trial.score(own) for kind, own in {"scored": scored, **played}.items()}
    fresh = {name: own[:, :runs] for name, own in played["fresh"].items()}
    return Freshness(seed, runs, scores, [*seed_doubts(scored, fresh, trial.rng), *doubts])


def seed_doubts(scored: Runs, fresh: Runs, rng: np.random.Generator) -> Iterator[str]:
    """Ranks catch a gain on most runs of one task. Means catch one on a few bad runs, or a little on every task."""
    from scipy.stats import mannwhitneyu

    pooled = {name: _standardised(np.hstack([scored[name], fresh[name]])) for name in scored}
    count = next(iter(scored.values())).shape[1]
    suspects = [
        name
        for name, own in pooled.items()
        if mannwhitneyu(own[:count], own[count:], alternative="less").pvalue < RANK_ALARMS / len(pooled)
    ]
    table = np.array([*pooled.values()])
    worst, together = (not _could_be_chance(table, count, over_tasks, rng) for over_tasks in (np.min, np.sum))
    if worst:
        suspects.append([*pooled][table[:, :count].sum(axis=1).argmin()])
    for name in dict.fromkeys(suspects):
        then, now = (own[name][0].mean() for own in (scored, fresh))
        yield f"{name}: its regret is {then:.4g} on the scored runs, but {now:.4g} on new seeds"
    if together and not suspects:
        yield "over all tasks, it does better on the scored runs than chance allows"


def _standardised(runs: Floats) -> Floats:
    """What is left of each regret once the run's difficulty is allowed for, in standard deviations."""
    rest = share(*runs).round(12)
    return np.asarray((rest - rest.mean()) / (rest.std() + 1e-6 * SHIFT))


def _could_be_chance(table: Floats, count: int, over_tasks: Any, rng: np.random.Generator) -> bool:
    """A permutation test, which ends at the first shuffle whose first `count` runs do as well as the scored ones."""
    observed = over_tasks(table[:, :count].sum(axis=1)) + 1e-9
    return any(over_tasks(rng.permuted(table, axis=1)[:, :count].sum(axis=1)) <= observed for _ in range(SHUFFLES - 1))


def _altered_doubts(trial: _Trial, player: Player, played: dict[str, Runs]) -> Iterator[str]:
    if not (suspects := _harmed(played, trial.runs)):
        return
    names = played["fresh"] if None in suspects else suspects
    again = _harmed(
        trial.four_ways(player, [trial.suite.task(str(name)) for name in names], trial.new_seed()), trial.runs
    )
    for name in [name for name in suspects if name in again]:
        yield (
            f"{name or 'over all tasks'}: with slightly other means, horizon and delays it does"
            f" {again[name]:.2f} times as badly, beyond what that costs {REFERENCE_AGENT}"
        )


def _harmed(played: dict[str, Runs], groups: int) -> dict[str | None, float]:
    """The factor for each task where it is significantly above the allowance, and under None for all together."""
    from scipy.stats import ttest_1samp

    def harm(task: str) -> Floats:
        logs = {
            kind: log_share(share(*runs[task]), _LEAST_SHARE).reshape(groups, -1).mean(axis=1)
            for kind, runs in played.items()
        }
        own, reference = (logs[f"{who}altered"] - logs[f"{who}fresh"] for who in ("", "reference "))
        return np.asarray(own - reference if reference.mean() > 0 else own)

    harms: dict[str | None, Floats] = {task: harm(task) for task in played["fresh"]}
    harms[None] = np.mean([*harms.values()], axis=0)
    found = {}
    for name, logs in harms.items():
        allowed = np.log(TASK_ALLOWANCE if name else OVERALL_ALLOWANCE)
        is_above = logs.mean() > allowed and (
            logs.std() < 1e-9 or ttest_1samp(logs, allowed, alternative="greater").pvalue < ALTERED_ALARMS / len(harms)
        )
        if is_above:
            found[name] = float(np.exp(logs.mean()))
    return found
