"""Turns a plain function, and the plain functions that it calls, into ones that Numba can compile."""

from types import CellType, FunctionType, ModuleType
from typing import Any

import numba
from llvmlite import ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes

from delayed_bandit_env.compilation.sources import digest, is_source, names_in, plain

_helpers: dict[str, Any] = {}


def options(function: FunctionType) -> dict[str, Any]:
    if hasattr(function, "_hot"):
        return {"error_model": "numpy", "forceinline": True, "pipeline_class": _HotCompiler}
    return {"error_model": "numpy", "boundscheck": True}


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


class _HotLower(lowering.Lower):  # type: ignore[misc]
    """Drops the atomic reference counting around each use of a field, which costs more than an agent."""

    def post_lower(self) -> None:
        for block in self.function.blocks:
            block.instructions = [step for step in block.instructions if not _counts_references(step)]
        super().post_lower()


def _counts_references(instruction: Any) -> bool:
    return isinstance(instruction, ir.CallInstr) and instruction.callee.name in ("NRT_incref", "NRT_decref")


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _HotLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "hot_lowering"
    lowering_class = _HotLower


class _HotCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_HotLowering if step is typed_passes.NativeLowering else step, about)
            for step, about in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]
