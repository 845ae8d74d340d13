"""An environment's settings, checked once for its single and its vector form."""

from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.envs import observations
from delayed_bandit_env.envs.episode import REWARDS, Episode
from delayed_bandit_env.envs.inbox import Inbox
from delayed_bandit_env.envs.presets import PRESETS
from delayed_bandit_env.envs.row_writer import RowWriter
from delayed_bandit_env.envs.spaces import ArmChoice
from delayed_bandit_env.envs.stakes import Stakes, stakes_of
from delayed_bandit_env.envs.summary import Summariser, summary_size
from delayed_bandit_env.envs.tasks import Tasks, TasksLike
from delayed_bandit_env.evidence.rows import WIDTH
from delayed_bandit_env.game.bandit import Bandit, Reel, SimulatedBandit, SimulatedReel
from delayed_bandit_env.game.delivery import Timetable
from delayed_bandit_env.game.feedback import OwnReward
from delayed_bandit_env.game.game import Game
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Matrix, within_unit
from delayed_bandit_env.text import build

TASKS = "DelayedTasks-v0"
MOST_ROWS = 2**18
"""Of `"arms"`, over all copies. Each takes 3 KB."""
_NEEDS_ROWS = 'needs observation="arms", which masks the padding'


def checked_setup(observation: str, hold: float, max_arms: int | None) -> tuple[str, float, int | None]:
    """What a policy sees and how long it acts: the settings that its training and its scoring share."""
    observation = checks.one_of("observation", observation, observations.FORMS)
    hold = checks.number("hold", hold, 0, checks.MAX_HOLD)
    max_arms = None if max_arms is None else checks.whole("max_arms", max_arms, 1, checks.MAX_ARMS)
    if max_arms and observation != "arms":
        raise InputError(f"max_arms {_NEEDS_ROWS}")
    return observation, hold, max_arms


class Start(NamedTuple):
    """Of one or more episodes on one bandit."""

    bandit: Bandit
    reel: Reel
    stakes: Matrix

    @property
    def bounded(self) -> bool:
        return within_unit(self.bandit.reward_range)


class Rules:
    def __init__(
        self,
        preset: str | Bandit,
        observation: str,
        reward: str,
        hold: float,
        max_arms: int | None,
        critic: bool,
        settings: dict[str, Any],
    ) -> None:
        self.observation, self.hold, max_arms = checked_setup(observation, hold, max_arms)
        self.reward, self.critic = checks.one_of("reward", reward, REWARDS), checks.flag("critic", critic)
        if preset == TASKS and observation != "arms":
            raise InputError(f"{TASKS} {_NEEDS_ROWS}")

        def tasks(tasks: TasksLike = "random") -> Tasks:
            return Tasks(tasks, max_arms)

        makers: dict[str, Any] = {**PRESETS, TASKS: tasks}
        self.source: Bandit | Tasks = build(preset, makers[preset], **settings) if isinstance(preset, str) else preset
        if isinstance(self.source, Tasks):
            self.max_arms, self.longest = self.source.max_arms, self.source.longest
        else:
            self.max_arms, self.longest = max_arms or self.source.n_arms, self.source.horizon
            if self.max_arms < self.source.n_arms:
                raise InputError(f"there are {self.source.n_arms} arms, and max_arms is only {max_arms}")
        self.knows_stakes = self.critic or reward == "regret"
        if self.knows_stakes and not isinstance(self.source, SimulatedBandit | Tasks):
            raise InputError('critic=True and reward="regret" need the true means, which a log does not have')
        self.cells = self.max_arms * WIDTH if observation == "arms" else summary_size(self.max_arms)

    def action_space(self) -> Any:
        return ArmChoice.of(
            self.max_arms, self.observation, self.hold, isinstance(self.source, Tasks) and self.source.is_random_family
        )

    def observation_space(self) -> Any:
        bounded = isinstance(self.source, Bandit) and within_unit(self.source.reward_range)
        return observations.observation_space(self.observation, self.max_arms, bounded)

    def new_episode(self) -> Episode:
        game = self.source.new_game() if isinstance(self.source, Bandit) else Game(0, 0, OwnReward(), Timetable())
        return Episode(game, REWARDS.index(self.reward), self.hold)

    def new_inbox(self, copies: int) -> Inbox:
        if self.observation != "arms":
            return Summariser(self.max_arms, self.longest, copies)
        if copies * self.max_arms > MOST_ROWS:
            raise InputError(f'observation="arms" takes at most {MOST_ROWS:,} arms over all copies, for memory\'s sake')
        return RowWriter(self.max_arms, copies)

    def start(self, keys: Keys) -> Start:
        """Tasks take one key at a time. Their tapes branch off from it, so no seed leads to a suite's scored runs."""
        bandit = self.source
        if isinstance(bandit, Tasks):
            bandit, keys = bandit.draw(noise.branch(keys.item(), 0)), noise.branch(keys, 1)
        reel = bandit.reel(keys)
        if self.knows_stakes and isinstance(reel, SimulatedReel):
            return Start(bandit, reel, stakes_of(reel))
        return Start(bandit, reel, np.array([Stakes()]).repeat(len(keys), axis=0))
