"""Finds all the code that goes into a compiled function, so that the cache can be keyed by it.

Numba's own cache watches one file only. A digest here covers a function's bytecode and every function,
constant and module attribute that it names, as they are in memory now.
"""

import functools
import hashlib
import inspect
import sys
from collections.abc import Iterator
from enum import Enum, EnumMeta
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np

from delayed_bandit_env.compilation import primitives
from delayed_bandit_env.compilation.classes import constants, function_of, is_ours, members, names_in

_LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "scipy"}
_NUMBA = ("numba.experimental.jitclass.base",)


def is_source(thing: object) -> bool:
    """Whether this is a function, module or class to compile from its code, and not one that Numba knows."""
    if not isinstance(thing, FunctionType | ModuleType | type):
        return False
    if isinstance(thing, type) and (
        issubclass(thing, BaseException | tuple | Enum) or type(thing).__module__ in _NUMBA
    ):
        return False
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__ or ""
    return name != primitives.__name__ and name.partition(".")[0] not in _LIBRARIES


def plain(thing: Any) -> Any:
    """The Python function behind a Numba one, unless declared types change what it does; anything else as it is."""
    is_numbas = type(thing).__name__ == "CPUDispatcher"
    return thing.py_func if is_numbas and thing._can_compile and not thing.locals else thing


def contents(thing: ModuleType | type) -> dict[str, Any]:
    """What compiled code can reach through a module's or a class's name."""
    if isinstance(thing, ModuleType):
        return vars(thing)
    return constants(thing) | {name: function_of(member) for name, member in members(thing).items()}


def closure_of(function: FunctionType) -> dict[str, Any]:
    """Without `__class__`, which only `super()` reads."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if name != "__class__"}


def digest(*things: object) -> str:
    text = "\0".join(part for thing in things for part in _describe(thing, [], set()))
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def names_reached(things: object) -> set[str]:
    """Every global and attribute that these functions name, and those that they call."""
    return {name for function in _functions_reached(things, []) for name in names_in(function.__code__)}


def is_recursive(function: FunctionType) -> bool:
    names = names_in(function.__code__)
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    return function in _functions_reached([*used, *closure_of(function).values()], names)


def _functions_reached(things: object, names: list[str]) -> set[FunctionType]:
    seen: set[object] = set()
    list(_describe(things, names, seen))
    return {thing for thing in seen if isinstance(thing, FunctionType)}


@functools.lru_cache(4096)
def _code_digest(code: CodeType) -> str:
    return digest(
        code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_argcount, code.co_consts
    )


def _describe(thing: object, names: list[str], seen: set[object]) -> Iterator[str]:
    thing = plain(thing)
    if isinstance(thing, (str, int, float, NoneType)):
        yield repr(thing)
    elif isinstance(thing, property | staticmethod | classmethod) or hasattr(thing, "unlocked"):
        yield type(thing).__name__
        yield from _describe(function_of(thing), names, seen)
    elif isinstance(thing, FunctionType) and is_source(thing):
        yield f"{thing.__qualname__} {getattr(thing, '_mark', '')}"
        if thing not in seen:
            seen.add(thing)
            names = names_in(thing.__code__)
            used = [thing.__globals__[name] for name in names if name in thing.__globals__]
            cells = closure_of(thing).values()
            if not is_ours(thing):  # errors name their line
                yield f"{thing.__code__.co_filename} {thing.__code__.co_firstlineno} {thing.__code__.co_linetable!r}"
            yield f"{_code_digest(thing.__code__)} {len(used)}"
            for part in (*(thing.__defaults__ or ()), *(thing.__kwdefaults__ or {}).values(), *used, *cells):
                yield from _describe(part, names, seen)
    elif is_source(thing):
        yield thing.__name__
        if (visit := (thing, *names)) not in seen:
            seen.add(visit)
            reachable = contents(thing)
            yield from _describe([reachable[name] for name in names if name in reachable], names, seen)
    elif isinstance(thing, CodeType):
        yield _code_digest(thing)
    elif isinstance(thing, tuple | list):
        yield f"{len(thing)} of {getattr(thing, '_fields', '')}"
        for item in thing:
            yield from _describe(item, names, seen)
    elif isinstance(thing, np.ndarray):
        yield f"{thing.dtype} {thing.shape} {hashlib.blake2b(thing.tobytes()).hexdigest()}"
    elif type(thing).__module__.startswith("numba.") and hasattr(thing, "__wrapped__"):
        if not getattr(thing, "_can_compile", True) or getattr(thing, "locals", None):
            yield f"{thing._can_compile or thing.nopython_signatures} {thing.locals} {thing.targetoptions}"
        yield from _describe(thing.__wrapped__, names, seen)
    elif isinstance(thing, EnumMeta):
        yield repr(thing.__members__)
    elif inspect.isclass(thing) or inspect.isroutine(thing) or inspect.ismodule(thing):
        fields = getattr(thing, "_fields", ""), getattr(thing, "_field_defaults", "")
        yield f"{getattr(thing, '__module__', '')}.{thing.__name__} {fields}"
    elif isinstance(thing, dict):  # Numba refuses it whatever it holds, and its text may differ in each process
        yield "a dict"
    else:
        yield repr(sorted(thing, key=repr) if isinstance(thing, set | frozenset) else thing)
