"""The marks that say what may be compiled, and how."""

from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

import numpy as np

Class = TypeVar("Class", bound=type)
Function = TypeVar("Function", bound=Callable[..., Any])

_DATA = (Real, str, tuple, np.generic, np.ndarray, np.random.Generator, type(None))


def compilable(cls: Class) -> Class:
    """Mark a class whose methods Numba can compile. Annotate each field in the class body.

    The class stays an ordinary class. Its subclasses need the mark again.
    """
    cls._compilable = True  # type: ignore[attr-defined]
    return cls


def hot(function: Function) -> Function:
    """Compile one of this package's functions inline, without reference counts or bounds checks.

    A hot function works on numbers. It may read arrays and objects from fields and pass them on, but
    must not create, store or return one, nor hold an array across a call that replaces it.
    Its indices are never negative, and it takes no slices.
    """
    function._mark = "hot"  # type: ignore[attr-defined]
    return function


def cold(function: Function) -> Function:
    """Compile one of this package's functions without bounds checks, and keep it out of its callers' code."""
    function._mark = "cold"  # type: ignore[attr-defined]
    return function


def is_marked(cls: type) -> bool:
    return "_compilable" in vars(cls)


def can_compile(instance: object) -> bool:
    """Whether this object, and every object that it holds, is marked."""
    return is_marked(type(instance)) and all(map(_is_compilable_value, vars(instance).values()))


def _is_compilable_value(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_compilable_value, value))
    return isinstance(value, _DATA) or can_compile(value)
