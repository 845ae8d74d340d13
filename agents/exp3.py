"""Exp3 on losses, with no forced exploration (Bubeck and Cesa-Bianchi 2012): `p ∝ exp(-η L)`.

`η = sqrt(ln K / (t K + O))`, where O sums the feedback outstanding at each decision so far and is 0 without
delay (György and Joulani 2021; for constant delays, Neu et al. 2010). With `fixed_horizon`, t is T / 2.
"""

import math

from delayed_bandit_env.agents.importance import LossWeights, WeightedAgent, WeightedPolicy
from delayed_bandit_env.compilation import compilable, hot


class ExponentialWeights(LossWeights):
    @hot
    def weigh(self, t: float, backlog: float) -> float:
        losses, weights = self.losses, self.weights
        n_arms = len(losses)
        rate = math.sqrt(math.log(n_arms) / (t * n_arms + backlog))
        least = losses[0]
        for arm in range(1, n_arms):
            least = min(least, losses[arm])
        total = 0.0
        for arm in range(n_arms):
            weights[arm] = math.exp(rate * (least - losses[arm]))  # at most 1, so nothing overflows
            total += weights[arm]
        return total


@compilable
class Exp3(ExponentialWeights, WeightedPolicy):
    """Exponential weights on estimated losses.

    Draws an arm with `p ∝ exp(-η L)` and `η = sqrt(ln K / (t K))`, where L sums the arm's losses, each divided by the
    chance that its pull had. It needs rewards in [0, 1]. It knows nothing of delay, so it plays inside
    `DelayWrapper`. This is the form of Bubeck and Cesa-Bianchi (2012). The original, of Auer, Cesa-Bianchi, Freund and
    Schapire (2002), estimates gains and mixes in uniform play.

    Args:
        fixed_horizon: keep the rate that suits the whole horizon, in place of one that falls with time.
        rate: multiplies the learning rate. Large values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(Exp3(), "abbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    48.0
    """


@compilable
class DelayedExp3(ExponentialWeights, WeightedAgent):
    """Exp3 on the losses that have arrived, slowed by the backlog.

    Draws an arm with `p ∝ exp(-η L)` and `η = sqrt(ln K / (t K + O))`. L sums the arm's losses, each divided by the
    chance that its pull had, and O the feedback outstanding at each decision so far. It needs rewards in [0, 1]. From
    György and Joulani (2021).

    Args:
        rate: multiplies the learning rate. Large values make it nearly greedy.
        skipping: stop counting a pull in O once it has waited more than `sqrt(O / ln K)` steps. After Zimmert and
            Seldin (2020).

    >>> from delayed_bandit_env import play
    >>> round(play(DelayedExp3(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    48.0
    """
