"""A job plays some players on a batch of runs. It pickles, so any executor can take it."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from delayed_bandit_env.compilation.checked.watch import naming_lines
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.players import Player
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints

Tick = Callable[[int], None]
"""Hears of the steps done, and may raise."""


class Job(ABC):
    batch_runs: int
    """The most runs that one call should be given."""
    least_runs: int
    """Fewer are not worth a call of their own."""
    repeatable = True
    """False if the same run was seen to go two ways."""

    def __init__(self, players: list[Player], bandit: Bandit, checkpoints: Ints) -> None:
        self.players, self.bandit, self.checkpoints = players, bandit, checkpoints
        self.compiled = [False] * len(players)
        self.trace_shapes: list[tuple[int, ...]] = [(0,)] * len(players)

    def blank_scores(self, runs: int) -> list[Scores]:
        return [Scores(runs, self.bandit.n_arms, self.checkpoints, int(np.prod(shape))) for shape in self.trace_shapes]

    def prepare(self, seeds: Keys) -> None:  # noqa: B027
        """Compile now: on the thread that Ctrl-C reaches, and before any batch is timed."""

    def __call__(self, seeds: Keys, tick: Tick = lambda steps: None) -> list[Scores]:
        with no_exit(), naming_lines():
            return self._play(seeds, tick)

    @abstractmethod
    def _play(self, seeds: Keys, tick: Tick) -> list[Scores]: ...
