"""The Gymnasium environment."""

from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.envs import observations, rendering, resets
from delayed_bandit_env.envs.episode import REGRETS, Episode
from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.stepper import Stepper
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Feedback
from delayed_bandit_env.text import build


class DelayedBanditEnv(gym.Env[Any, Any]):
    """A bandit whose rewards come late, out of order or never.

    ## Actions
    An arm, counted from 0.

    ## Observations
    `"summary"`: for each arm, what `arrived` at this step and its `arrived_sum`, the `mean` of the rewards
    seen, their `mean_per_pull`, and the `observed` and `pending` pulls as fractions of the horizon; then the
    `time`. `"flat"`: the same in one vector. `"sets"`: this step's (step, arm, reward) triples, which
    `info["feedback"]` holds in every form.

    ## Rewards
    `"delayed"`: the sum of what arrives, and on the last step also what never did. `"immediate"`: the
    pull's own reward, as a training signal.

    ## Episode end
    `terminated` at the horizon, with `regret`, `pseudo_regret` and `dynamic_regret` in `info`.

    ## Arguments
    Every id takes `observation`, `reward` and `render_mode`, and:
    - `delay`: a number of steps, a text such as `"exponential(75)"`, a `Delay` or a SciPy distribution.
    - `horizon`: the steps in an episode.
    - `update_every`: hold feedback back until a batch of so many steps ends.
    - `shuffle`: permute the arms for each episode. Not for a log.

    | id | its own arguments |
    |---|---|
    | `DelayedBernoulli-v0` | `means`, or `n_arms` for means that each episode draws |
    | `DelayedBeta-v0`, `DelayedGaussian-v0` | the same, and `concentration` or `sd` |
    | `DelayedConversion-v0` | the same, and the `window` after which a failure is reported |
    | `DelayedAdversarial-v0`, `DelayedBandit-v0` | `rewards`: a text such as `"switching"`, a `Rewards` or a table |
    | `DelayedReplay-v0` | `log`, `method`, `rescale`, and the arguments of `read_log` |

    >>> env = gym.make("DelayedBernoulli-v0", means=[0.0, 1.0], delay=2, horizon=100)
    >>> observation, info = env.reset(seed=0)
    >>> [env.step(arm)[4]["feedback"] for arm in (1, 0, 0)]
    [(), (), (Feedback(step=0, arm=1, reward=1.0),)]
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 30}  # noqa: RUF012

    def __init__(
        self,
        preset: str | Bandit = "DelayedBandit-v0",
        observation: str = "summary",
        reward: str = "delayed",
        render_mode: str | None = None,
        **settings: object,
    ) -> None:
        self.bandit: Bandit = build(preset, PRESETS[preset], **settings) if isinstance(preset, str) else preset
        self.observation = checks.one_of("observation", observation, observations.FORMS)
        self.reward = checks.one_of("reward", reward, ("delayed", "immediate"))
        self.render_mode = render_mode and checks.one_of("render_mode", render_mode, ("rgb_array", "ansi"))
        self.n_arms, self.horizon = self.bandit.n_arms, self.bandit.horizon
        self.action_space = gym.spaces.Discrete(self.n_arms)
        self.observation_space = observations.observation_space(observation, self.bandit)
        self._shape = observations.shaper(observation, self.n_arms)
        self._stepper = Stepper(self.new_episode())
        self._over = True

    def new_episode(self) -> Episode:
        return Episode(self.bandit.new_game(), pays_at_once=self.reward == "immediate")

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        resets.check_options(options)
        super().reset(seed=None if seed is None else checks.whole("seed", seed))
        tape_seed, episode = resets.next_episode(self.np_random, self.np_random_seed)
        self._stepper.reset(self.bandit.reel(noise.episode_keys(np.array([tape_seed], np.uint64), episode)))
        self._over = False
        self._history = rendering.History(self.n_arms, self.horizon) if self.render_mode else None
        return () if self.observation == "sets" else self._shape(self._stepper.summary), {"feedback": ()}

    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise ResetNeeded("step needs a reset first: the episode has ended, or has not begun")
        arm, stepper = checked_arm(action, self.n_arms), self._stepper
        if stepper.left == 0:
            stepper.load_block()
        paid, arrivals, self._over = stepper.step(arm)
        stepper.left -= 1
        feedback = tuple(map(Feedback._make, map(stepper.arrival, range(arrivals)))) if arrivals else ()
        info: dict[str, Any] = {"feedback": feedback}
        if self._over:
            info.update(zip(REGRETS, stepper.regrets(), strict=True))
        if self._history:
            self._history.record(arm, feedback)
        observation = observations.as_set(feedback) if self.observation == "sets" else self._shape(stepper.summary)
        return observation, paid, self._over, False, info

    def render(self) -> Any:
        if not hasattr(self, "_history"):
            raise ResetNeeded("render needs a reset first")
        return self._history and self._history.render(self.render_mode)


class ResetNeeded(gym.error.ResetNeeded, InputError):
    pass
