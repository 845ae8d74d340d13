"""The job for a model or a function of observations: its runs step together, and each step is one prediction."""

from typing import TYPE_CHECKING

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.job import Job, Tick
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.players import Player
from delayed_bandit_env.players.predictors import Predictor
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

if TYPE_CHECKING:
    from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv

BATCH_CELLS = 2**15
"""Runs by arms."""
WORTH_A_PREDICTION = 1024
"""Runs. A network answers for this many in little more time than for one."""
WORTH_A_STEP = 32
"""Runs, of a function that is called for each."""


class Lockstep(Job):
    def __init__(self, player: Player, bandit: Bandit, checkpoints: Ints, form: str) -> None:
        super().__init__([player], bandit, checkpoints)
        self.form = player.prototype.observation_form() or form
        self.batch_runs, self.least_runs = max(1, BATCH_CELLS // bandit.n_arms), WORTH_A_PREDICTION

    def prepare(self, seeds: Keys) -> None:
        predictor, envs = self.players[0].prototype, self._environments(2)
        observations, _ = envs.reset(seed=0)
        if predictor.answers_singly(predictor.predict(observations, None)[1]):
            self.least_runs = WORTH_A_STEP
        envs.step(np.zeros(2, np.int64))

    def _play(self, seeds: Keys, tick: Tick, predictor: Predictor | None = None) -> list[Scores]:
        predictor = predictor or self.players[0].prototype
        envs = self._environments(len(seeds))
        envs.keep_curves(self.checkpoints)
        observations, _ = envs.reset(seed=seeds.tolist())
        keys, memory, actions = noise.agent_states(seeds)[:, 0], None, 0
        while not envs.ended().all():
            answer, memory = predictor.predict(observations, memory)
            if np.ndim(answer) == 2:
                luck = noise.uniform(keys, np.full_like(keys, actions))
                answer = _sample(np.asarray(answer), luck, self.bandit.n_arms)
            observations, actions = envs.step(answer)[0], actions + 1
            tick(int(envs.copies.fleet.steps.sum()))
        if apart := predictor.kept_apart(memory, seeds.tolist()):
            return self._play(seeds, tick, apart)
        return [envs.copies.closed_scores()]

    def _environments(self, copies: int) -> "DelayedBanditVectorEnv":
        from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv

        return DelayedBanditVectorEnv(copies, "Disabled", preset=self.bandit, observation=self.form)


def _sample(chances: Floats, luck: Floats, n_arms: int) -> Ints:
    edges = chances.cumsum(axis=1)
    if chances.shape != (len(luck), n_arms) or not (chances.min() >= 0 and np.allclose(edges[:, -1], 1, atol=1e-4)):
        raise InputError(f"chances must be a row for each run, of {n_arms} numbers from 0 to 1 that sum to 1")
    return np.asarray((edges[:, :-1] <= luck[:, None] * edges[:, -1:]).sum(axis=1))
