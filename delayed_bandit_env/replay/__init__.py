"""Which agent, updated how often, would have done best on a log."""

from delayed_bandit_env.logs import read_log
from delayed_bandit_env.replay.comparison import replay
from delayed_bandit_env.replay.report import ReplayReport

__all__ = ["ReplayReport", "read_log", "replay"]
