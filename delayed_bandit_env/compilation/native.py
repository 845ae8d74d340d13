"""Moves marked objects into compiled memory and back, and calls their methods there."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.experimental import structref
from numba.np.numpy_support import as_dtype

from delayed_bandit_env.compilation.intrinsics import fields_of, fill, stored
from delayed_bandit_env.compilation.kernels import kernel
from delayed_bandit_env.compilation.sources import members
from delayed_bandit_env.compilation.structs import CompileError, Struct, struct_of
from delayed_bandit_env.protocols import Problem

_UNSET_GENERATOR = np.random.default_rng(0)


class Native:
    """The compiled twin of an object. It shares the object's arrays."""

    def __init__(self, instance: object, kind: Struct | None = None) -> None:
        """Pass the `kind` of an earlier twin of the same shape to save looking at the code again."""
        self.kind = kind or struct_of(instance)
        self.handle = _pack(instance, self.kind)

    def method(self, name: str, *examples: Any, nogil: bool = False) -> Callable[..., Any]:
        """A method, for arguments typed exactly like `examples`. Pass a twin as its `handle`."""
        arg_types = [item.kind if isinstance(item, Native) else numba.typeof(item) for item in examples]
        return functools.partial(_entry(self.kind, name, tuple(arg_types), nogil), self.handle)

    def to_python(self) -> Any:
        return _unpack(self.handle, self.kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return Native, (self.to_python(),)


@functools.cache
def _entry(kind: Struct, name: str, arg_types: tuple[Any, ...], nogil: bool) -> Callable[..., Any]:
    return kernel(members(kind.source)[name], kind, *arg_types, nogil=nogil)


def _pack(instance: object, kind: Struct) -> Any:
    fields = kind.field_dict.items()
    handle = _constructor(kind)(tuple(_field_value(instance, name, field) for name, field in fields))
    for name, field in fields:
        if isinstance(field, types.List):
            for item in getattr(instance, name, ()):
                value = _pack(item, field.dtype) if isinstance(field.dtype, Struct) else item
                _appender(kind, name)(handle, value)
    return handle


def _field_value(instance: object, name: str, field: Any) -> Any:
    value = getattr(instance, name, None)
    if isinstance(field, Struct):
        return _pack(value, field)
    if isinstance(field, types.List | types.StringLiteral):
        return None
    if isinstance(field, types.Array):
        if value is None:
            return np.empty((0,) * field.ndim, as_dtype(field.dtype))
        return np.require(value, as_dtype(field.dtype), ["C", "W"] if field.mutable else [])
    if isinstance(field, types.NumPyRandomGeneratorType):
        return value or _UNSET_GENERATOR
    if isinstance(field, types.NamedTuple):
        return value or Problem(1, 1)
    if isinstance(field, types.Integer) and value is not None and value != int(value):
        raise CompileError(f"{type(instance).__name__}.{name} is annotated as int, but holds {value}")
    return 0 if value is None else value


def _unpack(handle: Any, kind: Struct) -> Any:
    instance: Any = object.__new__(kind.source)
    for (name, field), value in zip(kind.field_dict.items(), _reader(kind)(handle), strict=True):
        if isinstance(field, Struct):
            value = _unpack(value, field)
        elif isinstance(field, types.List) and isinstance(field.dtype, Struct):
            value = [_unpack(item, field.dtype) for item in value]
        elif isinstance(field, types.StringLiteral):
            value = field.literal_value
        vars(instance)[name] = value
    return instance


@functools.cache
def _constructor(kind: Struct) -> Callable[..., Any]:
    def construct(values: tuple[Any, ...]) -> Any:
        struct = structref.new(kind)
        fill(struct, values)
        return struct

    given = [types.none if isinstance(field, types.List) else stored(field) for field in kind.field_dict.values()]
    return kernel(construct, types.Tuple(given))


@functools.cache
def _appender(kind: Struct, name: str) -> Callable[..., Any]:
    return kernel(lambda struct, item: getattr(struct, name).append(item), kind, kind.field_dict[name].dtype)


@functools.cache
def _reader(kind: Struct) -> Callable[..., Any]:
    return kernel(lambda struct: fields_of(struct), kind)
