"""Looks over a user's function before Numba reads it."""

import contextlib
import dis
from collections.abc import Iterator
from types import FunctionType

from numba.core import inline_closurecall, ir

from delayed_bandit_env.compilation.classes import is_ours, names_in
from delayed_bandit_env.compilation.errors import CompileError, at

_WITH = "`with` cannot be compiled. In place of np.errstate, call np.seterr at the top of the file"
_REFUSED = {
    "BEFORE_WITH": _WITH,
    "LOAD_SPECIAL": _WITH,
    "PUSH_EXC_INFO": "a compiled `try` would catch other errors than Python's. Test for the case beforehand",
    "DICT_MERGE": "**kwargs cannot be compiled. Name the arguments",
}
_OF_UNKNOWN_LENGTH = {"zip", "enumerate", "reversed", "items", "keys", "values"}


@contextlib.contextmanager
def screened(function: FunctionType) -> Iterator[None]:
    """Around the compiling of one function, under Numba's lock."""
    code, line = function.__code__, function.__code__.co_firstlineno
    for step in [] if is_ours(function) else dis.get_instructions(code):
        line = (step.positions and step.positions.lineno) or line
        if step.opname in _REFUSED:
            raise CompileError(at(ir.Loc(code.co_filename, line), _REFUSED[step.opname]))
    # Numba writes np.array([... for ...]) straight into an array, and fails if it cannot tell the loop's length.
    before = inline_closurecall.enable_inline_arraycall
    inline_closurecall.enable_inline_arraycall = _OF_UNKNOWN_LENGTH.isdisjoint(names_in(code))
    try:
        yield
    finally:
        inline_closurecall.enable_inline_arraycall = before
