"""Wrappers around policies and around environments."""

from delayed_bandit_env.wrappers.delay_wrapper import DelayWrapper

__all__ = ["DelayWrapper"]
