"""The Numba types that stand for plain classes."""

from collections.abc import Iterator
from types import ModuleType
from typing import Any, ClassVar

from numba.core import types

INIT = "__init__"
STRUCTS: dict[str, "Struct"] = {}


class Struct(types.StructRef):  # type: ignore[misc]
    """The type of one class with one set of field types. Its name has a digest of all the code inside."""

    source: ClassVar[type]
    checked: ClassVar[bool]
    layout: ClassVar[str]
    """A digest of its fields, without its own methods."""
    constants: ClassVar[dict[str, Any]]
    """Its class's data and static methods."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _struct_named, (type(self).__name__,)


def _struct_named(name: str) -> Any:
    """Cached code may come from an earlier edit of a class, and is then called without a look at its types."""
    return STRUCTS.get(name) or types.Opaque(name)


class Deque(Struct, types.IterableType):  # type: ignore[misc]
    @property
    def dtype(self) -> Any:
        return self.field_dict["items"].dtype

    @property
    def iterator_type(self) -> Any:
        return self.field_dict["items"].iterator_type


class ClassStandIn(ModuleType):
    """What a class's name means in compiled code: a namespace of its constants and functions."""

    def __init__(self, cls: type) -> None:
        super().__init__(cls.__name__)
        self.__class_itself__ = cls


def flag_of(field: str) -> str:
    """In a checked struct, the hidden field that says whether this one has been set."""
    return f"{field} is set"


def unwrapped(kind: types.Type) -> Any:
    return kind.type if isinstance(kind, types.Optional) else kind


def parts_of(kind: types.Type) -> list[Any]:
    """The types that a value of this type holds directly."""
    kind = unwrapped(kind)
    if isinstance(kind, Struct):
        return list(kind.field_dict.values())
    if isinstance(kind, types.DictType):
        return [kind.key_type, kind.value_type]
    if isinstance(kind, types.List):
        return [kind.dtype]
    return list(kind) if isinstance(kind, types.BaseTuple) else []


def within(kind: types.Type) -> Iterator[Any]:
    """This type, and every type that it holds."""
    yield unwrapped(kind)
    for part in parts_of(kind):
        yield from within(part)


def loses(given: object, kept: object) -> bool:
    """Whether storing a `given` where a `kept` is expected would silently change it, as 0.5 in an int."""
    given, kept = unwrapped(given), unwrapped(kept)
    if isinstance(given, types.BaseTuple) and isinstance(kept, types.BaseTuple):
        return any(map(loses, given, kept))
    if isinstance(kept, types.Boolean):
        return isinstance(given, types.Number)
    return isinstance(kept, types.Integer) and isinstance(given, types.Float)
