"""An object's twin in compiled memory, and its methods there."""

import functools
from collections.abc import Callable
from typing import Any

import numba

from delayed_bandit_env.compilation.classes import function_of, members
from delayed_bandit_env.compilation.interpreted import with_memoryviews
from delayed_bandit_env.compilation.kernels import Kernel, kernel
from delayed_bandit_env.compilation.kinds import Struct
from delayed_bandit_env.compilation.marks import compilable, is_marked
from delayed_bandit_env.compilation.packing import pack, unpack
from delayed_bandit_env.compilation.structs import Typed, code_behind, struct_of

JIT_IS_OFF = bool(numba.config.DISABLE_JIT)
"""With `NUMBA_DISABLE_JIT=1`, a twin is the object itself."""


@compilable
class Native(Typed):
    """The compiled twin of an object. It shares the object's arrays."""

    def __init__(self, instance: object, kind: Struct | None = None) -> None:
        """Pass the `kind` of an earlier twin of the same shape to save looking at the code again."""
        self.kind = kind or struct_of(instance)
        self._instance = instance if JIT_IS_OFF else None
        self.handle = with_memoryviews(instance) if JIT_IS_OFF else pack(instance, self.kind, {})

    def method(self, name: str, *examples: object, nogil: bool = False) -> Callable[..., Any]:
        """A method, for arguments typed exactly like `examples`. Pass a twin as its `handle`."""
        if JIT_IS_OFF:
            return getattr(self._instance, name)  # type: ignore[no-any-return]
        return functools.partial(entry(self.kind, name, _types_of(examples), nogil).call, self.handle)

    def to_python(self) -> Any:
        return self._instance if JIT_IS_OFF else unpack(self.handle, self.kind, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Native, (self.to_python(),)


def _types_of(examples: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(item.kind if isinstance(item, Native) else numba.typeof(item) for item in examples)


@functools.cache
def entry(kind: Struct, name: str, arg_types: tuple[Any, ...], nogil: bool = False, for_python: bool = True) -> Kernel:
    """A method as a function of a twin's handle."""
    function, identity = function_of(members(kind.source)[name]), [code_behind(kind, name), *map(str, arg_types)]
    return kernel(
        function, kind, *arg_types, identity=identity, nogil=nogil, checked=kind.checked, for_python=for_python
    )


_kinds_by_shape: dict[object, Struct] = {}


def twin_of(machinery: object) -> Native:
    """Of one of the game's own objects. Its type follows from the classes of its parts, so it is found once."""
    twin = Native(machinery, _kinds_by_shape.get(shape := _shape(machinery)))
    _kinds_by_shape[shape] = twin.kind
    return twin


def _shape(part: object) -> object:
    if isinstance(part, Typed | str):
        return getattr(part, "kind", part)
    held = (value for value in vars(part).values() if isinstance(value, str) or is_marked(type(value)))
    return type(part), *map(_shape, held)
