"""The job for a model or a function of observations: its runs step together, and each step is one prediction."""

from collections.abc import Iterator
from itertools import count, islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from delayed_bandit_env.evaluation.job import Job, Tick
from delayed_bandit_env.evaluation.teams import Apart, Cast, Report, Together
from delayed_bandit_env.game.bandit import Bandit
from delayed_bandit_env.game.scores import Scores
from delayed_bandit_env.needs import require_padding
from delayed_bandit_env.players import Player, batches
from delayed_bandit_env.players.generators import borrowed_globals
from delayed_bandit_env.players.predictors import Predictor, Setup, Stage
from delayed_bandit_env.players.relays import Wrapped
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints, within_unit

if TYPE_CHECKING:
    from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv

BATCH_CELLS = 2**15
"""Runs by arms."""
WORTH_A_PREDICTION = 1024
"""Runs. A network answers for this many summaries in little more time than for one."""
WORTH_ROWS = 512
"""Runs by arms, where a decision costs much for each: with `observation="arms"` or `hold`."""
WORTH_A_STEP = 32
"""Runs, of a function or of wrappers that are called for each."""
TRIAL_RUNS, TRIAL_DECISIONS = 8, 200
TOGETHER, APART, APART_WITH_GLOBALS = range(3)
"""How much care it takes to keep runs from affecting each other. Each is slower than the last."""


class Trial(NamedTuple):
    care: int
    is_slow: bool
    """Whether a decision takes a call for each run."""
    repeatable: bool


class Lockstep(Job):
    def __init__(self, player: Player, bandit: Bandit, checkpoints: Ints, offered: Setup) -> None:
        super().__init__([player], bandit, checkpoints)
        setup = player.prototype.setup or offered
        require_padding(setup.max_arms, bandit.n_arms)
        self.stage = Stage(setup, bandit.n_arms, bandit.horizon, within_unit(bandit.reward_range))
        with borrowed_globals():
            self.care, is_slow, self.repeatable = self._trial(TOGETHER)
        self.batch_runs, self.least_runs = max(1, BATCH_CELLS // self.stage.n_actions), WORTH_A_PREDICTION
        if is_slow or setup.hold or setup.observation == "arms":
            # One size whatever `jobs` is, because a library may round differently for another.
            size = WORTH_A_STEP if is_slow else max(WORTH_ROWS // self.stage.n_actions, WORTH_A_STEP // 2)
            self.batch_runs = self.least_runs = min(size, self.batch_runs)

    def _trial(self, care: int) -> Trial:
        """Plays the start of a few runs, and then some of them again in another order."""
        seeds, actions = np.arange(TRIAL_RUNS, dtype=np.uint64), []
        again = np.arange(TRIAL_RUNS)[::-1][:5]
        for own in (seeds, seeds[again]):
            team, decisions = self._begin(self._environments(len(own)), own, care)
            actions.append(np.array(list(islice(decisions, TRIAL_DECISIONS))))
            if team.has_mixed_runs():
                return self._trial(care + 1)
        trial = Trial(care, team.is_slow, np.array_equal(actions[0][: len(actions[1]), again], actions[1]))
        # Its place in the batch may only have rounded a tie another way. But what a policy remembers could be a
        # key for random numbers, and then runs that are kept apart would all draw alike.
        if not trial.repeatable and isinstance(team, Together) and not team.session.has_remembered():
            return apart if (apart := self._trial(APART)).repeatable else trial
        return trial

    def _play(self, seeds: Keys, tick: Tick) -> list[Scores]:
        told = 0
        with borrowed_globals():
            for care in count(self.care):  # again, if the need for more shows only after the trial's decisions
                envs, done = self._environments(len(seeds)), 0
                team, decisions = self._begin(envs, seeds, care)
                for _ in decisions:
                    done += int(envs.copies.fleet.steps.sum())
                    tick(max(done - told, 0))
                    told = max(done, told)
                if not team.has_mixed_runs():
                    break
        tick(len(seeds) * self.bandit.horizon - told)  # a log may end early
        return [envs.copies.closed_scores()]

    def _begin(self, envs: "DelayedBanditVectorEnv", seeds: Keys, care: int) -> tuple[Together | Apart, Iterator[Ints]]:
        """Who decides, and an iterator that plays. It yields each decision's actions, with -1 where a run is over."""
        predictor: Predictor = self.players[0].prototype
        observations, _ = envs.reset(seed=seeds.tolist())
        example = batches.rows(batches.stacked([batches.rows(observations, 0)]), 0)  # a copy
        if predictor.wrap:
            example = Wrapped(predictor.wrap, self.stage).reset(example, 0)
        cast = Cast(self.stage, predictor.wrap, predictor.opener(self.stage, example))
        keys = noise.agent_states(seeds)[:, 0]
        team = Apart(cast, keys, seeds, care == APART_WITH_GLOBALS) if care else Together(cast, keys, slice(None))

        def decisions(report: Report) -> Iterator[Ints]:
            for decision in count():
                if report.ended.all():
                    return
                actions = np.where(report.ended, -1, team.decide(report, decision))
                observations, rewards, _, _, info = envs.step(actions)
                report = Report(observations, envs.ended(), actions, rewards, info)
                yield actions

        return team, decisions(Report(observations, envs.ended()))

    def _environments(self, copies: int) -> "DelayedBanditVectorEnv":
        from delayed_bandit_env.envs.vector import DelayedBanditVectorEnv

        envs = DelayedBanditVectorEnv(copies, "Disabled", preset=self.bandit, **self.stage.setup._asdict())
        envs.keep_curves(self.checkpoints)
        return envs
