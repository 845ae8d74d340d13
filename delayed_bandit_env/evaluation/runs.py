"""What is recorded of an agent's runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.protocols import Floats, Ints

MEMORISED = "the model was trained, and these arms never move: it may have memorised them, so this is no score"
UNREPEATABLE_MARK = " (not repeatable)"
"""After the agent's name, so that every file, table and figure shows it."""
UNREPEATABLE = (
    "the policy played the same run in two ways: it draws from a generator that cannot be seeded for each run, or its"
    " runs affect each other. Return logits or chances, each from its own run's observation"
)


@dataclass(frozen=True, repr=False, eq=False)
class Runs:
    """The fields of a `Result`, which describes them. A new one also needs a place in `archive.py`."""

    agent: str
    environment: str
    tapes: str
    seeds: list[int]
    pseudo_regret: Floats
    regret: Floats
    dynamic_regret: Floats
    reward: Floats
    steps: Ints
    uniform_regret: Floats
    uniform_dynamic_regret: Floats
    pulls: NDArray[np.int32]
    checkpoints: Ints
    regret_curves: Floats
    dynamic_curves: Floats
    reward_curves: Floats
    trace: Floats | None
    compiled: bool
    memorised: bool = False

    @property
    def repeatable(self) -> bool:
        return UNREPEATABLE_MARK not in self.agent
