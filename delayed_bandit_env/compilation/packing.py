"""The Python side of `transfer.py`: checks each value against its type, and rebuilds objects from their fields."""

import functools
import operator
from collections import deque
from collections.abc import Callable
from numbers import Real
from typing import Any, get_args

import numpy as np
from numba.core import types
from numba.experimental import structref
from numba.np.numpy_support import as_dtype

from delayed_bandit_env.compilation.checked.deques import Ring
from delayed_bandit_env.compilation.classes import annotations, state_of
from delayed_bandit_env.compilation.errors import OR_INTERPRET, CompileError
from delayed_bandit_env.compilation.kernels import kernel
from delayed_bandit_env.compilation.kinds import Deque, Struct, flag_of
from delayed_bandit_env.compilation.structs import UNSET, Typed, default_of
from delayed_bandit_env.compilation.transfer import fill, spill

Memo = dict[Any, Any]
"""What has been moved already, so that an object in two places stays one object."""


_dtype = functools.cache(as_dtype)


class _Misfit(Exception):
    pass


def pack(instance: Any, kind: Struct, memo: Memo) -> Any:
    """The handle of a compiled twin. It shares the instance's arrays."""
    if isinstance(instance, Typed):
        return instance.handle  # type: ignore[attr-defined]
    if id(instance) not in memo:
        state = state_of(Ring(instance, instance.maxlen) if isinstance(kind, Deque) else instance)
        values, flags = [], []
        for name, field in _fields(kind):
            value = state[name] if name in state else default_of(type(instance), name)
            try:
                values.append(None if value is UNSET else _portable(value, field, memo))
            except (_Misfit, TypeError, OverflowError):
                raise CompileError(
                    f"the field {type(instance).__name__}.{name} is compiled as {_shown(field)}, but holds"
                    f" {value!r:.60}. Annotate it with the type of all that it holds, {OR_INTERPRET}"
                ) from None
            flags.append(value is not UNSET)
        given = (*values, *flags)
        memo[id(instance)] = _constructor(kind)(id(given))
    return memo[id(instance)]


def _portable(value: Any, kind: object, memo: Memo) -> Any:
    if isinstance(kind, types.Array):
        return _array(value, kind)
    if isinstance(kind, types.Boolean):
        return bool(_must(value, value in (False, True)))
    if isinstance(kind, types.Integer):
        return _must(whole := operator.index(value), kind.minval <= whole <= kind.maxval)
    if isinstance(kind, types.Float):
        return float(_must(value, isinstance(value, Real | np.bool_)))
    if isinstance(kind, types.Optional):
        return None if value is None else _portable(value, kind.type, memo)
    if isinstance(kind, Struct):
        classes = deque if isinstance(kind, Deque) else (kind.source, Typed)
        return pack(
            _must(value, isinstance(value, classes) or type(value).__name__ == kind.source.__name__), kind, memo
        )
    if isinstance(kind, types.List):
        return [_portable(item, kind.dtype, memo) for item in _must(value, type(value) is list)]
    if isinstance(kind, types.DictType):
        pair = types.Tuple([kind.key_type, kind.value_type])
        return [_portable(item, pair, memo) for item in _must(value, type(value) is dict).items()]
    if isinstance(kind, types.BaseTuple):
        _must(value, isinstance(value, tuple) and len(value) == len(kind))
        return tuple(_portable(item, own, memo) for item, own in zip(value, kind, strict=True))
    if isinstance(kind, types.NumPyRandomGeneratorType):
        return _must(value, isinstance(value, np.random.Generator))
    return _must(value, isinstance(value, getattr(kind, "instance_class", str)))


def _array(value: Any, kind: Any) -> Any:
    dtype = _dtype(kind.dtype)
    if type(value) is list:  # a buffer
        return np.array(value, dtype)
    if _must(value, isinstance(value, np.ndarray)).size == 0 and (value.dtype, value.ndim) != (dtype, kind.ndim):
        return np.empty((0,) * kind.ndim, dtype)
    _must(value, (value.dtype, value.ndim) == (dtype, kind.ndim))
    return value.copy() if kind.mutable and not value.flags.carray else value


def _must(value: object, fits: bool) -> Any:
    if not fits:
        raise _Misfit
    return value


def _shown(kind: types.Type) -> str:
    return str(kind.source.__name__ if isinstance(kind, Struct) else kind).replace("<iv=None>", "")


def unpack(handle: Any, kind: Struct, memo: Memo) -> Any:
    """A plain object with the twin's state. It shares the twin's arrays."""
    if handle.data not in memo:
        values: list[Any] = []
        _reader(kind)(handle, id(values))
        held = dict(zip(kind.field_dict, values, strict=True))
        instance = kind.source.__new__(kind.source)  # type: ignore[call-overload]
        for name, field in _fields(kind):
            if isinstance(field, types.StringLiteral):
                object.__setattr__(instance, name, field.literal_value)
            elif held.get(flag_of(name), held[name] is not None):
                value = _natural(held[name], field, memo)
                is_buffer = get_args(annotations(kind.source).get(name))[1:] in ((np.int32,), (np.float64,))
                object.__setattr__(instance, name, value.tolist() if is_buffer else value)
        memo[handle.data] = deque(instance.as_list(), instance.maxlen) if isinstance(kind, Deque) else instance
    return memo[handle.data]


def _natural(value: Any, kind: object, memo: Memo) -> Any:
    if value is None:
        return None
    if isinstance(kind, types.Optional):
        return _natural(value, kind.type, memo)
    if isinstance(kind, Struct):
        return unpack(value, kind, memo)
    if isinstance(kind, types.List):
        return [_natural(item, kind.dtype, memo) for item in value]
    if isinstance(kind, types.DictType):
        return {_natural(key, kind.key_type, memo): _natural(item, kind.value_type, memo) for key, item in value}
    if isinstance(kind, types.BaseTuple):
        items = [_natural(item, own, memo) for item, own in zip(value, kind, strict=True)]
        return kind.instance_class(*items) if isinstance(kind, types.BaseNamedTuple) else tuple(items)
    if isinstance(kind, types.Array):
        return memo.setdefault((value.ctypes.data, value.shape, value.dtype), value)
    return value


@functools.cache
def _fields(kind: Struct) -> list[tuple[str, Any]]:
    """Without the hidden ones."""
    fields = list(kind.field_dict.items())
    return fields[: len(fields) // 2] if kind.checked else fields


@functools.cache
def _constructor(kind: Struct) -> Callable[..., Any]:
    def construct(address: int) -> Any:
        struct = structref.new(kind)
        fill(struct, address)
        return struct

    return kernel(construct, types.intp, identity=["construct", kind.layout]).call


@functools.cache
def _reader(kind: Struct) -> Callable[..., Any]:
    return kernel(lambda struct, address: spill(struct, address), kind, types.intp, identity=["read", kind.layout]).call
