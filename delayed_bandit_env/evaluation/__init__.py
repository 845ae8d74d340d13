"""Runs agents on environments."""

from delayed_bandit_env.evaluation.evaluate import evaluate, evaluate_many
from delayed_bandit_env.evaluation.gym_loop import play
from delayed_bandit_env.evaluation.result import Result
from delayed_bandit_env.processes.noise import agent_rng

__all__ = ["Result", "agent_rng", "evaluate", "evaluate_many", "play"]
