"""A bandit's settings, and the tapes that follow from them."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_HORIZON, InputError
from delayed_bandit_env.delays import Batched, Constant, Delay, as_delay
from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.game.comparators import BestArm
from delayed_bandit_env.game.delivery import Delivery, Ring, Timetable
from delayed_bandit_env.game.feedback import OwnReward
from delayed_bandit_env.game.game import Game, Stretch
from delayed_bandit_env.game.tape import SimulatedTape
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Ints, Problem
from delayed_bandit_env.rewards import RewardsLike, as_rewards
from delayed_bandit_env.rewards.base import Payouts

_REWARDS, _DELAYS, _ORDER, _DRAWS = range(4)
_LONGEST_RING = 2**16


class Reel(Protocol):
    """The tapes of several runs, a block at a time."""

    uniform_regret: Floats
    """Uniform play's exact mean pseudo-regret in each run."""
    uniform_dynamic_regret: Floats
    order: Ints
    """For each arm that the agent sees, its place as the arms were listed. Shuffled arms have a row for each run."""

    def advance(self, steps: int) -> Stretch: ...


class Bandit:
    """Anything that can be played: a simulation, or a log."""

    n_arms: int
    horizon: int
    reward_range: tuple[float, float]
    arms_move: bool
    """Whether the best arm's position changes between episodes."""
    shares_tapes = True
    """Whether several agents can read one tape. A log's tape keeps its reader's place."""

    def reel(self, keys: Keys) -> Reel:
        raise NotImplementedError

    def new_game(self) -> Game:
        return Game(self.n_arms, self.horizon, OwnReward(), self.new_delivery())

    def new_delivery(self) -> Delivery:
        return Timetable()

    @property
    def delay_cdf(self) -> Floats:
        raise NotImplementedError

    def problem(self, agent: object = None) -> Problem:
        """What `agent` is told."""
        told = Problem(self.n_arms, self.horizon, self.reward_range)
        return told._replace(delay_cdf=self.delay_cdf.copy()) if getattr(agent, "informed", False) else told


class SimulatedBandit(Bandit):
    """`update_every` holds all feedback until the end of a batch of so many steps."""

    def __init__(
        self,
        rewards: RewardsLike,
        delay: DelayLike,
        horizon: int | None = None,
        shuffle: bool = False,
        update_every: int = 1,
    ) -> None:
        self.rewards = as_rewards(rewards)
        self.delay = as_delay(delay)
        if checks.whole("update_every", update_every, 1, MAX_HORIZON) > 1:
            self.delay = Batched(self.delay, update_every)
        self.shuffle = checks.flag("shuffle", shuffle)
        self.n_arms = int(self.rewards.n_arms)
        self.reward_range = (float(self.rewards.reward_range[0]), float(self.rewards.reward_range[1]))
        self.arms_move = self.shuffle or self.rewards.redrawn
        held = self.rewards.steps
        self.horizon = checks.whole("horizon", (held or 1000) if horizon is None else horizon, 1, MAX_HORIZON)
        if held is not None and self.horizon > held:
            raise InputError(f"horizon is {self.horizon}, but the rewards hold only {held} steps")
        self.delay.check_arms(self.n_arms)

    @property
    def settings(self) -> dict[str, Any]:
        """In plain data, as a result file holds them. Where the processes are built in, they make this bandit again."""
        return {
            "rewards": repr(self.rewards),
            "delay": repr(self.delay),
            "horizon": self.horizon,
            "shuffle": self.shuffle,
        }

    def new_delivery(self) -> Delivery:
        if type(self.delay) is Constant and self.delay.steps < min(self.horizon, _LONGEST_RING):
            return Ring(self.delay.steps)
        return super().new_delivery()

    def reel(self, keys: Keys) -> "SimulatedReel":
        return SimulatedReel(self, keys)

    def draw_payouts(self, block: Block) -> Payouts:
        return self.rewards.draw(block.part(_REWARDS))

    def draw_delays(self, block: Block) -> Floats:
        return self.delay.draw(block.part(_DELAYS))

    @cached_property
    def delay_cdf(self) -> Floats:
        return success_cdf(self.delay, self.n_arms, self.horizon)

    def __repr__(self) -> str:
        shuffled = ", shuffled" if self.shuffle else ""
        return f"{self.rewards!r:.200}{shuffled}, delay {self.delay!r:.200}, horizon {self.horizon:,}"


