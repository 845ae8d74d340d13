"""The Gymnasium environment."""

from dataclasses import replace
from typing import Any, SupportsIndex

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.envs import observations, rendering, resets
from delayed_bandit_env.envs.arrivals import Arrivals
from delayed_bandit_env.envs.episode import REGRETS, UNFINISHED
from delayed_bandit_env.envs.rules import Rules
from delayed_bandit_env.envs.stepper import Stepper
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.processes import noise
from delayed_bandit_env.protocols import Feedback


class DelayedBanditEnv(gym.Env[Any, Any]):
    """A bandit whose rewards come late, out of order or never.

    ## Actions
    An arm, counted from 0. With `hold=g` it is played for 1 + ⌊g * its pulls⌋ steps, which `info["steps"]` counts.

    ## Observations
    `"summary"`: for each arm, what `arrived` at this step and its `arrived_sum`, the `mean` of the rewards
    seen, their `mean_per_pull`, and the `observed` and `pending` pulls as fractions of the horizon; then the
    `time`. `"flat"`: the same in one vector. `"arms"`: a row for each arm at about unit scale, padded to `max_arms`.
    `"sets"`: this step's (step, arm, reward) triples, which `info["feedback"]` holds in every form.

    ## Rewards
    `"delayed"`: the sum of what arrives, and on the last step also what never did. `"immediate"`: the
    pull's own reward, as a training signal. `"regret"`: minus the pulls' expected loss, scaled so that tasks weigh
    alike; another training signal.

    ## Episode end
    `terminated` at the horizon, with `regret`, `pseudo_regret` and `dynamic_regret` in `info`.

    ## Arguments
    Every id takes `observation`, `reward`, `hold`, `max_arms` and `render_mode`, and `critic=True`, which puts the
    arms' true gaps in `info["critic"]`. All but `DelayedTasks-v0` also take:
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
    | `DelayedTasks-v0` | `tasks` for each episode to draw from: `"random"`, a suite, a list or a function |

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
        hold: float = 0.0,
        max_arms: int | None = None,
        critic: bool = False,
        **settings: object,
    ) -> None:
        rules = self.rules = Rules(preset, observation, reward, hold, max_arms, critic, settings)
        self.observation, self.reward, self.hold = rules.observation, rules.reward, rules.hold
        self.max_arms = rules.max_arms
        self.render_mode = render_mode and checks.one_of("render_mode", render_mode, ("rgb_array", "ansi"))
        if isinstance(rules.source, Bandit):
            self._take(rules.source)
        self.action_space, self.observation_space = rules.action_space(), rules.observation_space()
        self._shape = observations.shaper(observation, self.max_arms)
        self._stepper = Stepper(rules)
        self._tells_more = bool(rules.hold or rules.critic or self.render_mode)
        self._over = True
        self._spec: EnvSpec | None = None

    @property
    def spec(self) -> EnvSpec | None:
        """It states the horizon as `max_episode_steps`, for wrappers such as `TimeAwareObservation`."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and replace(spec, max_episode_steps=self.rules.longest)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        resets.check_options(options)
        super().reset(seed=None if seed is None else checks.whole("seed", seed))
        tape_seed, episode = resets.next_episode(self.np_random, self.np_random_seed)
        start = self.rules.start(noise.episode_keys(np.array([tape_seed], np.uint64), episode))
        self._stepper.reset(start)
        self._take(start.bandit)
        self._over, self._steps = False, 0
        self._history = rendering.History(self.n_arms, self.horizon) if self.render_mode else None
        info = {"feedback": Arrivals(), **self._more_info()}
        return () if self.observation == "sets" else self._shape(self._stepper.cells), info

    def step(self, action: SupportsIndex) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise ResetNeeded("step needs a reset first: the episode has ended, or has not begun")
        arm, stepper = checked_arm(action, self.max_arms), self._stepper
        paid, arrivals, self._over = stepper.step(arm)
        while arrivals == UNFINISHED:
            stepper.load_block()
            paid, arrivals, self._over = stepper.step(UNFINISHED)
        feedback = Arrivals(map(Feedback._make, map(stepper.arrival, range(arrivals)))) if arrivals else Arrivals()
        info: dict[str, Any] = {"feedback": feedback}
        if self._tells_more:
            info.update(self._more_info())
            if self._history:
                self._history.record(arm % self.n_arms, feedback, info.get("steps", 1))
        if self._over:
            info.update(zip(REGRETS, stepper.regrets(), strict=True))
        observation = observations.as_set(feedback) if self.observation == "sets" else self._shape(stepper.cells)
        return observation, paid, self._over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are arms of this episode, and not padding."""
        return np.arange(self.max_arms) < getattr(self, "n_arms", self.max_arms)

    def _take(self, bandit: Bandit) -> None:
        self.bandit, self.n_arms, self.horizon = bandit, bandit.n_arms, bandit.horizon

    def _more_info(self) -> dict[str, Any]:
        more: dict[str, Any] = {"critic": self._stepper.truth()} if self.rules.critic else {}
        if self.hold:
            more["steps"] = self._stepper.steps() - self._steps
            self._steps += more["steps"]
        return more

    def render(self) -> Any:
        if not hasattr(self, "_history"):
            raise ResetNeeded("render needs a reset first")
        return self._history and self._history.render(self.render_mode)


class ResetNeeded(gym.error.ResetNeeded, InputError):
    pass
