"""The vector environment's episodes, and the tapes that feed them."""

from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.compilation.native import Native, twin_of
from delayed_bandit_env.envs import observations
from delayed_bandit_env.envs.arrivals import FeedbackBatch
from delayed_bandit_env.envs.fleet import Fleet
from delayed_bandit_env.envs.rules import Rules, Start
from delayed_bandit_env.envs.stakes import CRITIC_WIDTH
from delayed_bandit_env.evidence.rows import Cells
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.game import Stretch
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints

BLOCK_CELLS = 2**20
LONE_BLOCK_CELLS = 2**15
"""Steps by arms, of a copy with a reel of its own."""


class Cohort(NamedTuple):
    """Copies that began together and keep in step, so that one reel draws all their tapes."""

    start: Start
    copies: Ints
    block_steps: int


class Copies:
    """Each begins when it is told to, and stands still once it has ended."""

    fleet: Fleet[Any, Any]

    def __init__(self, rules: Rules, count: int, most_actions: int, checkpoints: Ints) -> None:
        self.rules, self.count, self.most_actions = rules, count, most_actions
        self.scores = Scores(count, rules.max_arms, checkpoints)
        self.cohorts: dict[int, Cohort] = {}
        self.cohort_of = np.full(count, -1)
        self._inbox, self._next_cohort = rules.new_inbox(count), 0
        self._shape = observations.shaper(rules.observation, rules.max_arms, batched=True)
        self._native: Native | None = None
        self._methods: dict[str, Any] = {}

    @property
    def has_begun(self) -> bool:
        return self._native is not None

    def begin(self, copies: Ints, keys: Keys) -> None:
        in_step = isinstance(self.rules.source, Bandit) and not self.rules.hold
        for group in [slice(None)] if in_step else [slice(place, place + 1) for place in range(len(copies))]:
            self._begin_cohort(copies[group], self.rules.start(keys[group]), in_step)
        if len(self.cohorts) > self.count or len(copies) == self.count:
            self.cohorts = {number: self.cohorts[number] for number in np.unique(self.cohort_of).tolist()}

    def _begin_cohort(self, copies: Ints, start: Start, in_step: bool) -> None:
        n_arms, horizon = start.bandit.n_arms, start.bandit.horizon
        cohort = Cohort(start, copies, max(1, (BLOCK_CELLS // self.count if in_step else LONE_BLOCK_CELLS) // n_arms))
        stretch = start.reel.advance(cohort.block_steps)
        if self._native is None:
            self.fleet = Fleet(self.rules.new_episode(), stretch, self._inbox, self.scores, self.most_actions)
            self._native = twin_of(self.fleet)
            self._call("build")
        self._hand(stretch, "begin", copies, n_arms, horizon, start.bounded, start.stakes)
        self.cohorts[self._next_cohort], self.cohort_of[copies] = cohort, self._next_cohort
        self._next_cohort += 1

    def step(self, actions: Ints) -> bool:
        """Whether any copy has ended."""
        waiting, ended = self._call("step", actions, self.rules.max_arms)
        while waiting:
            for number in np.unique(self.cohort_of[self.fleet.waiting]).tolist():
                start, copies, block_steps = self.cohorts[number]
                self._hand(
                    start.reel.advance(block_steps),
                    "load",
                    copies[self.fleet.waiting[copies] & (self.cohort_of[copies] == number)],
                )
            waiting, ended = self._call("resume")
        return bool(ended)

    def bandit(self, copy: int) -> Bandit:
        return self.cohorts[self.cohort_of[copy]].start.bandit

    def observations(self) -> Any:
        """In any form but `"sets"`, which is the feedback."""
        return self._shape(self.fleet.cells.reshape(self.count, -1))

    def feedback(self) -> FeedbackBatch:
        return self._call("arrivals").view(FeedbackBatch)  # type: ignore[no-any-return]

    def truth(self) -> Cells:
        cells = np.zeros(self.count * self.rules.max_arms * CRITIC_WIDTH, np.float32)
        self._call("reveal", cells)
        return cells.reshape(self.count, -1, CRITIC_WIDTH)

    def closed_scores(self) -> Scores:
        """Once every copy has played one episode of one bandit. For scoring only: they reveal the arms."""
        self.scores.pulls = self.scores.pulls[:, : self.bandit(0).n_arms].copy()
        for start, copies, _ in self.cohorts.values():
            self.scores.close(start.reel, copies)
        return self.scores

    def _hand(self, stretch: Stretch, name: str, *args: object) -> None:
        twin = twin_of(stretch)
        self._method(name, (twin, *args))(twin.handle, *args)

    def _call(self, name: str, *args: object) -> Any:
        return (self._methods.get(name) or self._method(name, args))(*args)

    def _method(self, name: str, examples: tuple[object, ...]) -> Any:
        assert self._native is not None
        if name not in self._methods:
            self._methods[name] = self._native.method(name, *examples)
        return self._methods[name]

    def __getstate__(self) -> dict[str, Any]:
        if self._native is None:
            return vars(self)
        fleet = self._native.to_python()
        return {**vars(self), "fleet": fleet, "scores": fleet.scores, "_native": None, "_methods": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "fleet" in state:
            self._native = twin_of(self.fleet)
