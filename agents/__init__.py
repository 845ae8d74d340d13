"""The built-in algorithms. A `Policy` is non-delayed and needs `DelayWrapper`; an `Agent` plays as it is."""

import importlib
from typing import Any

from delayed_bandit_env.agents.anticipate import Anticipate
from delayed_bandit_env.agents.conversion import ConversionKLUCB, ConversionUCB
from delayed_bandit_env.agents.discounted_klucb import DiscountedKLUCB
from delayed_bandit_env.agents.discounted_thompson import DiscountedThompson
from delayed_bandit_env.agents.elimination import OPSE, SuccessiveElimination
from delayed_bandit_env.agents.epsilon_greedy import DelayedEpsilonGreedy, EpsilonGreedy
from delayed_bandit_env.agents.exp3 import DelayedExp3, Exp3
from delayed_bandit_env.agents.ftrl import INF, HybridFTRL
from delayed_bandit_env.agents.gittins import Gittins
from delayed_bandit_env.agents.greedy import Greedy
from delayed_bandit_env.agents.imed import IMED
from delayed_bandit_env.agents.klucb import KLUCB, DelayedKLUCB
from delayed_bandit_env.agents.knowledge_gradient import KnowledgeGradient
from delayed_bandit_env.agents.learned import Learned
from delayed_bandit_env.agents.moss import MOSS, DelayedMOSS
from delayed_bandit_env.agents.patient import PatientBandits
from delayed_bandit_env.agents.sliding_klucb import SlidingKLUCB
from delayed_bandit_env.agents.thompson import DelayedThompson, EagerThompson, Thompson
from delayed_bandit_env.agents.ucb1 import UCB1, DelayedUCB1
from delayed_bandit_env.agents.uniform import Uniform

__all__ = [
    "IMED", "INF", "KLUCB", "MOSS", "OPSE", "UCB1", "Anticipate", "ConversionKLUCB", "ConversionUCB",
    "DelayedEpsilonGreedy", "DelayedExp3", "DelayedKLUCB", "DelayedMOSS", "DelayedThompson", "DelayedUCB1",
    "DiscountedKLUCB", "DiscountedThompson", "EagerThompson", "EpsilonGreedy", "Exp3", "Gittins", "Greedy",
    "HybridFTRL", "KnowledgeGradient", "Learned", "PatientBandits", "SlidingKLUCB", "SuccessiveElimination",
    "Thompson", "Uniform",
]  # fmt: skip

POLICIES: dict[str, type] = {
    "ucb1": UCB1,
    "klucb": KLUCB,
    "thompson": Thompson,
    "moss": MOSS,
    "epsilon-greedy": EpsilonGreedy,
    "exp3": Exp3,
    "inf": INF,
}
AGENTS: dict[str, type] = {
    "uniform": Uniform,
    "anticipate": Anticipate,
    "learned": Learned,
    "delayed-ucb1": DelayedUCB1,
    "delayed-klucb": DelayedKLUCB,
    "delayed-thompson": DelayedThompson,
    "eager-thompson": EagerThompson,
    "delayed-moss": DelayedMOSS,
    "delayed-epsilon-greedy": DelayedEpsilonGreedy,
    "delayed-exp3": DelayedExp3,
    "hybrid-ftrl": HybridFTRL,
    "successive-elimination": SuccessiveElimination,
    "opse": OPSE,
    "patient-bandits": PatientBandits,
    "conversion-ucb": ConversionUCB,
    "conversion-klucb": ConversionKLUCB,
    "greedy": Greedy,
    "imed": IMED,
    "gittins": Gittins,
    "knowledge-gradient": KnowledgeGradient,
    "sliding-klucb": SlidingKLUCB,
    "discounted-klucb": DiscountedKLUCB,
    "discounted-thompson": DiscountedThompson,
}


def __getattr__(name: str) -> Any:
    """`TrainedModel` is at home in `players`, which builds on this package, and also goes by this path."""
    if name != "TrainedModel":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return importlib.import_module("delayed_bandit_env.players").TrainedModel
