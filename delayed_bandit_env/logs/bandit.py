"""A log as a bandit."""

import copy
from functools import cached_property

import numpy as np

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_HORIZON, InputError
from delayed_bandit_env.delays import Batched, Empirical, as_delay
from delayed_bandit_env.delays.forms import DelayLike
from delayed_bandit_env.game.bandit import Bandit, success_cdf
from delayed_bandit_env.game.game import Stretch
from delayed_bandit_env.game.replay import AHEAD, BestLoggedMean, ReplayTape
from delayed_bandit_env.logs.log import Log
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Floats

METHODS = {
    "queue": "queue replay",
    "rejection": "rejection replay",
    "resample": "resampling with replacement",
}


class ReplayBandit(Bandit):
    """Regret is measured against the log's own means.

    `delay` replaces the log's delays with a process, `update_every` holds feedback until a batch of so many steps
    or of a span such as "1d" ends, and `rescale` maps the log's worst and best rewards to 0 and 1, for agents that
    need that range. Costs are paid as negative rewards.
    """

    arms_move = shares_tapes = False
    n_bootstraps = 0

    def __init__(
        self,
        log: Log,
        method: str = "queue",
        delay: DelayLike | None = None,
        update_every: int | str = 1,
        horizon: int | None = None,
        rescale: bool = False,
    ) -> None:
        if log.doubts:
            reasons = "".join(f"\n- {doubt}" for doubt in log.doubts)
            raise InputError(f"this log would mislead agents (in Python, --ignore NAME is ignore='NAME'):{reasons}")
        self.log, self.n_arms, log = log, len(log.labels), log.gains
        self.method = checks.one_of("replay method", method, METHODS)
        self.update_every = log.timing.steps_in("update_every", update_every)
        self.horizon = checks.whole("horizon", len(log.rows) if horizon is None else horizon, 1, MAX_HORIZON)
        if self.horizon > len(log.rows) and method != "resample":
            raise InputError(f"the log has only {len(log.rows):,} rows: a longer horizon needs the method 'resample'")
        self.rescale = checks.flag("rescale", rescale) and log.reward_range != (0, 1)
        self.reward_range = (0.0, 1.0) if rescale else log.reward_range
        self.delay = None if delay is None else as_delay(delay)
        if self.delay:
            self.delay.check_arms(self.n_arms)

    def bootstrapped(self, samples: int) -> "ReplayBandit":
        """The same, but each run replays one of so many bootstrap samples: number `key % samples`."""
        twin = copy.copy(self)
        twin.n_bootstraps = samples
        return twin

    def reel(self, keys: Keys) -> "ReplayReel":
        return ReplayReel(self, keys)

    @cached_property
    def delay_cdf(self) -> Floats:
        paying = self.log.delays[self.log.gains.rewards > self.log.gains.reward_range[0]]
        delay = self.delay or Empirical(paying if len(paying) else self.log.delays)
        return success_cdf(Batched(delay, self.update_every), self.n_arms, self.horizon)

    def __repr__(self) -> str:
        delay = f", delay {self.delay}" if self.delay else ""
        return f"{METHODS[self.method]} of {self.log}{delay}, updated every {self.update_every:,}"


class ReplayReel:
    def __init__(self, bandit: ReplayBandit, keys: Keys) -> None:
        self.bandit, log = bandit, bandit.log.gains
        self.block = Block(keys, bandit.n_arms, bandit.horizon)
        tape = self.tape = ReplayTape()
        tape.method, tape.update_every = list(METHODS).index(bandit.method), bandit.update_every
        tape.rows, tape.starts, tape.means = log.rows, log.starts, log.means
        tape.rarest = int(log.counts.min())
        low, high = log.reward_range
        tape.offset, tape.scale = low, 1 / (high - low) if bandit.rescale else 0.0
        tape.keys, tape.bootstraps = self.block.part(0).keys, np.zeros_like(keys)
        if bandit.n_bootstraps:
            tape.bootstraps = noise.branch(keys % bandit.n_bootstraps, 0)
        tape.uses_own_delays = bandit.delay is None
        tape.pulls = np.zeros((len(keys), bandit.n_arms + 1), np.int64)
        tape.fetched = np.zeros((len(keys), bandit.n_arms, 2 * AHEAD))
        self.comparator, self.order = BestLoggedMean(float(log.means.max())), np.arange(bandit.n_arms)
        gap = (log.means.max() - log.means.mean()) * (tape.scale or 1)
        self.uniform_regret = self.uniform_dynamic_regret = np.full(len(keys), gap * bandit.horizon)

    def advance(self, steps: int) -> Stretch:
        block = self.block = self.block.following(steps)
        delays = self.bandit.delay.draw(block.part(1)) if self.bandit.delay else 0.0
        self.tape.start = block.start
        self.tape.delays = np.broadcast_to(delays, (2, block.n_arms, len(block.keys), block.stop - block.start))
        return Stretch(block.start, block.stop, self.tape, self.comparator)
