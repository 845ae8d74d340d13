"""An experiment's log: reading it, and playing it as a bandit."""

from delayed_bandit_env.logs.bandit import METHODS, ReplayBandit
from delayed_bandit_env.logs.log import Log
from delayed_bandit_env.logs.reading import EXAMPLE, as_log, read_log

__all__ = ["EXAMPLE", "METHODS", "Log", "ReplayBandit", "as_log", "read_log"]
