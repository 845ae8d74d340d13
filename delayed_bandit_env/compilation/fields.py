"""The Numba type of a field: from its annotation, and from the values seen in it where that leaves room."""

import functools
from collections import deque
from collections.abc import Callable, Sequence
from enum import Enum
from itertools import islice
from numbers import Integral, Real
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import numba
import numpy as np
from numba.core import types

from delayed_bandit_env.compilation.classes import annotations
from delayed_bandit_env.compilation.marks import is_object
from delayed_bandit_env.compilation.primitives import BROADCAST
from delayed_bandit_env.protocols import Problem

GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_FIXED = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    str: types.unicode_type,
    np.random.Generator: GENERATOR,
    Problem: numba.typeof(Problem(1, 1)),
}
_LOOKED_AT = 100
"""Items of each container. The rest are checked when they are moved into compiled memory."""


class Untyped(Exception):
    """The message says what to do about the field."""


class FieldTyper:
    """`of_objects(cls, instances)` and `of_deque(item_type)` make the types that have methods of their own."""

    def __init__(self, of_objects: Callable[[type, list[Any]], Any], of_deque: Callable[[Any], Any]) -> None:
        self.of_objects, self.of_deque = of_objects, of_deque

    def __call__(self, hint: object, seen: Sequence[Any]) -> Any:
        origin, args = get_origin(hint) or hint, get_args(hint)
        values = [value for value in seen if value is not None]
        if origin is Annotated:
            return self._annotated(args, seen)
        if origin in (Union, UnionType):
            choices = [choice for choice in args if choice is not type(None)]
            kind = self(choices[0] if len(choices) == 1 else float if set(choices) == {int, float} else Any, values)
            return types.Optional(kind) if len(choices) < len(args) else kind
        if values and is_object(type(values[0])):
            return self.of_objects(_one_class(values), values)
        if not _is_known(origin):
            origin, args = _class_seen(values), ()
        kind = self._known(origin, args, values)
        # None beside an annotation's type, as in `rng: Generator = None`, is no reason to refuse a class.
        return types.Optional(kind) if len(values) < len(seen) else kind

    def _annotated(self, args: tuple[Any, ...], seen: Sequence[Any]) -> Any:
        if args[1] is BROADCAST:
            return self(args[0], seen).copy(layout="A", readonly=True)
        return numba.from_dtype(np.dtype(args[1]))[::1] if args[1] in (np.int32, np.float64) else self(args[0], seen)

    def _known(self, origin: Any, args: tuple[Any, ...], values: list[Any]) -> Any:
        if origin in _FIXED:
            return _FIXED[origin]
        if origin in (np.ndarray, np.typing.NDArray):
            return _array(args, [value for value in values if isinstance(value, np.ndarray)])
        if is_object(origin):
            return self.of_objects(origin, [])
        if issubclass(origin, Enum):
            return numba.typeof(next(iter(origin)))
        if issubclass(origin, np.generic):
            return numba.from_dtype(np.dtype(origin))
        if strange := [value for value in values if not isinstance(value, origin)]:
            raise Untyped(f"it holds {strange[0]!r:.40}. Annotate it with that type")
        if issubclass(origin, tuple):
            return self._tuple(origin, args, values)
        items = [item for value in values for item in islice(value, _LOOKED_AT)]
        if origin is dict:
            held = [item for value in values for item in islice(value.values(), _LOOKED_AT)]
            key, value = args or (Any, Any)
            return _dict(self._item(key, items), self._item(value, held))
        item = self._item(args[0] if args else Any, items)
        return self.of_deque(item) if origin is deque else types.List(item)

    def _tuple(self, origin: Any, args: tuple[Any, ...], values: list[Any]) -> Any:
        cls = type(values[0]) if values else origin
        if hasattr(cls, "_fields"):
            args = tuple(annotations(cls).get(name, Any) for name in cls._fields)
        elif not args or ... in args:
            if len({len(value) for value in values}) != 1:
                raise Untyped("a tuple needs one length. Annotate each place, as in tuple[int, float], or use a list")
            args = (args[0] if args else Any,) * len(values[0])
        columns = [[value[place] for value in values if place < len(value)] for place in range(len(args))]
        return types.BaseTuple.from_types(list(map(self._item, args, columns)), cls if cls is not tuple else None)

    def _item(self, hint: object, seen: Sequence[Any]) -> Any:
        kind = self(hint, seen)
        if GENERATOR in (kind, getattr(kind, "type", None)):
            raise Untyped("a container cannot hold a generator. Keep the one that reset is given in a field of its own")
        return kind


def _dict(key: object, value: object) -> Any:
    if isinstance(key, types.Optional) or isinstance(value, types.Optional):
        raise Untyped("a dict cannot hold None. Leave such keys out")
    return types.DictType(key, value)


def _forbid_in_dict(key: Any, value: Any, numbas_rule: Any = types.containers._sentry_forbidden_types) -> None:
    """Numba forbids all lists as values, for the sake of those that it copies back to Python. A field's never are."""
    numbas_rule(key, None if isinstance(value, types.List) and not value.reflected else value)


types.containers._sentry_forbidden_types = _forbid_in_dict


def _is_known(origin: object) -> bool:
    if origin in (*_FIXED, np.ndarray, np.typing.NDArray, list, dict, deque):
        return True
    if not isinstance(origin, type) or origin in (np.floating, np.integer, np.number):
        return False
    return is_object(origin) or issubclass(origin, tuple | Enum | np.number | np.bool_)


def _class_seen(values: list[Any]) -> type:
    for plain, family in ((bool, bool | np.bool_), (int, Integral), (float, Real)):
        if values and all(isinstance(value, family) and not isinstance(value, Enum) for value in values):
            return plain
    if not values:
        raise Untyped("its type is unknown. Annotate it fully, as in `list[float]` or `int | None`")
    if not _is_known(cls := _one_class(values)):
        raise Untyped(
            f"it holds a {cls.__name__}. Use numbers, text, arrays, a tuple, list, dict or deque, a dataclass or"
            " another @compilable object"
        )
    return cls


def _one_class(values: list[Any]) -> type:
    first, *others = dict.fromkeys(map(type, values))
    if others:
        raise Untyped(f"it holds both a {first.__name__} and a {others[0].__name__}. Give each a field of its own")
    return first


def _array(args: tuple[Any, ...], arrays: list[Any]) -> Any:
    """What it really holds comes before its annotation, as it does interpreted."""
    if not arrays:
        return _annotated_array(args)
    latest = next((array for array in reversed(arrays) if array.size), arrays[-1])
    return types.Array(numba.from_dtype(latest.dtype), latest.ndim, "C")


@functools.cache
def _annotated_array(args: tuple[Any, ...]) -> Any:
    shape = get_args(args[0]) if args else ()
    scalar = (get_args(args[-1]) or args[-1:])[0] if args else Any
    dtype = scalar if _is_known(scalar) else np.int64 if scalar is np.integer else np.float64
    return types.Array(numba.from_dtype(np.dtype(dtype)), len(shape) if shape and ... not in shape else 1, "C")
