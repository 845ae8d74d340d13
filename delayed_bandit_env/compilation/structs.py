"""Gives each marked class a Numba type: its annotated fields as a struct, and its own methods."""

import functools
import inspect
import typing
from typing import Annotated, Any, ClassVar, TypeVar, get_args, get_origin

import numba
import numpy as np
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import NativeValue, box, overload_attribute, overload_method, unbox

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation.functions import options, translate
from delayed_bandit_env.compilation.marks import is_marked
from delayed_bandit_env.compilation.memory import define_fields
from delayed_bandit_env.compilation.primitives import BROADCAST
from delayed_bandit_env.compilation.sources import digest, members
from delayed_bandit_env.protocols import Problem

_HANDLE = types.MemInfoPointer(types.voidptr)
_FIXED_TYPES = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    np.random.Generator: types.NumPyRandomGeneratorType("NumPyRandomGeneratorType"),
    Problem: numba.typeof(Problem(1, 1)),
}
_structs: dict[str, "Struct"] = {}


class CompileError(InputError):
    """A class marked `@compilable` uses something that Numba cannot compile."""


class Struct(types.StructRef):  # type: ignore[misc]
    """The type of one class with one set of field types. Its name has a digest of all the code inside."""

    source: ClassVar[type]

    def __reduce__(self) -> tuple[Any, ...]:
        return _struct_named, (type(self).__name__,)


def _struct_named(name: str) -> Struct:
    return _structs[name]


def _code_digest(cls: type) -> str:
    return digest(cls.__module__, [*members(cls).items()])


# An agent's code is read again at each use, in case it was patched. The run loop's is read once.
_ENGINE = ("delayed_bandit_env.game.", "delayed_bandit_env.logs.", "delayed_bandit_env.evaluation.")
_engine_digest = functools.cache(_code_digest)


def struct_of(instance: object) -> Struct:
    with global_compiler_lock:
        return _struct_of(instance)


def _struct_of(instance: object) -> Struct:
    cls: Any = type(instance)
    fields = _field_types(instance)
    code = _engine_digest(cls) if cls.__module__.startswith(_ENGINE) else _code_digest(cls)
    key = digest(code, " ".join(f"{name}: {kind}" for name, kind in fields))
    name = f"{cls.__name__}_{key}"
    if name not in _structs:
        type_class = type(name, (Struct,), {"source": cls})
        define_fields(type_class)
        for method, member in members(cls).items():
            _add_member(type_class, method, member, key)
        _structs[name] = type_class(fields)
        _structs[name].name = name
    return _structs[name]


def _add_member(type_class: type, name: str, member: Any, key: str) -> None:
    is_property = isinstance(member, property)
    function = member.fget if is_property else member
    overload = overload_attribute if is_property else overload_method
    translated = translate(function, key)

    def implementation(*_: Any, **__: Any) -> Any:
        return translated

    implementation.__signature__ = inspect.signature(translated)  # type: ignore[attr-defined]
    overload(type_class, name, strict=False, jit_options=options(function))(implementation)


@functools.cache
def annotations(cls: type) -> dict[str, Any]:
    hints = typing.get_type_hints(cls, include_extras=True)
    return {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def _field_types(instance: object) -> list[tuple[str, Any]]:
    """Types come from the annotations, so that a `float` field which holds 0 is still a float."""
    cls: Any = type(instance)
    hints = annotations(cls)
    if unannotated := vars(instance).keys() - hints.keys():
        raise CompileError(f"{cls.__name__} is @compilable, so annotate its field {min(unannotated)!r}")
    objects = {id(value): value for value in vars(instance).values() if is_marked(type(value))}
    kinds = {key: struct_of(value) for key, value in objects.items()}
    held = {name: kinds[id(value)] for name, value in vars(instance).items() if id(value) in kinds}
    variables = {hints[name]: kind for name, kind in held.items() if isinstance(hints[name], TypeVar)}
    fields = []
    for name, hint in hints.items():
        kind = held.get(name) or _type_of(hint, getattr(instance, name, None), variables)
        if kind is None:
            raise CompileError(
                f"cannot compile the field {cls.__name__}.{name}: {hint}. Use int, float, bool, str, NDArray,"
                " list, Generator, Problem, or a @compilable object that __init__ sets"
            )
        fields.append((name, kind))
    return fields


def _type_of(hint: Any, value: Any, variables: dict[Any, Struct]) -> Any:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Annotated and args[1] == BROADCAST:
        return _type_of(args[0], value, variables).copy(layout="A", readonly=True)
    if origin is Annotated:
        return numba.from_dtype(np.dtype(args[1]))[::1]
    if np.ndarray in (hint, origin) or origin is np.typing.NDArray:
        return _array_type(args, value)
    if origin is list:
        item = _type_of(args[0], None, variables)
        return item and types.List(item)
    if hint is str and isinstance(value, str):
        return types.literal(value)
    if hint is not Problem and isinstance(value, tuple):
        return numba.typeof(value)
    return _FIXED_TYPES.get(hint) or variables.get(hint)


def _array_type(args: tuple[Any, ...], value: Any) -> Any:
    """What the annotation leaves open comes from the value, or else is one dimension of float64."""
    example = value if isinstance(value, np.ndarray) else np.empty(0)
    return _array_type_like(args, example.ndim, example.dtype)


@functools.cache
def _array_type_like(args: tuple[Any, ...], usual_ndim: int, usual_dtype: Any) -> Any:
    shape = get_args(args[0]) if args else ()
    ndim = len(shape) if shape and ... not in shape else usual_ndim
    scalar = (get_args(args[-1]) or args[-1:])[0] if args else Any
    dtype = usual_dtype if scalar is Any else np.dtype(scalar)
    return types.Array(numba.from_dtype(dtype), ndim, "C")


# Python holds a compiled object by its bare memory handle, which is the cheapest thing to pass back in.
def _box(kind: Struct, value: Any, c: Any) -> Any:
    return c.box(_HANDLE, cgutils.create_struct_proxy(kind)(c.context, c.builder, value=value).meminfo)


def _unbox(kind: Struct, handle: Any, c: Any) -> Any:
    struct = cgutils.create_struct_proxy(kind)(c.context, c.builder)
    struct.meminfo = c.unbox(_HANDLE, handle).value
    return NativeValue(struct._getvalue())


box(Struct)(_box)
unbox(Struct)(_unbox)
