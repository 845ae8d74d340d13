"""The marks that say what may be compiled, and how."""

import dataclasses
from collections import deque
from collections.abc import Callable
from enum import Enum
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from delayed_bandit_env.compilation.classes import is_ours, state_of

Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

_DATA = (Real, str, Enum, np.generic, np.ndarray, np.random.Generator, type(None))


def compilable(cls: Class) -> Class:
    """Mark a class whose methods should run as machine code, through Numba.

    The class stays an ordinary class, and its subclasses need the mark again. Compiled, it gives the results
    that it gives interpreted, or an error that names the line to change.
    """
    cls._compilable = True  # type: ignore[attr-defined]
    return cls


def hot(function: Function) -> Function:
    """Compile one of this package's functions inline, without reference counts or bounds checks.

    A hot function works on numbers. It may read arrays and objects from fields and pass them on, but
    must not create, store or return one, nor hold an array across a call that replaces it.
    Its indices are never negative, and it takes no slices. The mark holds only where every caller is ours.
    """
    function._mark = "hot"  # type: ignore[attr-defined]
    return function


def cold(function: Function) -> Function:
    """Compile one of this package's functions without bounds checks, and keep it out of its callers' code."""
    function._mark = "cold"  # type: ignore[attr-defined]
    return function


def is_marked(cls: type) -> bool:
    return "_compilable" in vars(cls)


def is_object(cls: object) -> bool:
    """Whether a marked class can hold this class's instances. A dataclass needs no mark for that."""
    return isinstance(cls, type) and (is_marked(cls) or dataclasses.is_dataclass(cls))


def can_compile(instance: object) -> bool:
    """Whether this object is marked, and holds only data and other such objects."""
    return is_marked(type(instance)) and _is_compilable(instance, False, set())


def _is_compilable(value: Any, held_by_user: bool, seen: set[int]) -> bool:
    kind = type(value)
    if isinstance(value, _DATA) or id(value) in seen:
        return True
    seen.add(id(value))
    if kind in (list, deque) or isinstance(value, tuple):
        parts = value
    elif kind is dict:
        parts = [*value, *value.values()]
    elif is_object(kind) if held_by_user else is_marked(kind):
        parts, held_by_user = state_of(value).values(), held_by_user or not is_ours(kind)
    else:
        return False
    return all(_is_compilable(part, held_by_user, seen) for part in parts)
