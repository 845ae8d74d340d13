"""Turns a plain function, and the plain functions that it calls, into ones that Numba can compile."""

from types import CellType, FunctionType, ModuleType
from typing import Any

import numba

from delayed_bandit_env.compilation.pipelines import OPTIONS
from delayed_bandit_env.compilation.sources import digest, is_source, names_in, plain

_helpers: dict[str, Any] = {}


def options(function: FunctionType) -> dict[str, Any]:
    # NumPy's error model, because interpreted code that divides NumPy numbers by zero carries on too.
    return {"error_model": "numpy", **OPTIONS[getattr(function, "_mark", "")]}


def translate(function: FunctionType, key: str) -> FunctionType:
    """A copy of `function` whose helpers are compiled too. `key` goes into its machine-code symbol."""
    copy = _blank_copy(function, key)
    _link(copy, function)
    return copy


def _blank_copy(function: FunctionType, key: str) -> FunctionType:
    cells = tuple(CellType() for _ in function.__closure__ or ())
    # Cached code finds its globals again by module name, so name a module that is always loaded.
    copy = FunctionType(function.__code__, {"__name__": __name__}, None, function.__defaults__, cells)
    copy.__qualname__ = f"{function.__name__}_{key}"
    return copy


def _link(copy: FunctionType, function: FunctionType) -> None:
    names = names_in(function.__code__)
    copy.__globals__.update(_resolve_all(function.__globals__, names, set()))
    for cell, original in zip(copy.__closure__ or (), function.__closure__ or (), strict=True):
        cell.cell_contents = _resolve(original.cell_contents, names, set())


def _resolve_all(namespace: dict[str, Any], names: list[str], inside: set[ModuleType]) -> dict[str, Any]:
    return {name: _resolve(namespace[name], names, inside) for name in names if name in namespace}


def _resolve(value: Any, names: list[str], inside: set[ModuleType]) -> Any:
    value = plain(value)
    if not is_source(value) or value in inside:
        return value
    if isinstance(value, ModuleType):
        stand_in = ModuleType(value.__name__)
        vars(stand_in).update(_resolve_all(vars(value), names, inside | {value}))
        return stand_in
    key = digest(value)
    if key not in _helpers:
        copy = _blank_copy(value, key)
        _helpers[key] = numba.njit(copy, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options(value))
        _link(copy, value)  # after it is stored, so that a recursive function finds itself
    return _helpers[key]
