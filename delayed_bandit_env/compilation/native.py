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
    converters, lists = _layout(kind)
    try:
        values = tuple([convert(getattr(instance, name, None)) for name, convert in converters])
    except _NotWhole as error:
        raise CompileError(f"a field of {type(instance).__name__} is annotated as int, but holds {error}") from None
    handle = _constructor(kind)(values)
    for name, item_kind in lists:
        for item in getattr(instance, name, ()):
            _appender(kind, name)(handle, _pack(item, item_kind) if isinstance(item_kind, Struct) else item)
    return handle


@functools.cache
def _layout(kind: Struct) -> tuple[list[tuple[str, Callable[[Any], Any]]], list[tuple[str, Any]]]:
    fields = kind.field_dict.items()
    lists = [(name, field.dtype) for name, field in fields if isinstance(field, types.List)]
    return [(name, _converter(field)) for name, field in fields], lists


def _converter(field: Any) -> Callable[[Any], Any]:
    """From an attribute, or None where `reset` has yet to set it, to what the constructor takes."""
    if isinstance(field, Struct):
        return lambda value: _pack(value, field)
    if isinstance(field, types.List | types.StringLiteral):
        return lambda value: None
    if isinstance(field, types.Array):
        empty = np.empty((0,) * field.ndim, as_dtype(field.dtype))
        order: Any = "C" if field.mutable else None
        return lambda value: empty if value is None else np.asarray(value, empty.dtype, order)
    if isinstance(field, types.NumPyRandomGeneratorType):
        return lambda value: value or _UNSET_GENERATOR
    if isinstance(field, types.BaseTuple):
        return lambda value: Problem(1, 1) if value is None else value
    return _whole if isinstance(field, types.Integer) else lambda value: value or 0


class _NotWhole(Exception):
    pass


def _whole(value: Any) -> int:
    if value and value != int(value):
        raise _NotWhole(value)
    return int(value or 0)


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
