"""Wrappers around policies and agents, and around environments."""

from delayed_bandit_env.wrappers.centre_reward import CentreReward
from delayed_bandit_env.wrappers.delay_reward import DelayReward
from delayed_bandit_env.wrappers.delay_wrapper import DelayWrapper
from delayed_bandit_env.wrappers.restart import Restart
from delayed_bandit_env.wrappers.sdb import BoundedSurplus
from delayed_bandit_env.wrappers.undelay import Undelay

__all__ = ["BoundedSurplus", "CentreReward", "DelayReward", "DelayWrapper", "Restart", "Undelay"]
