"""Copies a function with all that it could remember."""

import contextlib
import copy
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

from delayed_bandit_env.compilation.classes import names_in
from delayed_bandit_env.players.ownership import is_users
from delayed_bandit_env.players.tensors import copy_module, is_module


def private_copy(thing: object, memo: dict[int, Any]) -> Any:
    """Like `deepcopy`, but a user's function gets its own closure, defaults and globals.

    What cannot be copied is shared.
    """
    if id(thing) in memo:
        return memo[id(thing)]
    if isinstance(thing, partial):
        return partial(
            private_copy(thing.func, memo), *private_copy(thing.args, memo), **private_copy(thing.keywords, memo)
        )
    if is_module(thing):
        return copy_module(thing, memo)
    if isinstance(thing, MethodType) and is_module(thing.__self__):
        return MethodType(thing.__func__, copy_module(thing.__self__, memo))
    if isinstance(thing, FunctionType):
        return _copy_function(thing, memo) if is_users(thing.__module__) else thing
    a_librarys_function = callable(thing) and not isinstance(thing, MethodType) and not is_users(type(thing).__module__)
    if not isinstance(thing, ModuleType) and not a_librarys_function:
        with contextlib.suppress(Exception):
            return copy.deepcopy(thing, memo)
    return thing


def _copy_function(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    namespace = memo.setdefault(id(function.__globals__), dict(function.__globals__))
    cells = tuple(memo.setdefault(id(cell), CellType()) for cell in function.__closure__ or ())
    twin = memo[id(function)] = FunctionType(function.__code__, namespace, function.__name__, None, cells)
    twin.__qualname__, twin.__module__ = function.__qualname__, function.__module__
    twin.__defaults__, twin.__kwdefaults__ = (
        private_copy(function.__defaults__, memo),
        private_copy(function.__kwdefaults__, memo),
    )
    vars(twin).update(private_copy(vars(function), memo))
    for name in function.__globals__.keys() & names_in(function.__code__):
        namespace[name] = private_copy(function.__globals__[name], memo)
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # a cell may be empty
            cell.cell_contents = private_copy(original.cell_contents, memo)
    return twin
