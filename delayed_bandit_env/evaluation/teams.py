"""Who decides for a batch of runs: one session for all of them, or one for each."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.players import batches
from delayed_bandit_env.players.generators import GlobalStates, seed_globals
from delayed_bandit_env.players.predictors import Opener, Stage, Wrap
from delayed_bandit_env.players.relays import Outcome, Wrapped
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

_WRAPPERS, _GLOBALS = range(2)
"""The branches of a run's key. A run's seed itself is never shown, because it gives the arms away."""


class Report(NamedTuple):
    """What the vector environment said of the latest actions. Before the first, there are only observations."""

    observations: Any
    ended: NDArray[np.bool_]
    actions: Ints | None = None
    rewards: Any = None
    info: Any = None

    def outcome(self, run: int) -> Outcome:
        assert self.actions is not None
        info: dict[str, Any] = {"feedback": self.info["feedback"][run]}
        if "steps" in self.info:
            info["steps"] = int(self.info["steps"][run])
        return Outcome(int(self.actions[run]), batches.rows(self.observations, run), float(self.rewards[run]), info)


class Cast(NamedTuple):
    stage: Stage
    wrap: Wrap | None
    open_session: Opener


class Together:
    """The runs at `places` of the batch. One that has ended is shown its last observation again."""

    def __init__(self, cast: Cast, keys: Keys, places: slice, seed: int | None = None) -> None:
        self.keys, self.places, self.runs = keys[places], places, range(len(keys))[places]
        self.globals_before = GlobalStates() if seed is None else None
        self.session = cast.open_session(len(self.runs), seed)
        self.wrapped = [Wrapped(cast.wrap, cast.stage) for _ in self.runs] if cast.wrap else []
        self.is_slow = self.session.is_slow or bool(self.wrapped)
        self.shown: Any = None

    def decide(self, report: Report, decision: int) -> Ints:
        answers = self.session.decide(self._show(report))
        if answers.ndim == 1:
            return answers
        return _sample(answers, noise.uniform(self.keys, np.full_like(self.keys, decision)))

    def has_mixed_runs(self) -> bool:
        return self.session.has_mixed_runs() or bool(self.globals_before and self.globals_before.have_changed())

    def _show(self, report: Report) -> Any:
        if not self.wrapped:
            latest, ended = batches.rows(report.observations, self.places), report.ended[self.places]
            self.shown = batches.merged(latest, self.shown, ended) if ended.any() else latest
            return self.shown
        if report.actions is None:
            seeds = noise.branch(self.keys, _WRAPPERS).tolist()
            self.shown = [
                own.reset(batches.rows(report.observations, run), seed >> 1)
                for own, run, seed in zip(self.wrapped, self.runs, seeds, strict=True)
            ]
        else:
            self.shown = [
                shown if report.ended[run] else own.step(report.outcome(run))
                for own, run, shown in zip(self.wrapped, self.runs, self.shown, strict=True)
            ]
        return batches.stacked(self.shown)


class Apart:
    """Each run has its own copy of the policy. With `seeds_globals`, those generators are seeded before each call."""

    is_slow = True

    def __init__(self, cast: Cast, keys: Keys, seeds: Keys, seeds_globals: bool) -> None:
        self.keys = noise.branch(keys, _GLOBALS).tolist()
        self.globals_before = None if seeds_globals else GlobalStates()
        self.members = []
        for run, seed in enumerate(seeds.tolist()):
            self._seed_globals(run, 0)
            self.members.append(Together(cast, keys, slice(run, run + 1), seed))

    def decide(self, report: Report, decision: int) -> Ints:
        actions = np.zeros(len(self.members), np.int64)
        for run in np.flatnonzero(~report.ended).tolist():
            self._seed_globals(run, decision + 1)
            actions[run] = self.members[run].decide(report, decision)[0]
        return actions

    def has_mixed_runs(self) -> bool:
        return bool(self.globals_before and self.globals_before.have_changed())

    def _seed_globals(self, run: int, call: int) -> None:
        if self.globals_before is None:
            seed_globals(noise.branch(self.keys[run], call))


def _sample(chances: Floats, luck: Floats) -> Ints:
    edges = chances.cumsum(axis=1)
    return np.asarray((edges[:, :-1] <= luck[:, None] * edges[:, -1:]).sum(axis=1))
