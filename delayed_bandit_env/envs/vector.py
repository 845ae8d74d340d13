"""The native vector environment behind `gym.make_vec`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.native import Native, twin_of
from delayed_bandit_env.envs import observations, rendering, resets
from delayed_bandit_env.envs.env import DelayedBanditEnv, ResetNeeded
from delayed_bandit_env.envs.episode import REGRETS
from delayed_bandit_env.envs.fleet import FeedbackBatch, Fleet
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints

BLOCK_CELLS = 2**20


class DelayedBanditVectorEnv(VectorEnv[Any, Any, Any]):
    """Copies of `DelayedBanditEnv`, step for step equal to `SyncVectorEnv`, in one compiled call.

    All copies end on the same step, and reset on the next. `info["feedback"]` is a `FeedbackBatch`.

    >>> import gymnasium as gym
    >>> envs = gym.make_vec("DelayedBernoulli-v0", 2, means=[0.0, 1.0], delay=0)
    >>> observations, info = envs.reset(seed=0)
    >>> envs.step([0, 1])[1]
    array([0., 1.])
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
        self._fleet = Fleet(single.new_episode(), self.num_envs)
        self._native = twin_of(self._fleet)
        self._seeds, self._episodes = np.zeros((2, self.num_envs), np.uint64)
        self._has_own_seed = np.zeros(self.num_envs, np.bool_)
        self._last_generator: np.random.Generator | None = None
        self._stretch: Native | None = None
        self._play: Any = None
        self._everyone = np.ones(self.num_envs, np.bool_)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        resets.check_options(options, known=["reset_mask"])
        if options and not np.array_equal(options["reset_mask"], self._everyone):
            raise InputError(
                f"the copies reset together, so reset_mask must be {self.num_envs} times true."
                " For a partial reset, use vectorization_mode='sync'"
            )
        self.reel = self.bandit.reel(self._next_keys(seed))
        self._steps = self._stop = 0
        self._load_block()
        self._native.method("reset")()
        copies = self.num_envs if self.render_mode else 0
        self._histories = [rendering.History(self.single.n_arms, self.single.horizon) for _ in range(copies)]
        return self._report(np.empty(0))

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Any, Any, dict[str, Any]]:
        if self._stretch is None:
            raise ResetNeeded("step needs a reset first")
        ended, never = np.zeros(self.num_envs, np.bool_), np.zeros(self.num_envs, np.bool_)
        if self._steps == self.single.horizon:
            observation, info = self.reset()
            return observation, np.zeros(self.num_envs), ended, never, info
        arms = self._as_arms(actions)
        if self._steps == self._stop:
            self._load_block()
        self._play = self._play or self._native.method("step", self._stretch, arms)
        observation, info = self._report(self._play(self._stretch.handle, arms))
        self._steps += 1
        if self._steps == self.single.horizon:
            ended[:] = True
            scores = Scores(self.num_envs, self.single.n_arms, np.array([self._steps]))
            self.note(scores, 0)
            for name in REGRETS:
                info[name], info[f"_{name}"] = getattr(scores, name).copy(), ended.copy()
        for copy, history in enumerate(self._histories):
            history.record(arms[copy], info["feedback"][copy])
        return observation, self._fleet.paid.copy(), ended, never, info

    @property
    def np_random_seed(self) -> Any:
        """After a list of seeds, one for each copy, as in `SyncVectorEnv`."""
        if self._has_own_seed.any() and self.np_random is self._last_generator:
            return tuple(self._seeds.tolist())
        return super().np_random_seed

    def note(self, scores: Scores, point: int) -> None:
        """Write the totals so far on a score sheet. For scoring only: they reveal the arms."""
        sheet = twin_of(scores)
        self._native.method("note", sheet, point)(sheet.handle, point)

    def render(self) -> Any:
        if self._stretch is None:
            raise ResetNeeded("render needs a reset first")
        return tuple(history.render(self.render_mode) for history in self._histories) or None

    def _next_keys(self, seed: Any) -> Keys:
        """Copy i follows `np_random` with its seed raised by i, unless a list has since given it a seed of its own."""
        listed = self._listed_seeds(seed) if np.ndim(seed) else {}
        if seed is not None and not np.ndim(seed):
            super().reset(seed=checks.whole("seed", seed))
        first, episode = resets.next_episode(self.np_random, super().np_random_seed)
        if self.np_random is not self._last_generator:
            self._last_generator, self._has_own_seed[:] = self.np_random, False
        in_a_row = first + np.arange(self.num_envs, dtype=np.uint64)
        self._seeds = np.where(self._has_own_seed, self._seeds, in_a_row)
        self._episodes = np.where(self._has_own_seed, self._episodes + 1, episode)
        for copy, own in listed.items():
            self._seeds[copy], self._episodes[copy], self._has_own_seed[copy] = own, 0, True
        return noise.episode_keys(self._seeds, self._episodes)

    def _listed_seeds(self, seeds: Any) -> dict[int, int]:
        if len(seeds) != self.num_envs:
            raise InputError(f"there are {len(seeds)} seeds for {self.num_envs} copies")
        return {copy: noise.as_seed(seed) for copy, seed in enumerate(seeds) if seed is not None}

    def _as_arms(self, actions: ArrayLike) -> Ints:
        arms = np.asarray(actions)
        if arms.shape != (self.num_envs,) or arms.dtype.kind not in "iub":
            raise InputError(f"actions must be {self.num_envs} integers, not {arms.dtype} of shape {arms.shape}")
        return arms.astype(np.int64)

    def _load_block(self) -> None:
        stretch = self.reel.advance(max(1, BLOCK_CELLS // (self.num_envs * self.single.n_arms)))
        self._stop, self._stretch = stretch.stop, twin_of(stretch)

    def _report(self, arrivals: Floats) -> tuple[Any, dict[str, Any]]:
        feedback = FeedbackBatch(arrivals, self.num_envs)
        info = {"feedback": feedback, "_feedback": self._everyone.copy()}
        if self.single.observation == "sets":
            return tuple(map(observations.as_set, feedback)), info
        return self._shape(self._fleet.cells.reshape(self.num_envs, -1)), info

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_fleet": self._native.to_python(), "_native": None, "_play": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._native = twin_of(self._fleet)
