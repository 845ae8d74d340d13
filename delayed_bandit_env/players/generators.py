"""Finds out whether a policy draws random numbers, and seeds the generators that it draws from."""

import contextlib
import pickle
import random
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

from delayed_bandit_env.players.tensors import is_torchs
from delayed_bandit_env.processes import noise

_lock = threading.RLock()


def is_generator(thing: object) -> bool:
    if isinstance(thing, random.SystemRandom):  # it has no state
        return False
    return isinstance(thing, np.random.Generator | np.random.RandomState | random.Random) or is_torchs(
        thing, "Generator"
    )


def states_of(generators: list[Any]) -> bytes:
    return pickle.dumps([own.get_state().numpy() if is_torchs(own, "Generator") else own for own in generators])


def reseed(generator: Any, seed: int) -> None:
    """From its own state too, so that two generators stay different."""
    if is_torchs(generator, "Generator"):
        generator.manual_seed(_mixed([generator.initial_seed(), seed]))
        return
    entropy = [int(generator.random() * 2**53), seed]
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(entropy).state
    else:
        generator.seed(_mixed(entropy))


def _mixed(entropy: list[int]) -> int:
    return int(np.random.SeedSequence(entropy).generate_state(1)[0])


class GlobalStates:
    """Those of Python's, NumPy's and torch's global generators, at one moment."""

    def __init__(self) -> None:
        self.python, self.numpy = random.getstate(), np.random.get_state(legacy=False)  # noqa: NPY002
        self.torch = sys.modules["torch"].get_rng_state() if "torch" in sys.modules else None

    def have_changed(self) -> bool:
        now = GlobalStates()
        return (
            now.python != self.python
            or pickle.dumps(now.numpy) != pickle.dumps(self.numpy)
            or (self.torch is not None and not self.torch.equal(now.torch))
        )

    def restore(self) -> None:
        random.setstate(self.python)
        np.random.set_state(self.numpy)  # noqa: NPY002
        if self.torch is not None:
            sys.modules["torch"].set_rng_state(self.torch)


@contextlib.contextmanager
def borrowed_globals() -> Iterator[None]:
    """Leaves the global generators as they were. Threads take turns, because they share them."""
    with _lock:
        before = GlobalStates()
        try:
            yield
        finally:
            before.restore()


def seed_globals(key: int) -> None:
    """Each gets another seed: all three are Mersenne Twisters, and would draw alike."""
    random.seed(noise.bits(key, 0))
    np.random.seed(noise.bits(key, 1) >> 32)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].default_generator.manual_seed(noise.bits(key, 2))
