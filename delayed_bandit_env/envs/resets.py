"""What `reset` is asked for: its options, and which tape comes next."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.processes import noise


def check_options(options: object, known: Collection[str] = ()) -> None:
    if options is None:
        return
    if not isinstance(options, Mapping):
        raise InputError(f"reset's options must be a dict, not {options!r:.80}")
    if unknown := [repr(name) for name in options if name not in known]:
        raise InputError(
            f"reset has no option {' or '.join(unknown):.200}. Settings are fixed when the environment is made:"
            " give them to gym.make or gym.make_vec"
        )


def next_episode(generator: np.random.Generator, seed: int | None) -> tuple[int, int]:
    """The seed and the number of the next tape, given an environment's `np_random` and `np_random_seed`.

    A seed's generator counts its episodes as the children it has spawned. So a copy of it resumes at the same
    episode, and what wrappers draw from it changes no tape. Any other generator draws a seed for each episode.
    """
    if not isinstance(generator, np.random.Generator):
        raise InputError(f"np_random must be a numpy.random.Generator, not {generator!r:.80}")
    sequence: Any = generator.bit_generator.seed_seq
    entropy: Any = getattr(sequence, "entropy", None)
    if isinstance(entropy, Integral) and (entropy == seed or _is_unused(generator, int(entropy))):
        (child,) = sequence.spawn(1)
        return noise.as_seed(entropy), child.spawn_key[-1]
    return int(generator.integers(2**63)), 0


def _is_unused(generator: np.random.Generator, seed: int) -> bool:
    """Whether it stands where `reset(seed=seed)` would put it."""
    return generator.bit_generator.state == np.random.PCG64(seed).state
