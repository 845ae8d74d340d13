"""An object's twin in compiled memory, and its methods there."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from delayed_bandit_env.compilation.classes import function_of, members
from delayed_bandit_env.compilation.kernels import kernel
from delayed_bandit_env.compilation.kinds import Struct
from delayed_bandit_env.compilation.marks import compilable
from delayed_bandit_env.compilation.packing import pack, unpack
from delayed_bandit_env.compilation.structs import Typed, struct_of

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

    def method(self, name: str, *examples: Any, nogil: bool = False) -> Callable[..., Any]:
        """A method, for arguments typed exactly like `examples`. Pass a twin as its `handle`."""
        if JIT_IS_OFF:
            return getattr(self._instance, name)  # type: ignore[no-any-return]
        arg_types = [item.kind if isinstance(item, Native) else numba.typeof(item) for item in examples]
        return functools.partial(entry(self.kind, name, tuple(arg_types), nogil), self.handle)

    def to_python(self) -> Any:
        return self._instance if JIT_IS_OFF else unpack(self.handle, self.kind, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Native, (self.to_python(),)


@functools.cache
def entry(kind: Struct, name: str, arg_types: tuple[Any, ...], nogil: bool = False) -> Callable[..., Any]:
    """A method as a function of a twin's handle."""
    return kernel(function_of(members(kind.source)[name]), kind, *arg_types, nogil=nogil, checked=kind.checked)


def with_memoryviews(instance: object) -> Any:
    """The same object, with arrays that yield Python's own numbers."""
    quick = copy.copy(instance)
    vars(quick).update({name: value.data for name, value in vars(quick).items() if isinstance(value, np.ndarray)})
    return quick
