"""Lets machine code call an object that was compiled apart from it, so that neither waits for the other."""

import functools

import numba

from delayed_bandit_env.compilation.kernels import kernel
from delayed_bandit_env.compilation.kinds import Struct
from delayed_bandit_env.compilation.marks import compilable
from delayed_bandit_env.compilation.native import Native, entry
from delayed_bandit_env.compilation.structs import Typed, struct_of
from delayed_bandit_env.compilation.transfer import copied


@compilable
class _Anything:
    """Every struct is passed as one pointer, and its memory knows how to free it."""


@compilable
class Handle(Typed):
    """A twin without its type. Compiled code can only keep it, and pass it to `call_compiled`."""

    def __init__(self, twin: Native) -> None:
        self.kind, self.handle = _handle_kind(), twin.handle


@functools.cache
def _handle_kind() -> Struct:
    return struct_of(_Anything())


def address_of(kind: Struct, method: str, examples: tuple[object, ...], result: object, for_python: bool) -> int:
    """For arguments typed like `examples`. It is 0 if the method returns something of another type than `result`."""
    compiled = entry(kind, method, tuple(map(numba.typeof, examples)), False, for_python)
    return compiled.address if numba.types.unliteral(compiled.returns) == numba.typeof(result) else 0


@functools.cache
def address_of_clone(kind: Struct) -> int:
    return kernel(_clone, kind, identity=["clone", kind.layout], for_python=False).address


def _clone(instance: object) -> object:
    return copied(instance)
