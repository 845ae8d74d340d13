"""Scores a player of observations: all runs step together, and each step is one prediction."""

from collections.abc import Callable

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.evaluation.match import Scores
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.players.predictors import Predictor
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

BATCH_CELLS = 2**15
"""Runs by arms."""


def play_batched(
    predictor: Predictor, bandit: Bandit, form: str, seeds: Keys, checkpoints: Ints, tick: Callable[[int], None]
) -> tuple[Scores, Floats]:
    from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv

    form = predictor.observation_form() or form
    scores, uniform_regret = Scores(len(seeds), checkpoints, 0), np.empty(len(seeds))
    size = max(1, BATCH_CELLS // bandit.n_arms)
    for first in range(0, len(seeds), size):
        runs = slice(first, first + size)
        envs = DelayedBanditVectorEnv(len(seeds[runs]), preset=bandit, observation=form)
        observations, _ = envs.reset(seed=seeds[runs].tolist())
        uniform_regret[runs] = envs.reel.uniform_regret
        keys, memory, point = noise.agent_states(seeds[runs])[:, 0], None, 0
        for step in range(bandit.horizon):
            answer, memory = predictor.predict(observations, memory)
            if np.ndim(answer) == 2:
                answer = _sample(np.asarray(answer), noise.uniform(keys, np.full_like(keys, step)), bandit.n_arms)
            observations = envs.step(answer)[0]
            if step + 1 == checkpoints[point]:
                totals = envs.scores()
                reached = np.where(totals[3] > step, totals, np.nan)
                scores.regret_curves[runs, point], scores.reward_curves[runs, point] = reached[0], reached[2]
                point += 1
                if totals[3].max() <= step:
                    break
            tick(envs.num_envs)
        if apart := predictor.kept_apart(memory):
            return play_batched(apart, bandit, form, seeds, checkpoints, tick)
        scores.pseudo_regret[runs], scores.regret[runs], scores.reward[runs], scores.steps[runs] = envs.scores()
    return scores, uniform_regret


def _sample(chances: Floats, luck: Floats, n_arms: int) -> Ints:
    edges = chances.cumsum(axis=1)
    if chances.shape != (len(luck), n_arms) or not (chances.min() >= 0 and np.allclose(edges[:, -1], 1, atol=1e-4)):
        raise InputError(f"chances must be a row for each run, of {n_arms} numbers from 0 to 1 that sum to 1")
    return np.asarray((edges[:, :-1] <= luck[:, None] * edges[:, -1:]).sum(axis=1))
