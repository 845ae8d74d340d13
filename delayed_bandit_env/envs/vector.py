"""The native vector environment behind `gym.make_vec`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs import observations, rendering, resets
from delayed_bandit_env.envs.arrivals import FeedbackBatch
from delayed_bandit_env.envs.copies import Copies
from delayed_bandit_env.envs.env import DelayedBanditEnv, ResetNeeded
from delayed_bandit_env.envs.episode import REGRETS
from delayed_bandit_env.envs.fleet import Flags
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Floats, Ints

_MODES = {mode.value: mode for mode in AutoresetMode}


class DelayedBanditVectorEnv(VectorEnv[Any, Any, Any]):
    """Copies of `DelayedBanditEnv`, step for step equal to `SyncVectorEnv`, in one compiled call.

    `info["feedback"]` is a `FeedbackBatch`.

    Args:
        autoreset_mode: as in Gymnasium. Where it is disabled, a copy that has ended stands still until it is reset.
        max_episode_steps: truncate an episode after so many actions.

    >>> import gymnasium as gym
    >>> envs = gym.make_vec("DelayedBernoulli-v0", 2, means=[0.0, 1.0], delay=0)
    >>> observations, info = envs.reset(seed=0)
    >>> envs.step([0, 1])[1]
    array([0., 1.])
    """

    metadata = {**DelayedBanditEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **settings: Any,
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, checks.MAX_RUNS)
        self.autoreset_mode = _MODES[
            checks.one_of("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), _MODES)
        ]
        self.metadata = {**self.metadata, "autoreset_mode": self.autoreset_mode}
        self.single = single = DelayedBanditEnv(**settings)
        self.rules, self.render_mode = single.rules, single.render_mode
        self.single_action_space = single.action_space
        self.single_observation_space = single.observation_space
        self.action_space = batch_space(single.action_space, self.num_envs)
        self.observation_space = batch_space(single.observation_space, self.num_envs)
        most_actions = 0 if max_episode_steps in (None, -1) else checks.whole("max_episode_steps", max_episode_steps, 1)
        self.copies = Copies(self.rules, self.num_envs, most_actions, np.array([self.rules.longest]))
        self._seeds = resets.CopySeeds(self.num_envs)
        self._everyone = np.ones(self.num_envs, np.bool_)
        self._histories: dict[int, rendering.History] = {}
        self._some_have_ended = False

    def keep_curves(self, checkpoints: Ints) -> None:
        """For scoring, before the first reset: `copies.closed_scores()` then has each run's totals at these steps."""
        self.copies = Copies(self.rules, self.num_envs, self.copies.most_actions, checkpoints)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        resets.check_options(options, known=["reset_mask"])
        chosen = self._as_mask(options["reset_mask"]) if options else self._everyone
        self.begin(chosen, seed)
        return self._report(np.empty((self.num_envs, 0, 3)).view(FeedbackBatch), chosen)

    def step(self, actions: ArrayLike) -> tuple[Any, Floats, Flags, Flags, dict[str, Any]]:
        resting = self.ended() if self._some_have_ended and self.autoreset_mode is AutoresetMode.NEXT_STEP else None
        self.play(actions)
        if resting is not None:
            self.begin(resting)
        fleet = self.copies.fleet
        outcome = fleet.paid.copy(), fleet.terminated.copy(), fleet.truncated.copy()
        observation, info = self._report(self.copies.feedback(), self._everyone)
        if self._some_have_ended:
            for name in REGRETS if fleet.terminated.any() else ():
                info[name] = np.where(fleet.terminated, getattr(self.copies.scores, name), 0.0)
                info[f"_{name}"] = fleet.terminated.copy()
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                observation, info = self._begin_again(observation, info)
        return observation, *outcome, info

    def play(self, actions: ArrayLike) -> None:
        """A step without its report or any reset. `copies` has the outcome."""
        self._require_reset("step")
        arms = np.asarray(actions)
        if arms.shape != (self.num_envs,) or arms.dtype.kind not in "iub":
            raise InputError(f"actions must be {self.num_envs} integers, not {arms.dtype} of shape {arms.shape}")
        self._some_have_ended = self.copies.step(arms.astype(np.int64))
        if self._histories:
            for copy, (arm, feedback) in enumerate(zip(arms.tolist(), self.copies.feedback(), strict=True)):
                if steps := int(self.copies.fleet.steps[copy]):
                    self._histories[copy].record(arm % self.copies.bandit(copy).n_arms, feedback, steps)

    def begin(self, chosen: Flags, seed: Any = None) -> None:
        """A reset of these copies, without its report."""
        own = self._listed_seeds(seed) if np.ndim(seed) else {}
        is_one_seed, copies = seed is not None and not np.ndim(seed), np.flatnonzero(chosen)
        if len(copies) == self.num_envs:
            if is_one_seed:
                super().reset(seed=checks.whole("seed", seed))
            keys = self._seeds.for_all(self.np_random, super().np_random_seed, own)
        else:
            self._require_reset("a partial reset")
            if is_one_seed:
                own = {copy: noise.as_seed(checks.whole("seed", seed) + copy) for copy in copies.tolist()}
            keys = self._seeds.for_some(copies, own)
        self.copies.begin(copies, keys)
        self._some_have_ended = bool(self.ended().any())
        for copy in copies.tolist() if self.render_mode else ():
            self._histories[copy] = rendering.History(self.copies.bandit(copy).n_arms, self.copies.bandit(copy).horizon)

    def ended(self) -> Flags:
        return self.copies.fleet.terminated | self.copies.fleet.truncated

    @property
    def np_random_seed(self) -> Any:
        """After a list of seeds, one for each copy, as in `SyncVectorEnv`."""
        if self._seeds.is_own.any() and self.np_random is self._seeds.generator:
            return tuple(self._seeds.seeds.tolist())
        return super().np_random_seed

    def render(self) -> Any:
        self._require_reset("render")
        return tuple(history.render(self.render_mode) for history in self._histories.values()) or None

    def call(self, name: str, *args: object, **kwargs: object) -> tuple[Any, ...]:
        """Each copy's attribute, or what its `render` or `action_masks` gives."""
        if name == "render":
            return self.render() or (None,) * self.num_envs
        if name == "np_random_seed":
            return tuple(self._seeds.seeds.tolist())
        if self.copies.has_begun and name in ("bandit", "n_arms", "horizon", "action_masks"):
            bandits = list(map(self.copies.bandit, range(self.num_envs)))
            if name == "action_masks":
                return tuple(np.arange(self.rules.max_arms) < bandit.n_arms for bandit in bandits)
            return tuple(getattr(bandit, name, bandit) for bandit in bandits)
        if callable(value := getattr(self if name == "spec" else self.single, name)):
            raise InputError(f"the copies are compiled, and have no {name} of their own: use vectorization_mode='sync'")
        return (value,) * self.num_envs

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: object) -> None:
        raise InputError("the copies are compiled, and have no attributes of their own: use vectorization_mode='sync'")

    def _require_reset(self, what: str) -> None:
        if not self.copies.has_begun:
            raise ResetNeeded(f"{what} needs a reset first")

    def _as_mask(self, mask: Any) -> Flags:
        mask = np.asarray(mask)
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not mask.any():
            raise InputError(f"reset_mask must be {self.num_envs} booleans, of which one at least is true")
        return np.asarray(mask)

    def _listed_seeds(self, seeds: Any) -> dict[int, int]:
        if len(seeds) != self.num_envs:
            raise InputError(f"there are {len(seeds)} seeds for {self.num_envs} copies")
        return {copy: noise.as_seed(seed) for copy, seed in enumerate(seeds) if seed is not None}

    def _report(self, feedback: FeedbackBatch, chosen: Flags) -> tuple[Any, dict[str, Any]]:
        info: dict[str, Any] = {"feedback": feedback, "_feedback": chosen.copy()}
        if self.rules.critic:
            info["critic"], info["_critic"] = self.copies.truth(), chosen.copy()
        if self.rules.hold:
            info["steps"], info["_steps"] = self.copies.fleet.steps.copy(), chosen.copy()
        if self.rules.observation == "sets":
            return tuple(map(observations.as_set, feedback)), info
        return self.copies.observations(), info

    def _begin_again(self, last: Any, last_info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The report of a step in which some copies ended and were reset."""
        ended, feedback = self.ended(), last_info["feedback"].copy()
        final_obs = np.fromiter(iterate(self.observation_space, last), object, self.num_envs)
        final_obs[~ended], feedback[ended] = None, -1
        final_info = {name: own & ended if name.startswith("_") else own for name, own in last_info.items()}
        self.begin(ended)
        observation, info = self._report(feedback, self._everyone)
        return observation, info | {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }
