"""What is recorded of an agent's runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.protocols import Floats, Ints

MEMORISED = "the model was trained, and these arms never move: it may have memorised them, so this is no score"


@dataclass(frozen=True, repr=False, eq=False)
class Runs:
    """The fields of a `Result`. A new one also needs a place in `archive.py`."""

    agent: str
    environment: str
    tapes: str
    """A fingerprint of the environment, which says all that its printed form leaves out."""
    seeds: list[int]
    pseudo_regret: Floats
    """Expected rewards against those of the best fixed arm."""
    regret: Floats
    """Drawn rewards against those of the same arm."""
    dynamic_regret: Floats
    """Expected rewards against those of the best arm at each step. It is the pseudo-regret if arms do not change."""
    reward: Floats
    steps: Ints
    """How many steps each run played. Only a log can end a run before the horizon."""
    uniform_regret: Floats
    """Uniform play's exact expected pseudo-regret in each run."""
    uniform_dynamic_regret: Floats
    pulls: NDArray[np.int32]
    """How often each arm was played, with the arms as they were listed, whatever the shuffle."""
    checkpoints: Ints
    regret_curves: Floats
    """The pseudo-regret after each checkpoint's number of steps; NaN after a run's end."""
    dynamic_curves: Floats
    reward_curves: Floats
    trace: Floats | None
    compiled: bool
    memorised: bool = False
