"""Turns a plain function, and the plain functions that it calls, into ones that Numba can compile.

Each is compiled in one of two ways. Checked code does what Python does, or raises. Unchecked code honours the
marks `@hot` and `@cold`, and is for this package's functions where every caller is this package's too.
"""

import inspect
from types import CellType, FunctionType, ModuleType
from typing import Any

import numba

from delayed_bandit_env.compilation.classes import is_ours, names_in
from delayed_bandit_env.compilation.kinds import ClassStandIn
from delayed_bandit_env.compilation.pipelines import OPTIONS
from delayed_bandit_env.compilation.sources import closure_of, contents, digest, is_recursive, is_source, plain

_helpers: dict[str, Any] = {}


def options(function: FunctionType, checked: bool) -> dict[str, Any]:
    # NumPy's error model, because interpreted code that divides NumPy numbers by zero carries on too.
    return {"error_model": "numpy", **OPTIONS["checked" if checked else getattr(function, "_mark", "")]}


def translate(function: FunctionType, key: str, checked: bool) -> FunctionType:
    """A copy of `function` whose helpers are compiled too. `key` goes into its machine-code symbol."""
    copy = _blank_copy(function, key)
    _link(copy, function, checked)
    return copy


def helper(function: FunctionType, checked: bool) -> Any:
    """`function` as something that compiled code can call."""
    checked = checked or not is_ours(function)
    key = digest(function, checked)
    if key not in _helpers:
        copy = _blank_copy(function, key)
        _helpers[key] = numba.njit(copy, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options(function, checked))
        _link(copy, function, checked)  # after it is stored, so that a recursive function finds itself
        if is_recursive(function):
            copy.stands_alone = True  # type: ignore[attr-defined]
    return _helpers[key]


def _blank_copy(function: FunctionType, key: str) -> FunctionType:
    cells = tuple(CellType() for _ in function.__closure__ or ())
    code, defaults, keywords = function.__code__, function.__defaults__ or (), function.__kwdefaults__ or {}
    if keywords and len(keywords) == code.co_kwonlyargcount and not code.co_flags & inspect.CO_VARARGS:
        # Numba knows no defaults of keyword-only arguments, so make them ordinary ones.
        code = code.replace(co_argcount=code.co_argcount + len(keywords), co_kwonlyargcount=0)
        defaults = (*defaults, *keywords.values())
    # Cached code finds its globals again by module name, so name a module that is always loaded.
    copy = FunctionType(code, {"__name__": __name__}, None, defaults or None, cells)
    copy.__qualname__ = f"{function.__name__}_{key}"
    copy.original = function  # type: ignore[attr-defined]
    return copy


def _link(copy: FunctionType, function: FunctionType, checked: bool) -> None:
    names = names_in(function.__code__)
    copy.__globals__.update(_resolve_all(function.__globals__, names, checked, set()))
    if is_ours(function):
        copy.__globals__["CHECKING"] = checked
    enclosed = _resolve_all(closure_of(function), [*names, *function.__code__.co_freevars], checked, set())
    for name, cell in zip(function.__code__.co_freevars, copy.__closure__ or (), strict=True):
        cell.cell_contents = enclosed.get(name)


def _resolve_all(namespace: dict[str, Any], names: list[str], checked: bool, inside: set[object]) -> dict[str, Any]:
    return {name: _resolve(namespace[name], names, checked, inside) for name in names if name in namespace}


def _resolve(value: object, names: list[str], checked: bool, inside: set[object]) -> Any:
    value = plain(value)
    if not is_source(value) or value in inside:
        return value
    if isinstance(value, FunctionType):
        return helper(value, checked)
    stand_in = ClassStandIn(value) if isinstance(value, type) else ModuleType(value.__name__)
    vars(stand_in).update(_resolve_all(contents(value), names, checked, inside | {value}))
    return stand_in