class SimulatedReel:
    def __init__(self, bandit: SimulatedBandit, keys: Keys) -> None:
        self.bandit = bandit
        self.block = Block(keys, bandit.n_arms, bandit.horizon)
        self.order = np.arange(bandit.n_arms)
        if bandit.shuffle:
            self.order = self.block.part(_ORDER).uniform_by_arm().argsort(axis=1)
        totals, top_totals = self.totals, self.top_totals = self._expected_totals(keys)
        self.best = (self.order == totals.argmax(axis=1)[:, None]).argmax(axis=1)
        self.uniform_regret = (totals.max(axis=1, keepdims=True) - totals).mean(axis=1)
        self.uniform_dynamic_regret = (top_totals - totals).mean(axis=1)

    def advance(self, steps: int) -> Stretch:
        block = self.block = self.block.following(steps)
        payouts, delays = self.bandit.draw_payouts(block), self.bandit.draw_delays(block)
        tape = SimulatedTape(block.part(_DRAWS), payouts, delays, self.order)
        top_means = np.broadcast_to(_top(payouts.means), tape.means.shape[:2])
        if payouts.rows is not None:
            top_means = np.take_along_axis(top_means, tape.rows, axis=1)
        return Stretch(block.start, block.stop, tape, BestArm(block.start, self.best, top_means))

    def _expected_totals(self, keys: Keys) -> tuple[Floats, Floats]:
        """Runs by arms, and a column for the best arm of each step.

        The best arm must be known from the first step, so this reads the tape ahead.
        """
        rewards, n_arms, horizon = self.bandit.rewards, self.bandit.n_arms, self.bandit.horizon
        block = Block(keys, n_arms, horizon)
        totals, gains = np.zeros((len(keys), n_arms)), np.zeros((len(keys), n_arms))
        while block.stop < horizon:
            block = block.following(1 if rewards.stationary else max(1, 2**15 // n_arms))
            payouts = self.bandit.draw_payouts(block)
            means = np.array(payouts.means, ndmin=3, copy=None)
            gaps = _top(means)[..., None] - means
            if payouts.rows is None:
                repeats = horizon if rewards.stationary else (block.stop - block.start) // means.shape[1]
                totals += means.sum(axis=1) * repeats
                gains += gaps.sum(axis=1) * repeats
            else:
                lengths = np.array([np.bincount(own, minlength=means.shape[1]) for own in np.atleast_2d(payouts.rows)])
                totals += (means * lengths[..., None]).sum(axis=1)
                gains += (gaps * lengths[..., None]).sum(axis=1)
            if rewards.stationary:
                break
        # Worked out from the best fixed arm, so that the two agree to the last bit where arms do not change.
        return totals, totals.max(axis=1, keepdims=True) + gains.min(axis=1, keepdims=True)


def _top(means: Floats) -> Floats:
    """The highest along the last axis. NumPy is slow along a short one, so that goes first."""
    return np.asarray(np.ascontiguousarray(np.moveaxis(means, -1, 0)).max(axis=0))


def success_cdf(delay: Delay, n_arms: int, horizon: int) -> Floats:
    """The law of a success's delay over all arms and steps, from a fixed sample that no run shares."""
    steps = min(horizon, 2**18, max(2**24 // n_arms, 1))
    runs = max(1, min(2**20, 2**24 // n_arms) // steps)
    keys = noise.branch(np.arange(runs, dtype=np.uint64), 0)
    drawn = delay.draw(Block(keys, n_arms, horizon).following(steps))
    return cdf_of(np.array(drawn, ndmin=4, copy=None)[-1], horizon)


def cdf_of(delays: Floats, horizon: int) -> Floats:
    in_time = delays[delays < horizon].astype(np.int64)
    return np.cumsum(np.bincount(in_time, minlength=1)) / delays.size
