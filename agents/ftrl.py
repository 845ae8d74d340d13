"""INF and its delayed form. Both play the p that minimises `<p, L> - 2 sqrt(t) Σ sqrt(p) + b Σ p ln p`.

- INF has b = 0, so `p = t / (L - x)²`: the anytime Tsallis-INF of Zimmert and Seldin (2021). With
  `fixed_horizon`, t is T / 2, the tuning of Audibert, Bubeck and Lugosi (2011, Theorem 22, q = 2).
- Hybrid FTRL (Zimmert and Seldin 2020) has `b = sqrt(2 O / ln K)`, where O sums the feedback outstanding
  at each decision so far.
"""

import math

from delayed_bandit_env.agents.importance import LossWeights, WeightedAgent, WeightedPolicy
from delayed_bandit_env.compilation import compilable, hot


class TsallisWeights(LossWeights):
    @hot
    def weigh(self, t: float, backlog: float) -> float:
        """With y = 1 / sqrt(p), the minimum has `a y + 2 b ln y = L - x` for every arm, and Σ p = 1.

        Newton's method moves every y and x together, from the last decision's p.
        """
        losses, weights = self.losses, self.weights
        n_arms = len(losses)
        a = math.sqrt(t)
        b = math.sqrt(2 * backlog / math.log(n_arms)) if n_arms > 1 else 0.0
        least = 0
        for arm in range(1, n_arms):
            least = arm if losses[arm] < losses[least] else least
        y = 1 / math.sqrt(weights[least])
        x = losses[least] - a * y - 2 * b * math.log(y)
        while True:
            total = slope = moved = 0.0
            for arm in range(n_arms):
                y = (losses[arm] - x) / a
                if b > 0:
                    old = 1 / math.sqrt(weights[arm])
                    y = max(old * (a * y + 2 * b * (1 - math.log(old))) / (a * old + 2 * b), 1.0)
                    moved = max(moved, abs(y - old) / y)
                weights[arm] = 1 / (y * y)
                total += weights[arm]
                slope += weights[arm] / (a * y + 2 * b)
            if not (abs(total - 1) > 1e-6 or moved > 1e-3):
                return total
            # A step on total ** -0.5, which is close to linear in x. No arm's chance may pass 1.
            x = min(x + total * (1 - math.sqrt(total)) / slope, losses[least] - a)


@compilable
class INF(TsallisWeights, WeightedPolicy):
    """The implicitly normalised forecaster, or Tsallis-INF.

    Draws an arm with `p = t / (L - x)²`, where x makes the chances sum to 1. L sums the arm's losses, each divided by
    the chance that its pull had. It needs rewards in [0, 1]. It knows nothing of delay, so it plays inside
    `DelayWrapper`. From Audibert, Bubeck and Lugosi (2011); Zimmert and Seldin (2021).

    Args:
        fixed_horizon: keep the rate that suits the whole horizon, in place of one that falls with time.
        rate: multiplies the learning rate. Large values make it nearly greedy.

    >>> from delayed_bandit_env import play
    >>> from delayed_bandit_env.wrappers import DelayWrapper
    >>> round(play(DelayWrapper(INF(), "abbd"), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    47.3
    """


@compilable
class HybridFTRL(TsallisWeights, WeightedAgent):
    """Tsallis-INF with an entropy term that grows with the backlog.

    Draws an arm with the p that minimises `<p, L> - 2 sqrt(t) Σ sqrt(p) + sqrt(2 O / ln K) Σ p ln p`. L holds the
    estimated losses, and O sums the feedback outstanding at each decision so far. It needs rewards in [0, 1]. From
    Zimmert and Seldin (2020).

    Args:
        rate: multiplies the learning rate. Large values make it nearly greedy.
        skipping: stop counting a pull in O once it has waited more than `sqrt(O / ln K)` steps. After Zimmert and
            Seldin (2020).

    >>> from delayed_bandit_env import play
    >>> round(play(HybridFTRL(), "DelayedBernoulli-v0", seed=0).pseudo_regret, 1)
    48.7
    """
