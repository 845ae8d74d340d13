"""How much an episode has at stake, from what no agent may know. Only training sees it."""

import math
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.compilation import hot
from delayed_bandit_env.evidence.rows import Cells, logged, squashed
from delayed_bandit_env.game.bandit import SimulatedReel
from delayed_bandit_env.game.tape import Tape
from delayed_bandit_env.processes.block import Block
from delayed_bandit_env.protocols import Floats, Matrix
from delayed_bandit_env.rewards.base import Payouts
from delayed_bandit_env.rewards.draws import BERNOULLI, BETA, GAUSSIAN

CRITIC_COLUMNS = ("cost", "gap", "delay", "drift")
COST, GAP, DELAY, DRIFT = range(len(CRITIC_COLUMNS))
CRITIC_WIDTH = len(CRITIC_COLUMNS)
_SAMPLED_STEPS = 64


class Stakes(NamedTuple):
    scale: float = 1.0
    """Roughly a good agent's regret."""
    deviation: float = 1.0
    """Of a reward."""
    delay: float = 0.0
    """A typical one."""
    drift: float = 0.0
    """The share of uniform play's dynamic regret that the best fixed arm has too."""


def stakes_of(reel: SimulatedReel) -> Matrix:
    """A row for each run, in the order of `Stakes`."""
    bandit, horizon, n_arms = reel.bandit, reel.bandit.horizon, reel.bandit.n_arms
    sample = Block(reel.block.keys, n_arms, horizon).following(_SAMPLED_STEPS)
    best = reel.totals.max(axis=1, keepdims=True)
    gaps, drift = (best - reel.totals) / horizon, (reel.top_totals - best)[:, 0]
    variance = _variance(bandit.draw_payouts(sample), (best[:, 0] + reel.totals.mean(axis=1)) / (2 * horizon)) + 1e-12
    delays = np.array(bandit.draw_delays(sample), ndmin=4, copy=None)  # by outcome, arm, run and step
    delay = _typical(delays, horizon)
    # An arm is pulled until it is known to be worse or its share of the horizon is used up, and then for a delay more.
    pulls = 1 / (n_arms / horizon + gaps * gaps / (2 * variance[:, None])) + 1 + delay[:, None] / n_arms
    scale = (
        (gaps * pulls).sum(axis=1)
        + 2 * drift
        + np.where(_hides_means(delays), 0.5, 0.005) * reel.uniform_dynamic_regret
    )
    columns = np.maximum(scale, 1e-9), np.sqrt(variance), delay, drift / np.maximum(reel.uniform_dynamic_regret, 1e-9)
    stakes: Matrix = np.empty((len(scale), len(columns)))
    for place, column in enumerate(columns):
        stakes[:, place] = column
    return stakes


def _variance(payouts: Payouts, means: Floats) -> Floats:
    if payouts.law in (BERNOULLI, BETA):
        return means * (1 - means) / (1 + payouts.spread * (payouts.law == BETA))
    if payouts.law == GAUSSIAN:
        return np.full_like(means, payouts.spread**2)
    return np.asarray(np.array(payouts.table, ndmin=3).var(axis=1).mean(axis=1))


def _hides_means(delays: Floats) -> Any:
    """If an outcome is never reported, and arms report the other unequally, no agent can tell which is best."""
    reported = np.isfinite(delays).mean(axis=3)
    return (reported == 0).any(axis=(0, 1)) & (np.ptp(reported, axis=1) > 0).any(axis=0) & (len(delays) == 2)


def _typical(delays: Floats, horizon: int) -> Floats:
    """The geometric mean of those that end, for each run or for all."""
    ends, axes = np.isfinite(delays), (0, 1, 3)
    logs = np.log1p(np.where(ends, np.minimum(delays, horizon), 0))
    return np.asarray(np.expm1(logs.sum(axis=axes) / np.maximum(ends.sum(axis=axes), 1)))


@hot
def write_truth(
    cells: Cells, start: int, stakes: Stakes, tape: Tape, run: int, steps: int, n_arms: int, horizon: int
) -> None:
    """The critic's rows after so many steps, with the means of the step that was played last."""
    step, left, top = max(steps - 1, 0), horizon - steps, -math.inf
    for arm in range(n_arms):
        top = max(top, tape.payout(run, step, arm)[0])
    for arm in range(n_arms):
        row, gap = start + arm * CRITIC_WIDTH, top - tape.payout(run, step, arm)[0]
        cells[row + COST] = math.log1p(gap * left / stakes.scale)
        cells[row + GAP] = squashed(4 * gap / stakes.deviation)
        cells[row + DELAY] = logged(30 * (stakes.delay + 1) / (left + 1))
        cells[row + DRIFT] = stakes.drift
