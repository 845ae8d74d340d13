"""What `reset` is asked for: its options, and which tape comes next."""

from collections.abc import Collection, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.processes import noise
from delayed_bandit_env.processes.noise import Keys
from delayed_bandit_env.protocols import Ints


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


class CopySeeds:
    """Copy i follows the vector environment's generator with its seed raised by i, unless it has a seed of its own."""

    def __init__(self, copies: int) -> None:
        self.seeds, self.episodes, self.ahead = np.zeros((3, copies), np.uint64)
        """`ahead` counts the resets that a copy has had without the others."""
        self.is_own = np.zeros(copies, np.bool_)
        self.generator: np.random.Generator | None = None

    def for_all(self, generator: np.random.Generator, seed: int | None, own: dict[int, int]) -> Keys:
        first, episode = next_episode(generator, seed)
        if generator is not self.generator:
            self.generator, self.is_own[:], self.ahead[:] = generator, False, 0
        self.seeds = np.where(self.is_own, self.seeds, first + np.arange(len(self.seeds), dtype=np.uint64))
        self.episodes = np.where(self.is_own, self.episodes + 1, episode + self.ahead)
        self._give(own)
        return noise.episode_keys(self.seeds, self.episodes)

    def for_some(self, copies: Ints, own: dict[int, int]) -> Keys:
        self.episodes[copies] += 1
        self.ahead[copies] += 1
        self._give({copy: own[copy] for copy in copies.tolist() if copy in own})
        return noise.episode_keys(self.seeds[copies], self.episodes[copies])

    def _give(self, own: dict[int, int]) -> None:
        for copy, seed in own.items():
            self.seeds[copy], self.episodes[copy], self.is_own[copy] = seed, 0, True
