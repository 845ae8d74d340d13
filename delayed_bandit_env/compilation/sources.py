"""Finds all the code that goes into a compiled function, so that the cache can be keyed by it.

Numba's own cache watches one file only. A digest here covers a function's bytecode and every function,
constant and module attribute that it names, as they are in memory now.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from delayed_bandit_env.compilation import primitives

_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "scipy"}


def is_source(thing: object) -> bool:
    """Whether this is a function or module to compile from its code, and not one that Numba knows."""
    if not isinstance(thing, FunctionType | ModuleType):
        return False
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    return name != primitives.__name__ and name.partition(".")[0] not in _LIBRARIES


def plain(thing: Any) -> Any:
    """The Python function behind a Numba one; anything else as it is."""
    return thing.py_func if type(thing).__name__ == "CPUDispatcher" else thing


def names_in(code: CodeType) -> list[str]:
    inner = [name for const in code.co_consts if isinstance(const, CodeType) for name in names_in(const)]
    return sorted({*code.co_names, *inner})


def members(cls: type) -> dict[str, FunctionType | property]:
    """A class's methods and properties, inherited ones included."""
    found = {name: member for base in reversed(cls.__mro__[:-1]) for name, member in vars(base).items()}
    return {
        name: member
        for name, member in found.items()
        if isinstance(member, FunctionType | property) and not name.startswith("__")
    }


def digest(*things: object) -> str:
    text = "\0".join(part for thing in things for part in _describe(thing, [], set()))
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _describe(thing: Any, names: list[str], seen: set[object]) -> Iterator[str]:
    thing = plain(thing)
    if isinstance(thing, str | int | float | None):
        yield repr(thing)
    elif isinstance(thing, property):
        yield from _describe(thing.fget, names, seen)
    elif isinstance(thing, FunctionType) and is_source(thing):
        yield f"{thing.__qualname__} {getattr(thing, '_mark', '')}"
        if thing not in seen:
            seen.add(thing)
            names = names_in(thing.__code__)
            used = [thing.__globals__[name] for name in names if name in thing.__globals__]
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            yield from _describe((thing.__code__, thing.__defaults__, *used, *cells), names, seen)
    elif isinstance(thing, ModuleType) and is_source(thing):
        if (visit := (thing, *names)) not in seen:
            seen.add(visit)
            yield from _describe([vars(thing)[name] for name in names if name in vars(thing)], names, seen)
    elif isinstance(thing, CodeType):
        yield f"{thing.co_code.hex()} {thing.co_names} {thing.co_varnames} {thing.co_argcount}"
        yield from _describe(thing.co_consts, names, seen)
    elif isinstance(thing, tuple | list):
        yield f"{len(thing)} of {getattr(thing, '_fields', '')}"
        for item in thing:
            yield from _describe(item, names, seen)
    elif isinstance(thing, np.ndarray):
        yield f"{thing.dtype} {thing.shape} {hashlib.blake2b(thing.tobytes()).hexdigest()}"
    elif type(thing).__module__.startswith("numba.") and hasattr(thing, "__wrapped__"):
        yield from _describe(thing.__wrapped__, names, seen)
    elif isinstance(thing, EnumMeta):
        yield repr(thing.__members__)
    elif inspect.isclass(thing) or inspect.isroutine(thing) or inspect.ismodule(thing):
        fields = getattr(thing, "_fields", ""), getattr(thing, "_field_defaults", "")
        yield f"{getattr(thing, '__module__', '')}.{thing.__name__} {fields}"
    else:
        yield repr(sorted(thing, key=repr) if isinstance(thing, frozenset) else thing)
