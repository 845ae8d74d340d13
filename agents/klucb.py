"""KL-UCB (Garivier and Cappé 2011): the largest q with `n kl(mean, q) <= ln t + c ln ln t`."""

import math

from delayed_bandit_env import checks
from delayed_bandit_env.agents.base import OwnClock, RealClock, checked_scale
from delayed_bandit_env.agents.index import IndexRule
from delayed_bandit_env.compilation import compilable, hot


@hot
def exploration_level(t: int, c: float) -> float:
    """0 while the formula is undefined or negative."""
    log_t = math.log(t)
    return max(log_t + c * math.log(log_t), 0.0) if t > 1 else 0.0


@hot
def kl(p: float, q: float) -> float:
    """The divergence of Bernoulli(p) from Bernoulli(q)."""
    if not 0 < q < 1:
        return 0.0 if p == q else math.inf
    return (p * math.log(p / q) if p > 0 else 0.0) + ((1 - p) * math.log((1 - p) / (1 - q)) if p < 1 else 0.0)


@hot
def kl_upper(mean: float, budget: float) -> float:
    """The largest q with kl(mean, q) <= budget."""
    if mean >= 1 or budget <= 0:
        return mean
    if mean < 1e-12:
        return 1 - math.exp(-budget)
    # Halley's method in w = ln((1 - mean) / (1 - q)), where kl is close to linear, from its series about 0.
    rest = 1 - mean
    w = math.sqrt(2 * mean * budget / rest) + (1 + rest) * budget / (3 * rest)
    while True:
        gap = rest * math.exp(-w)
        q = 1 - gap
        excess = rest * w - mean * math.log(q / mean) - budget
        lead = q - mean
        change = excess * q * lead / max(lead * lead - 0.5 * excess * mean * gap, 0.5 * lead * lead)
        if not abs(change) > 1e-3 * min(w, 1.0) + 1e-12 * w:
            return 1 - gap * (1 + change * (1 + 0.5 * change))
        w -= change


class KLUCBRule(IndexRule):
    c: float
    scale: float = 1.0

    def __init__(self, c: float = 3.0, scale: float = 1.0, sd: float | None = None) -> None:
        super().__init__(sd)
        self.scale = checked_scale(scale)
        self.c = checks.number("c", c, 0, 1000)

    @hot
    def level(self, t: int) -> float:
        return self.scale * exploration_level(t, self.c)

    @hot
    def index(self, mean: float, count: float, level: float) -> float:
        return kl_upper(mean, level / count)

    @hot
    def normal_index(self, mean: float, count: float, level: float, sd: float) -> float:
        """The normal divergence is (q - mean)² / (2 sd²)."""
        return mean + sd * math.sqrt(2 * level / count)

    @hot
    def slope(self, mean: float, count: float, level: float, index: float) -> float:
        return (index * (1 - index) + 1e-15) / (max(index - mean, 1e-100) * count) if mean < 1 else 0.0

    @hot
    def surely_exceeds(self, mean: float, count: float, level: float, value: float) -> bool:
        """By a bound on kl without logarithms, which holds because 1 / (q (1 - q)) is convex."""
        near, far = mean * (1 - mean), value * (1 - value)
        return mean > value or (far > 0 and count * (value - mean) ** 2 * (far + 2 * near) < 6 * level * near * far)


@compilable
class KLUCB(KLUCBRule, OwnClock):
    """The highest mean that a Bernoulli confidence bound allows.

    Plays the highest q with `n kl(mean, q) <= ln t + c ln ln t`, where `n` is an arm's number of rewards and `t`
    counts decisions. For rewards outside [0, 1] the divergence is normal. It knows nothing of delay, so it plays inside
    `DelayWrapper`. From Garivier and Cappé (2011).

    Args:
        c: the weight of ln ln t. The paper's theorem needs 3, and its experiments use 0.
        scale: scales the right-hand side. Small values make it nearly greedy.
        sd: the rewards' standard deviation, which selects the normal divergence. See `UCB1`.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(KLUCB(), "sbbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    15.7
    """


@compilable
class DelayedKLUCB(KLUCBRule, RealClock):
    """KL-UCB's index on the rewards that have arrived.

    Plays the highest q with `n kl(mean, q) <= ln t + c ln ln t`, where `n` is an arm's number of rewards. Only the
    rewards that have arrived count, while `t` is the real step, counted from 1 (Joulani 2012, section 4.3). For rewards
    outside [0, 1] the divergence is normal.

    Args:
        c: the weight of ln ln t. The paper's theorem needs 3, and its experiments use 0.
        scale: scales the right-hand side. Small values make it nearly greedy.
        sd: the rewards' standard deviation, which selects the normal divergence. See `UCB1`.

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedKLUCB(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    20.0
    """
