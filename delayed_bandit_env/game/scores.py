"""The score sheet of a batch of runs."""

import numpy as np

from delayed_bandit_env.compilation import compilable, hot
from delayed_bandit_env.game.bandit import Reel
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.protocols import Floats, Ints, Matrix


@compilable
class Scores:
    """A row for each run. The curves hold totals after each checkpoint, and NaN if a run ended before it."""

    checkpoints: Ints
    steps: Ints
    pseudo_regret: Floats
    regret: Floats
    dynamic_regret: Floats
    reward: Floats
    uniform_regret: Floats
    uniform_dynamic_regret: Floats
    pulls: np.ndarray[tuple[int, int], np.dtype[np.int32]]
    regret_curves: Matrix
    dynamic_curves: Matrix
    reward_curves: Matrix
    traces: np.ndarray[tuple[int, int, int], np.dtype[np.float64]]

    def __init__(self, runs: int, n_arms: int, checkpoints: Ints, trace_width: int = 0) -> None:
        self.checkpoints = checkpoints
        self.steps, self.pulls = np.zeros(runs, np.int64), np.zeros((runs, n_arms), np.int32)
        self.pseudo_regret, self.regret, self.dynamic_regret, self.reward = np.zeros((4, runs))
        self.uniform_regret, self.uniform_dynamic_regret = np.zeros((2, runs))
        self.regret_curves, self.dynamic_curves, self.reward_curves = np.full((3, runs, len(checkpoints)), np.nan)
        self.traces = np.full((runs, len(checkpoints), trace_width), np.nan)

    @hot
    def note_checkpoint(self, run: int, point: int, game: Game) -> None:
        self.regret_curves[run, point], self.reward_curves[run, point] = game.pseudo_regret, game.total_reward
        self.dynamic_curves[run, point] = game.dynamic_regret

    @hot
    def note_totals(self, run: int, game: Game) -> None:
        self.steps[run], self.reward[run] = game.steps, game.total_reward
        self.pseudo_regret[run], self.regret[run] = game.pseudo_regret, game.regret
        self.dynamic_regret[run] = game.dynamic_regret
        for arm in range(game.n_arms):
            self.pulls[run, arm] = game.pulls[arm]

    def close(self, reel: Reel, rows: Ints | slice = slice(None)) -> None:
        """Add what only the tapes of these rows know, and put shuffled arms back in their listed order."""
        played = self.steps[rows] / self.checkpoints[-1]  # a log may end a run early
        self.uniform_regret[rows] = played * reel.uniform_regret
        self.uniform_dynamic_regret[rows] = played * reel.uniform_dynamic_regret
        if reel.order.ndim == 2:
            self.pulls[rows] = np.take_along_axis(self.pulls[rows], reel.order.argsort(axis=1), axis=1)

    def put(self, first_run: int, part: "Scores") -> None:
        for name, rows in vars(part).items():
            if name != "checkpoints":
                getattr(self, name)[first_run : first_run + len(rows)] = rows
