"""Looks through a compilable object's state."""

import dataclasses
from collections import deque
from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np

from delayed_bandit_env.compilation import CompileError
from delayed_bandit_env.compilation.classes import function_of, is_ours, state_of
from delayed_bandit_env.compilation.errors import OR_INTERPRET
from delayed_bandit_env.compilation.marks import is_object

_LAST_BITS = 1e-13


def _parts(thing: object) -> dict[Any, Any]:
    if is_object(type(thing)):
        return state_of(thing)
    if isinstance(thing, list | tuple | deque):
        return dict(enumerate(thing))
    return thing if isinstance(thing, dict) else {}


def _walk(thing: object, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Everything that it holds, with the way to each. What is met again is not entered again."""
    yield path, thing
    if id(thing) not in seen:
        seen.add(id(thing))
        for key, part in _parts(thing).items():
            yield from _walk(part, f"{path}.{key}" if is_object(type(thing)) else f"{path}[{key!r}]", seen)


def objects_in(algorithm: object) -> list[Any]:
    return [part for _, part in _walk(algorithm, "", set()) if is_object(type(part))]


def refuse_sharing(algorithm: object) -> None:
    """A run's compiled copy would have two separate things where the interpreted one has one."""
    paths: dict[int, str] = {}
    for path, part in _walk(algorithm, type(algorithm).__name__, set()):
        if _can_change(part) and paths.setdefault(id(part), path) != path:
            raise CompileError(
                f"{paths[id(part)]} and {path} are one {type(part).__name__}, and compiled copies cannot share it."
                f" Give each its own, share it in reset, make it read-only or a frozen dataclass, {OR_INTERPRET}"
            )


def _can_change(part: object) -> bool:
    if isinstance(part, np.ndarray):
        return part.size > 0 and part.flags.writeable
    if dataclasses.is_dataclass(part) and part.__dataclass_params__.frozen:  # type: ignore[union-attr]
        return any(map(_can_change, state_of(part).values()))
    return isinstance(part, list | dict | deque) or is_object(type(part))


def nudge(algorithm: object, luck: np.random.Generator) -> None:
    """Change the last bits of its floats. Whole ones are counts, which rounding leaves alone."""
    for _, owner in list(_walk(algorithm, "", set())):
        if isinstance(owner, np.ndarray) and owner.dtype.kind == "f" and owner.flags.writeable:
            size = max(_LAST_BITS, 4 * float(np.finfo(owner.dtype).eps))
            owner *= 1 + size * luck.uniform(-1, 1, owner.shape) * (owner != np.rint(owner))
        for key, part in _parts(owner).items() if not isinstance(owner, tuple) else ():
            if isinstance(part, float) and not part.is_integer():
                nudged = part * (1 + _LAST_BITS * luck.uniform(-1, 1))
                object.__setattr__(owner, key, nudged) if is_object(type(owner)) else owner.__setitem__(key, nudged)


def first_difference(plain: object, compiled: object) -> str | None:
    """The first number or array that differs by more than rounding."""
    theirs = dict(_walk(compiled, "self", set()))
    for path, own in _walk(plain, "self", set()):
        if isinstance(own, Real | np.ndarray) and path in theirs and theirs[path] is not None:
            one, other = np.asarray(own, np.float64), np.asarray(theirs[path], np.float64)
            if one.shape != other.shape or not np.allclose(one, other, rtol=1e-9, atol=1e-12, equal_nan=True):
                return f"{path} as {theirs[path]!s:.60}, not {own!s:.60}"
    return None


def lines_of(algorithm: object, method: str) -> str:
    """Where the user wrote this method, or the one that a wrapper's method of that name calls."""
    names = {"observe": ["observe", "update"], "act": ["act", "choose"]}.get(method, [method])
    owners = [type(part) for part in objects_in(algorithm) if not is_ours(type(part))]
    functions = [function_of(getattr(cls, name)) for cls in owners for name in names if hasattr(cls, name)]
    for function in functions:
        if not is_ours(function):
            code = function.__code__
            last = max(line or 0 for *_, line in code.co_lines())
            return f"{code.co_filename}, line {code.co_firstlineno} to {last}, {function.__qualname__}"
    return owners[0].__name__
