"""Operators that Numba lacks: on special methods, with a list or None as an index, and NumPy's on a list."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite.ir import IRBuilder
from numba.core import imputils, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import lower_builtin

from delayed_bandit_env.compilation.intrinsics import implements, intrinsic
from delayed_bandit_env.compilation.kinds import Deque, Struct, unwrapped


def _forward(function: Callable[..., Any], special: str, call: Callable[..., Any]) -> None:
    def choose(instance: object, *_: object) -> Any:
        return call if isinstance(instance, Struct) and hasattr(instance.source, special) else None

    implements(function)(choose)


_forward(len, "__len__", lambda instance: instance.__len__())
_forward(operator.getitem, "__getitem__", lambda instance, key: instance.__getitem__(key))
_forward(operator.setitem, "__setitem__", lambda instance, key, value: instance.__setitem__(key, value))
_forward(operator.contains, "__contains__", lambda instance, item: instance.__contains__(item))


@implements(bool)
def _truth(value: types.Type) -> Callable[..., object] | None:
    if isinstance(value, Struct) and hasattr(value.source, "__bool__"):
        return lambda value: value.__bool__()
    if isinstance(value, types.DictType) or (isinstance(value, Struct) and hasattr(value.source, "__len__")):
        return lambda value: len(value) > 0
    return (lambda value: True) if isinstance(value, Struct) else None


@implements(operator.not_)
def _untruth(value: types.Type) -> Callable[..., object] | None:
    return (lambda value: not bool(value)) if isinstance(value, Struct | types.DictType | types.List) else None


@intrinsic
def _present(_: object, index: Any) -> tuple[Signature, Callable[..., object]]:
    """An index that may be None, or a tuple with such, as the index that it is."""
    kind = types.BaseTuple.from_types([*map(unwrapped, index)]) if isinstance(index, types.BaseTuple) else index.type

    def codegen(context: Any, builder: Any, _: object, args: Any) -> Any:
        return imputils.impl_ret_borrowed(context, builder, kind, context.cast(builder, args[0], index, kind))

    return kind(index), codegen


def _may_be_none(container: object, index: object) -> bool:
    parts = index if isinstance(index, types.BaseTuple) else [index]
    return isinstance(container, types.Array | types.List) and any(isinstance(own, types.Optional) for own in parts)


@implements(operator.getitem, boundscheck=True)
def _get_at_optional(container: types.Type, index: types.Type) -> Callable[..., object] | None:
    return (lambda container, index: container[_present(index)]) if _may_be_none(container, index) else None


@implements(operator.setitem, boundscheck=True)
def _set_at_optional(container: object, index: object, value: object) -> Callable[..., object] | None:
    def set_item(container: Any, index: Any, value: Any) -> None:
        container[_present(index)] = value

    return set_item if _may_be_none(container, index) else None


@implements(operator.getitem, boundscheck=True)
def _get_at_list(container: types.Type, index: types.Type) -> Callable[..., object] | None:
    fits = isinstance(container, types.Array) and isinstance(index, types.List)
    return (lambda container, index: container[np.array(index)]) if fits else None


@implements(operator.setitem, boundscheck=True)
def _set_at_list(container: object, index: object, value: object) -> Callable[..., object] | None:
    def set_items(container: Any, index: Any, value: Any) -> None:
        container[np.array(index)] = value

    return set_items if isinstance(container, types.Array) and isinstance(index, types.List) else None


def _iterate(context: BaseContext, builder: IRBuilder, signature: Signature, args: object) -> Any:
    (kind,) = signature.args
    items = kind.field_dict["items"]
    listed = context.compile_internal(builder, lambda ring: ring.as_list(), items(kind), args)
    walk = context.get_function("getiter", signature.return_type(items))(builder, [listed])
    context.nrt.decref(builder, items, listed)
    return walk


lower_builtin("getiter", Deque)(_iterate)


def _accept_sequences(function: Callable[..., Any], *kinds: type) -> None:
    def choose(values: object) -> Any:
        return (lambda values: function(np.array([value for value in values]))) if isinstance(values, kinds) else None  # noqa: C416

    implements(function)(choose)


_function: Callable[..., Any]
for _function in (np.mean, np.median, np.std, np.var, np.sum, np.max, np.min, np.argmax, np.argmin, np.argsort):
    _accept_sequences(_function, types.List, Deque)
for _function in (np.array, np.asarray):
    _accept_sequences(_function, Deque)


def _accept_iterables(function: Callable[..., Any]) -> None:
    def choose(values: object) -> Any:
        unlisted = isinstance(
            values, Deque | types.DictType | types.DictValuesIterableType | types.DictKeysIterableType
        )
        return (lambda values: function(list(values))) if unlisted else None

    implements(function)(choose)


for _function in (sum, sorted):
    _accept_iterables(_function)


@implements(any)
def _any(values: types.Type) -> Callable[..., object] | None:
    return lambda values: len([1 for value in values if value]) > 0


@implements(all)
def _all(values: types.Type) -> Callable[..., object] | None:
    return lambda values: len([1 for value in values if not value]) == 0
