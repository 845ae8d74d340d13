"""Counter-based randomness: draw number `index` of stream `key` is a hash of the two.

So a draw depends on nothing drawn before it, a tape needs no generator, and NumPy's versions cannot
change it. The same code runs on Python ints, on uint64 arrays and compiled.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.checks import whole
from delayed_bandit_env.compilation import hot

Keys = NDArray[np.uint64]

_WORD = 0xFFFFFFFFFFFFFFFF
_RUNS, _EPISODES, _AGENTS = 1, 2, 3


@hot
def bits(key: Any, index: Any) -> Any:
    """64 random bits: SplitMix64 (Steele, Lea and Flood 2014), with Stafford's constants."""
    word = (key + index * 0x9E3779B97F4A7C15) & _WORD
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    word = (word ^ word >> 27) * 0x94D049BB133111EB & _WORD
    return word ^ word >> 31


@hot
def uniform(key: Any, index: Any) -> Any:
    """A number strictly between 0 and 1."""
    return (bits(key, index) >> 11 | 1) * 2.0**-53


def branch(key: Any, name: Any) -> Any:
    """The key of an independent stream."""
    if isinstance(key, np.ndarray) and key.shape == (1,) and isinstance(name, int):
        return np.array([branch(key.item(), name)], np.uint64)  # one environment's reset, four times as fast
    return bits(key ^ bits(0, name + 1), 1)


def as_seed(seed: object) -> int:
    """In 64 bits. A longer seed, such as Gymnasium makes when it is given none, is folded into them."""
    high, low = divmod(whole("seed", seed), 2**64)
    return (low + bits(0, as_seed(high))) & _WORD if high else low


def run_seeds(seed: int, runs: NDArray[np.int64]) -> Keys:
    """The seed of each numbered run of an evaluation. They fit a signed 64-bit integer."""
    return np.asarray(bits(branch(as_seed(seed), _RUNS), runs.astype(np.uint64)) >> 1)


def episode_keys(seeds: Keys, episode: int | Keys = 0) -> Keys:
    """The keys of the tapes that are played `episode` resets after seeding."""
    return np.asarray(branch(branch(seeds, _EPISODES), episode))


def agent_states(seeds: int | Keys) -> Keys:
    """The four words of the agent's SFC64 generator, for one seed or a row for each."""
    key = branch(seeds, _AGENTS)
    return np.array([branch(key, word) for word in range(4)], np.uint64).T.copy()


def agent_rng(seed: int) -> np.random.Generator:
    """The generator that an agent gets in the run with this seed. It is independent of that run's tape."""
    words = agent_states(as_seed(seed))
    generator = np.random.SFC64(words)
    state: Any = {"state": words}
    generator.state = {"bit_generator": "SFC64", "state": state, "has_uint32": 0, "uinteger": 0}
    return np.random.Generator(generator)
