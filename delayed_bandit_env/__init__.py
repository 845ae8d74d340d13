"""A benchmark for bandits with delayed feedback. Importing it registers its Gymnasium environments."""

from delayed_bandit_env import wrappers
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import compilable
from delayed_bandit_env.envs.registration import register_environments
from delayed_bandit_env.evaluation import Result, agent_rng, evaluate, evaluate_many, play
from delayed_bandit_env.needs import CannotPlay, Needs
from delayed_bandit_env.players import TrainedPolicy, compiled
from delayed_bandit_env.protocols import Agent, Feedback, Policy, Problem
from delayed_bandit_env.random_tasks import random_task
from delayed_bandit_env.suites import Suite, Task

__version__ = "0.1.0"
__all__ = [
    "Agent", "CannotPlay", "Feedback", "InputError", "Needs", "Policy", "Problem", "Result", "Suite", "Task",
    "TrainedPolicy", "agent_rng", "compilable", "compiled", "evaluate", "evaluate_many", "play", "random_task",
    "wrappers",
]  # fmt: skip

register_environments()
