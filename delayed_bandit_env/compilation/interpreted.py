"""Helps marked classes along where they run as plain Python."""

from typing import TypeVar

import numpy as np

from delayed_bandit_env.compilation.marks import is_marked

T = TypeVar("T")


def with_memoryviews(instance: T) -> T:
    """The same object, with arrays that yield Python's own numbers, in it and in its parts."""
    quick = object.__new__(type(instance))  # a copy's attributes would be slower to read
    for name, value in vars(instance).items():
        own = value.data if isinstance(value, np.ndarray) else value
        setattr(quick, name, with_memoryviews(own) if is_marked(type(own)) else own)
    return quick
