"""A policy that was trained by reinforcement learning, as a compiled agent. docs/training.md says how it was made."""

import math
import zlib
from pathlib import Path

import numpy as np

from delayed_bandit_env.agents.base import best_arm
from delayed_bandit_env.agents.interface import Redirectable
from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.evidence.rows import WIDTH, ArmRows, Cells, steps_held
from delayed_bandit_env.protocols import Floats, Ints, Matrix, Problem, within_unit


@hot
def gumbel(rng: np.random.Generator) -> float:
    """With this added to each, the highest logit is a draw from their softmax."""
    return -math.log(-math.log(max(rng.random(), 1e-300)))


@compilable
class Learned(Redirectable):
    """A small network scores each arm's row of `observation="arms"`, and an arm that scores well is held for a while.

    By default it has the weights that `delayed-bandit train --suite core-v2` gave, on the random family alone. It
    needs no torch. From this project, in docs/training.md.

    Args:
        weights: a file that `train` or `export` wrote.

    >>> from delayed_bandit_env import play
    >>> round(play(Learned(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    11.4
    """

    informed: bool
    hold: float
    temperature: float
    checksum: int
    """Of all that the file holds, so that other weights get another name."""
    sizes: Ints
    """Of the input and of each layer."""
    parameters: Matrix
    """Layer after layer: a row of biases, and then a row of weights for each input."""
    rows: ArmRows
    rng: np.random.Generator
    cells: Cells
    inputs: Floats
    outputs: Floats
    scores: Floats
    arm: int
    held: int
    """For how many more steps."""
    unnoted: int
    """The step of a pull that `rows` has yet to hear of, because it could still be redirected; or -1."""
    played: int

    def __init__(self, weights: str | Path | dict[str, object] | None = None) -> None:
        from delayed_bandit_env.agents.weights import SHIPPED, read_weights  # gym.make need not wait for pydantic

        file = read_weights(SHIPPED if weights is None else weights)
        self.informed, self.hold, self.temperature, self.rows = file.informed, file.hold, file.temperature, ArmRows()
        self.checksum = zlib.crc32(file.model_dump_json(exclude={"made_by"}).encode())
        self.sizes = np.array([WIDTH, *(len(layer.biases) for layer in file.layers)], np.int64)
        blocks = [np.vstack([layer.biases, np.transpose(layer.weights)]) for layer in file.layers]
        self.parameters = np.vstack(
            [np.pad(block, [(0, 0), (0, self.sizes.max() - block.shape[1])]) for block in blocks]
        ).copy()

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        self.rows.reset(problem.n_arms, problem.horizon, within_unit(problem.reward_range))
        self.rng, self.held, self.unnoted = rng, 0, -1
        self.cells, self.scores = np.zeros(problem.n_arms * WIDTH, np.float32), np.zeros(problem.n_arms)
        self.inputs, self.outputs = np.zeros(self.parameters.shape[1]), np.zeros(self.parameters.shape[1])

    @hot
    def _choose(self, step: int) -> int:
        self._note_latest_pull()
        if self.held == 0:
            self._decide()
        self.held, self.unnoted, self.played = self.held - 1, step, self.arm
        return self.arm

    @hot
    def _redirect(self, step: int, chosen: int, played: int) -> None:
        self.played = played

    @hot
    def _learn(self, step: int, arm: int, reward: float) -> None:
        self._note_latest_pull()
        self.rows.arrived(step, arm, reward)

    @hot
    def _note_latest_pull(self) -> None:
        if self.unnoted >= 0:
            self.rows.pulled(self.unnoted, self.played)
            self.unnoted = -1

    @cold
    def _decide(self) -> None:
        self.rows.write(self.cells, 0)
        for arm in range(len(self.scores)):
            self.scores[arm] = self._score(arm) + self.temperature * gumbel(self.rng)
        self.arm = best_arm(self.scores, self.rng)
        self.held = steps_held(self.hold, self.rows.timeline.pulls[self.arm])

    @hot
    def _score(self, arm: int) -> float:
        parameters, inputs, outputs, row = self.parameters, self.inputs, self.outputs, 0
        for column in range(WIDTH):
            inputs[column] = self.cells[arm * WIDTH + column]
        for layer in range(1, len(self.sizes)):
            n_inputs, n_outputs = self.sizes[layer - 1], self.sizes[layer]
            for unit in range(n_outputs):
                outputs[unit] = parameters[row, unit]
            for source in range(n_inputs):
                if inputs[source] != 0:
                    signal = inputs[source]
                    for unit in range(n_outputs):
                        outputs[unit] += signal * parameters[row + 1 + source, unit]
            for unit in range(n_outputs):
                inputs[unit] = max(outputs[unit], 0.0)
            row += 1 + n_inputs
        return float(outputs[0])
