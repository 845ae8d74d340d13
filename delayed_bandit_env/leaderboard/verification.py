"""Plays a result file's agent again and on fresh runs, and says where the file differs or does not hold up."""

import random
import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.runs import UNREPEATABLE, UNREPEATABLE_MARK
from delayed_bandit_env.evaluation.scheduling import progress_bar
from delayed_bandit_env.leaderboard import freshness
from delayed_bandit_env.leaderboard.entries import AgentRecord, Entry, Failed, Played, SuiteRecord, load_entry
from delayed_bandit_env.leaderboard.fingerprints import describe_suite, same_suite
from delayed_bandit_env.leaderboard.scoring import DECIMALS, Unrepeatable, play_task
from delayed_bandit_env.players import Player, as_player
from delayed_bandit_env.players.descriptions import BUILT_IN
from delayed_bandit_env.players.record import AgentLike
from delayed_bandit_env.players.texts import parse_agent
from delayed_bandit_env.suites import SUITES, Scoring, Suite, Task
from delayed_bandit_env.text import build

LEAST_FRESH = 30
"""Runs of each task, however small the sample."""


class Verdict(NamedTuple):
    """`differences` has what is wrong with the file, and the doubts that `fresh` runs raised."""

    runs_checked: int
    differences: list[str]
    fresh: freshness.Freshness | None = None

    @property
    def matches(self) -> bool:
        return not self.differences


def verify(
    file: str | Path | Entry,
    agent: AgentLike | None = None,
    *,
    suite: Suite | None = None,
    sample: int | None = None,
    fresh: bool = True,
    seed: int | None = None,
    progress: bool | None = None,
    **options: object,
) -> Verdict:
    """Check every run, or a random `sample` of each task's. `options` go to `evaluate`.

    If the file is true, the agent then plays `fresh` runs, and its score must hold up there. They are new each time,
    unless you give the `seed` of an earlier verdict.

    Code that the file names is never imported: pass an `agent` or a `suite` that is not built in yourself.
    """
    entry = file if isinstance(file, Entry) else load_entry(file)
    if UNREPEATABLE_MARK in entry.agent.name:
        return Verdict(0, [f"it is marked as not repeatable, so its runs cannot be checked: {UNREPEATABLE}"])
    suite = suite or SUITES.get(entry.suite.name) or _rebuild_suite(entry.suite)
    player = as_player(_rebuild_agent(entry) if agent is None else agent)
    count = entry.runs if sample is None else min(checks.whole("sample", sample, 1), entry.runs)
    if not same_suite(describe_suite(suite), entry.suite):
        return Verdict(0, [f"its tasks or tapes are not those of {suite.name}"])

    differences = list(_compare_agents(player, entry.agent))
    fresh_runs = max(count, LEAST_FRESH) if checks.flag("fresh", fresh) else 0
    seed = secrets.randbits(48) if seed is None else checks.whole("seed", seed)
    steps = count * sum(task.horizon for task in suite.tasks) + fresh_runs * freshness.steps_a_run(entry, suite)
    with progress_bar(steps, progress) as tick:
        for task in suite.tasks:
            if player.built_in and entry.results[task.name].status == "cannot play":
                continue  # no score is claimed, and a later release may have taught the agent to play it
            runs = sorted(random.sample(range(entry.runs), count))
            again = play_task(player, suite, task.name, runs, progress=tick, **options)
            if difference := _compare(entry.results[task.name], again, runs, suite.scoring):
                differences.append(f"{task.name}: {difference}")
        if differences or not fresh:
            return Verdict(count * len(suite.tasks), differences)
        outcome = freshness.check(player, entry, suite, fresh_runs, seed, tick, **options)
    return Verdict(count * len(suite.tasks), outcome.doubts, outcome)


def _compare_agents(player: Player, claimed: AgentRecord) -> Iterator[str]:
    """A file's name and settings for a user's agent may say less than the agent's do, but nothing else."""
    name = re.sub(r" \(\d+\)$", "", claimed.name)
    words = iter(_words(player.name))
    if name != player.name and (player.built_in or name in BUILT_IN or not all(word in words for word in _words(name))):
        yield f"the agent is {player.name}, and the file says {claimed.name}"
    elif claimed.informed != player.informed or any(
        player.settings.get(key) != own for key, own in claimed.settings.items()
    ):
        yield "the agent's settings, or whether it is informed, differ from the file's"


def _words(name: str) -> list[str]:
    """Without the tags, which depend on how the agent was handed in."""
    return re.findall(r"[^\s(),]+", re.sub(r" #[0-9a-f]{6}\b", "", name))


def _compare(stored: Played | Failed, again: Played | Failed, runs: list[int], scoring: Scoring) -> str | None:
    if isinstance(again, Unrepeatable):
        return f"not repeatable: {UNREPEATABLE}"
    if isinstance(stored, Failed) or isinstance(again, Failed):
        reason = f" ({again.reason})" if isinstance(again, Failed) else ""
        return (
            None if stored.status == again.status else f"the file says {stored.status}, but now: {again.status}{reason}"
        )
    for run, score in zip(runs, again.pseudo_regret, strict=True):
        if not _agree(stored.pseudo_regret[run], score):
            return f"run {run} scores {score}, and the file says {stored.pseudo_regret[run]}"
    if not _agree(np.mean(stored.scored(scoring)[0]), stored.curve.mean[-1], decimals=3):
        return "its scores do not average to the end of its curve"
    if not _agree(np.take(stored.scored("mean")[1], runs), again.scored("mean")[1]):
        return "uniform play's regrets differ"
    curves = [[curve.mean, curve.margin] for curve in (stored.curve, again.curve)]
    whole = len(runs) == len(stored.pseudo_regret)
    if stored.curve.steps != again.curve.steps or (whole and not _agree(curves[0], curves[1], decimals=3)):
        return "its curve differs"
    for name in ("dynamic_regret", "uniform_dynamic_regret"):
        if (claimed := getattr(stored, name)) and not _agree(np.take(claimed, runs, mode="clip"), getattr(again, name)):
            return f"its {name} differs"
    shares: Any = [stored.pull_shares, again.pull_shares]
    if (
        whole
        and shares[0] is not None
        and not (np.shape(shares[0]) == np.shape(shares[1]) and _agree(shares[0], shares[1]))
    ):
        return "its pull_shares differ"
    return None


def _agree(one: Any, other: Any, decimals: int = DECIMALS) -> bool:
    """Equal but for the last stored digit."""
    return bool(np.allclose(one, other, rtol=1e-12, atol=1.5 * 10.0**-decimals))


def _rebuild_agent(entry: Entry) -> Any:
    source = entry.agent.source
    if source is None or ":" in source:
        raise InputError(
            f"the file's agent, {source or entry.agent.name!r:.200}, is not built in, and a file's code is never"
            " run unasked. If you trust it, name it yourself with --agent"
        )
    return parse_agent(source, imports=False)


def _rebuild_suite(record: SuiteRecord) -> Suite:
    try:
        tasks = [build(task.name, Task, task.name, **task.settings) for task in record.tasks]
        tasks = [replace(task, family=stored.family) for task, stored in zip(tasks, record.tasks, strict=True)]
        for task in tasks:
            task.bandit()
    except InputError as error:
        raise InputError(f"cannot rebuild the suite {record.name!r}, so name it with --suite: {error}") from None
    return Suite(record.name, tasks, record.runs, seed=record.seed, scoring=record.scoring, own_seeds=record.own_seeds)
