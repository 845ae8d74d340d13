"""A bandit's settings, and the tapes that follow from them."""

from functools import cached_property
from typing import Any, Protocol

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_HORIZON, InputError
from delayed_bandit_env.delays import Batched, Constant, Delay, as_delay
from delayed_bandit_env.game.ledger import NONE
from delayed_bandit_env.game.tape import SimulatedTape, Tape
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats, Problem
from delayed_bandit_env.rewards import as_rewards
from delayed_bandit_env.rewards.base import Payouts

_REWARDS, _DELAYS, _ORDER, _DRAWS = range(4)


class Reel(Protocol):
    """The tapes of several runs, a block at a time."""

    uniform_regret: Floats
    """Uniform play's exact mean pseudo-regret in each run."""

    def advance(self, steps: int) -> Tape: ...


class Bandit:
    """Anything that can be played: a simulation, or a log."""

    n_arms: int
    horizon: int
    reward_range: tuple[float, float]
    arms_move: bool
    """Whether the best arm's position changes between episodes."""
    lag = NONE
    """The delay, if it is constant and short enough to set aside room for."""
    shares_tapes = True
    """Whether several agents can read one tape. A log's tape keeps its reader's place."""

    def reel(self, keys: Keys) -> Reel:
        raise NotImplementedError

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
        self, rewards: Any, delay: Any, horizon: int | None = None, shuffle: bool = False, update_every: int = 1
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
        if type(self.delay) is Constant and self.delay.steps < min(self.horizon, 2**16):
            self.lag = self.delay.steps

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
        totals = self._expected_totals(keys)
        self.best = totals.argmax(axis=1)
        self.uniform_regret = (totals.max(axis=1, keepdims=True) - totals).mean(axis=1)

    def advance(self, steps: int) -> SimulatedTape:
        block = self.block = self.block.following(steps)
        payouts, delays = self.bandit.draw_payouts(block), self.bandit.draw_delays(block)
        return SimulatedTape(block.part(_DRAWS), payouts, delays, self.order, self.best)

    def _expected_totals(self, keys: Keys) -> Floats:
        """Runs by arms. The best arm must be known from the first step, so this reads the tape ahead."""
        rewards, n_arms, horizon = self.bandit.rewards, self.bandit.n_arms, self.bandit.horizon
        block = Block(keys, n_arms, horizon)
        totals = np.zeros((len(keys), n_arms))
        while block.stop < horizon:
            block = block.following(1 if rewards.stationary else max(1, 2**15 // n_arms))
            means = np.array(self.bandit.draw_payouts(block).means, ndmin=3, copy=None)
            if rewards.stationary:
                return totals + means[:, 0] * horizon
            totals += means.sum(axis=1) * ((block.stop - block.start) // means.shape[1])
        return totals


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
