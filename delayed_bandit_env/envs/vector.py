"""The native vector environment behind `gym.make_vec`."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.native import Native
from delayed_bandit_env.envs import observations, rendering
from delayed_bandit_env.envs.env import DelayedBanditEnv, ResetNeeded
from delayed_bandit_env.envs.episode import Episode
from delayed_bandit_env.envs.fleet import FeedbackBatch, Fleet
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Floats, Ints

BLOCK_CELLS = 2**20


class DelayedBanditVectorEnv(VectorEnv[Any, Any, Any]):
    """Copies of `DelayedBanditEnv`, step for step equal to `SyncVectorEnv`, in one compiled call.

    All copies end on the same step, and reset on the next. `info["feedback"]` is a `FeedbackBatch`.
    """

    metadata = {**DelayedBanditEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, checks.MAX_RUNS)
        self.single = single = DelayedBanditEnv(**settings)
        self.bandit, self.render_mode = single.bandit, single.render_mode
        self.single_action_space = single.action_space
        self.single_observation_space = single.observation_space
        self.action_space = batch_space(single.action_space, self.num_envs)
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        self._shape = observations.shaper(single.observation, single.n_arms, batched=True)
        game = Game(single.n_arms, single.horizon, self.bandit.lag)
        self._fleet = Fleet(Episode(game, single.reward == "immediate"), self.num_envs)
        self._native = Native(self._fleet)
        self._seeds = self.np_random.integers(2**63, size=self.num_envs, dtype=np.uint64)
        self._resets = np.zeros(self.num_envs, np.uint64)
        self._tape: Native | None = None
        self._play: Any = None
        self._everyone = np.ones(self.num_envs, np.bool_)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if options and not np.all(options.get("reset_mask", True)):
            raise InputError("the copies reset together: for a partial reset, use vectorization_mode='sync'")
        if seed is not None:
            self._seed_copies(seed)
        self.reel = self.bandit.reel(noise.episode_keys(self._seeds, self._resets))
        self._resets += 1
        self._steps = self._stop = 0
        self._load_block()
        self._native.method("reset")()
        copies = self.num_envs if self.render_mode else 0
        self._histories = [rendering.History(self.single.n_arms, self.single.horizon) for _ in range(copies)]
        return self._report(np.empty(0))

    def step(self, actions: Any) -> tuple[Any, Floats, Any, Any, dict[str, Any]]:
        if self._tape is None:
            raise ResetNeeded("step needs a reset first")
        ended, never = np.zeros(self.num_envs, np.bool_), np.zeros(self.num_envs, np.bool_)
        if self._steps == self.single.horizon:
            observation, info = self.reset()
            return observation, np.zeros(self.num_envs), ended, never, info
        arms = self._as_arms(actions)
        if self._steps == self._stop:
            self._load_block()
        self._play = self._play or self._native.method("step", self._tape, arms)
        observation, info = self._report(self._play(self._tape.handle, arms))
        self._steps += 1
        if self._steps == self.single.horizon:
            ended[:] = True
            pseudo_regret, regret = self.scores()[:2]
            info.update(regret=regret, _regret=ended.copy())
            info.update(pseudo_regret=pseudo_regret, _pseudo_regret=ended.copy())
        for copy, history in enumerate(self._histories):
            history.record(arms[copy], info["feedback"][copy])
        return observation, self._fleet.paid.copy(), ended, never, info

    def scores(self) -> Floats:
        """So far, rows of pseudo-regret, regret, reward and steps. For scoring only: they reveal the arms."""
        return np.asarray(self._native.method("scores")())

    def render(self) -> Any:
        if self._tape is None:
            raise ResetNeeded("render needs a reset first")
        return tuple(history.render(self.render_mode) for history in self._histories) or None

    def _seed_copies(self, seed: Any) -> None:
        if np.ndim(seed) == 0:
            first = noise.as_seed(seed)
            super().reset(seed=first)
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise InputError(f"there are {len(seed)} seeds for {self.num_envs} copies")
        for copy, own in enumerate(seed):
            if own is not None:
                self._seeds[copy], self._resets[copy] = noise.as_seed(own), 0

    def _as_arms(self, actions: Any) -> Ints:
        arms = np.asarray(actions)
        if arms.shape != (self.num_envs,) or arms.dtype.kind not in "iub":
            raise InputError(f"actions must be {self.num_envs} integers, not {arms.dtype} of shape {arms.shape}")
        return arms.astype(np.int64)

    def _load_block(self) -> None:
        block = self.reel.advance(max(1, BLOCK_CELLS // (self.num_envs * self.single.n_arms)))
        self._stop = block.stop
        self._tape = Native(block, self._tape.kind if self._tape else None)

    def _report(self, arrivals: Floats) -> tuple[Any, dict[str, Any]]:
        feedback = FeedbackBatch(arrivals, self.num_envs)
        info = {"feedback": feedback, "_feedback": self._everyone.copy()}
        if self.single.observation == "sets":
            return tuple(map(observations.as_set, feedback)), info
        return self._shape(self._fleet.summaries), info

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_fleet": self._native.to_python(), "_native": None, "_play": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = Native(self._fleet)
