"""Another library's policy inside SBBD. Needs river."""

from river import bandit

from delayed_bandit_env import evaluate
from delayed_bandit_env.wrappers import DelayWrapper

print(evaluate(DelayWrapper(bandit.UCB(delta=1), mode="sbbd"), "DelayedBernoulli-v0", runs=100))
