"""Reward processes."""

from numpy.typing import ArrayLike

from delayed_bandit_env import checks
from delayed_bandit_env.processes.arm_values import ArmDraw, Around, BetaLaw, Between
from delayed_bandit_env.processes.process import parse_process
from delayed_bandit_env.rewards.base import Rewards
from delayed_bandit_env.rewards.changing import Jumping, Piecewise, Seasonal, Tide
from delayed_bandit_env.rewards.sequences import Blocks, Drifting, LateStart, Switching, Table
from delayed_bandit_env.rewards.stationary import Bernoulli, Beta, Gaussian

__all__ = [
    "Around", "Bernoulli", "Beta", "BetaLaw", "Between", "Blocks", "Drifting", "Gaussian", "Jumping", "LateStart",
    "Piecewise", "Rewards", "Seasonal", "Switching", "Table", "Tide", "as_rewards",
]  # fmt: skip


RewardsLike = str | Rewards | ArrayLike


def as_rewards(rewards: RewardsLike) -> Rewards:
    """From a text form, a `Rewards` or a table of steps by arms."""
    if isinstance(rewards, str):
        rewards = parse_process(rewards, "reward process", Rewards, ArmDraw)
    if not isinstance(rewards, Rewards):
        return Table(rewards)
    checks.whole(f"n_arms of {type(rewards).__name__}", getattr(rewards, "n_arms", None), 1, checks.MAX_ARMS)
    return rewards
