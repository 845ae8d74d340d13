"""A suite of your own, with a delay process of your own."""

import numpy as np

from delayed_bandit_env import Suite, Task
from delayed_bandit_env.delays import Delay
from delayed_bandit_env.leaderboard import leaderboard


class Weekend(Delay):
    """Feedback takes about 20 steps, and 200 more on two days in seven."""

    def sample(self, rng, steps):
        return rng.exponential(20, len(steps)) + np.where(steps // 100 % 7 >= 5, 200, 0)


SHOP = Suite(
    "shop-v1",
    [
        Task("weekends", "bernoulli(between(0.1, 0.3), 5)", 3000, Weekend()),
        Task("nightly", "bernoulli([0.1, 0.15, 0.2])", 3000, "batch(100)"),
    ],
    runs=100,
)

if __name__ == "__main__":
    print(leaderboard(SHOP, ["anticipate"]))
