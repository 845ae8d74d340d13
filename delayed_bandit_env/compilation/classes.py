"""What the compiler reads from a plain class: its members, its constants, its annotations and its state."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Iterator
from enum import Enum
from numbers import Real
from types import CodeType, FunctionType
from typing import Any, ClassVar, TypeVar, get_origin

import numpy as np

from delayed_bandit_env.compilation.errors import OR_INTERPRET, CompileError

T = TypeVar("T")

PACKAGE = __name__.partition(".")[0]
HINTS = "_field_hints"
"""Where a class keeps its evaluated annotations. A worker could not evaluate them without the class's module."""
LOCK = "_thread_lock"
"""A slot that is no part of an object's state."""

Member = FunctionType | property | staticmethod | classmethod  # type: ignore[type-arg]

_OPERATORS = {"__bool__", "__len__", "__getitem__", "__setitem__", "__contains__", "__call__", "__post_init__"}


def _until_patched(read: Callable[[type], T]) -> Callable[[type], T]:
    """Remembers what was read from one of the latest classes, for as long as it and its bases hold the same objects."""
    remembered = functools.lru_cache(512)(lambda cls, _: (read(cls), _values(cls)))  # held, so that no id is reused
    return functools.wraps(read)(lambda cls: remembered(cls, tuple(map(id, _values(cls))))[0])


def _values(cls: type) -> list[object]:
    return [value for base in cls.__mro__[:-1] for value in vars(base).values()]


def is_ours(thing: type | FunctionType) -> bool:
    """Whether this package wrote it. A class of ours with a user's method patched in is the user's."""
    inside = (thing.__module__ or "").startswith(f"{PACKAGE}.")
    return inside and (not isinstance(thing, type) or _has_only_our_methods(thing))


@_until_patched
def _has_only_our_methods(cls: type) -> bool:
    return all(is_ours(function_of(member)) for member in members(cls).values())


def function_of(member: object) -> FunctionType:
    """The function behind a member, without the lock that `OneThreadAtATime` puts around it."""
    function: Any = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    return getattr(function, "unlocked", function)  # type: ignore[no-any-return]


@functools.lru_cache(4096)
def names_in(code: CodeType) -> list[str]:
    inner = [name for const in code.co_consts if isinstance(const, CodeType) for name in names_in(const)]
    return sorted({*code.co_names, *inner})


def after(owner: type, name: str) -> str:
    """What `super().name` is called in compiled code, when a method of `owner` says it."""
    return f"{name} after {owner.__module__}.{owner.__qualname__}"


def _attributes(bases: tuple[type, ...]) -> dict[str, Any]:
    found = {name: value for base in reversed(bases) for name, value in vars(base).items()}
    return {name: value for name, value in found.items() if name in _OPERATORS or not name.startswith("__")}


def _is_member(value: object) -> bool:
    return isinstance(value, Member) and isinstance(function_of(value), FunctionType)


@_until_patched
def members(cls: type) -> dict[str, Member]:
    """A class's methods and properties, with those that it inherits and those that it reaches by `super()`."""
    found = {name: value for name, value in _attributes(cls.__mro__[:-1]).items() if _is_member(value)}
    return found | dict(_reached_by_super(cls))


def _reached_by_super(cls: type) -> Iterator[tuple[str, Member]]:
    for place, owner in enumerate(cls.__mro__[:-1]):
        for own in filter(_is_member, _attributes((owner,)).values()):
            if "__class__" in (code := function_of(own).__code__).co_freevars:
                later = _attributes(cls.__mro__[place + 1 : -1])
                yield from ((after(owner, name), later[name]) for name in names_in(code) if _is_member(later.get(name)))


@_until_patched
def constants(cls: type) -> dict[str, Any]:
    """The class's own data, which compiled code can read and not change."""
    data = (Real, str, tuple, Enum, np.generic, np.ndarray, type(None))
    return {name: value for name, value in _attributes(cls.__mro__[:-1]).items() if isinstance(value, data)}


def refuse_attribute_hooks(cls: type) -> None:
    """Compiled code reads and writes fields directly, and would pass these by."""
    for name in ("__setattr__", "__getattribute__"):
        code = getattr(getattr(cls, name), "__code__", None)
        if code and code.co_filename != "<string>":  # a frozen dataclass has one, which only refuses
            raise CompileError(
                f"{code.co_filename}, line {code.co_firstlineno}: compiled code would not call {cls.__name__}.{name}."
                f" Use a method instead, {OR_INTERPRET}"
            )


def annotations(cls: type) -> dict[str, Any]:
    """Of its instances' fields."""
    if HINTS not in vars(cls):
        try:
            hints = typing.get_type_hints(cls, include_extras=True)
        except NameError as error:
            raise CompileError(
                f"cannot read the annotations of {cls.__name__}: {error}. Define that name at the top of its module"
            ) from None
        setattr(cls, HINTS, {name: hint for name, hint in hints.items() if _is_field(hint)})
    return vars(cls)[HINTS]  # type: ignore[no-any-return]


def _is_field(hint: object) -> bool:
    special = ClassVar in (hint, get_origin(hint)) or hint is dataclasses.KW_ONLY
    return not special and not isinstance(hint, dataclasses.InitVar)


def state_of(instance: object) -> dict[str, Any]:
    """Like `vars`, but also for a class with `__slots__`."""
    state = object.__getstate__(instance)
    own, slots = state if isinstance(state, tuple) else (state, {})
    return {**(own or {}), **{name: value for name, value in slots.items() if name != LOCK}}


def initialiser(cls: type) -> FunctionType:
    """`__init__`, in a form that can be compiled."""
    written = inspect.getattr_static(cls, "__init__")
    if isinstance(written, FunctionType) and written.__code__.co_filename != "<string>":
        return written
    if not dataclasses.is_dataclass(cls):
        return written if isinstance(written, FunctionType) else _do_nothing  # type: ignore[return-value]
    return _dataclass_initialiser(cls)


def _do_nothing(self: object) -> None:
    pass


@functools.lru_cache(256)
def _dataclass_initialiser(cls: type) -> FunctionType:
    """The one that `dataclass` writes compares with a sentinel object, which compiled code cannot hold."""
    scope: dict[str, Any] = {"__name__": cls.__module__}
    parameters, lines = ["self"], []
    for field in sorted(dataclasses.fields(cls), key=lambda field: field.kw_only is True):
        name, default = field.name, f"{field.name}_default"
        if field.default_factory is not dataclasses.MISSING:
            scope[default] = field.default_factory
            parameter = f"{name}=None"
            lines += [f"if {name} is None: self.{name} = {default}()", f"else: self.{name} = {name}"]
        elif field.default is not dataclasses.MISSING:
            scope[default], parameter = field.default, f"{name}={default}"
            lines.append(f"self.{name} = {name}")
        elif field.init:
            parameter = f"{name}=None" if field.kw_only else name
            lines.append(f"self.{name} = {name}")
        else:
            continue
        parameters.append(parameter)
    lines.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    source = "\n    ".join([f"def initialise({', '.join(parameters)}):", *lines])
    exec(compile(source, f"<the fields of {cls.__name__}>", "exec"), scope)
    return scope["initialise"]  # type: ignore[no-any-return]
