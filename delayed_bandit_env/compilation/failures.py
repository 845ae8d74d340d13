"""Finds the user's line behind a failure to compile, which Numba buries under those of its callers."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from numba.core import errors, ir

from delayed_bandit_env.compilation.classes import is_ours
from delayed_bandit_env.compilation.errors import OR_INTERPRET, CompileError, explain

_REFUSALS = (errors.NumbaError, errors.UnsupportedBytecodeError)
_NUMBAS_OWN_SLIPS = (AttributeError, AssertionError, KeyError, NotImplementedError, TypeError)
_noted: list[tuple[Any, str]] = []
"""The place and the complaint for each user's function that Numba gave up on, innermost first."""


@contextlib.contextmanager
def noting_failure(function: FunctionType) -> Iterator[None]:
    """Around the compiling of one function."""
    try:
        yield
    except _REFUSALS as error:
        if not is_ours(function):
            _noted.append((_place_of(error, function.__code__), str(error)))
        raise
    except _NUMBAS_OWN_SLIPS as error:
        if is_ours(function):
            raise
        raise explain(_place_in_hand(error, function.__code__), f"\n{error}") from error


@contextlib.contextmanager
def explaining_failure() -> Iterator[None]:
    """Around the compiling of an entry point."""
    _noted.clear()
    try:
        yield
    except _REFUSALS as error:
        # Numba also tries types that it then drops, so take a failure that the final complaint still names.
        if causes := [(place, text) for place, text in _noted if f"line {place.line}" in str(error)] or _noted:
            raise explain(*causes[0]) from error
        raise CompileError(f"cannot compile the agent: {error}\nMend that, {OR_INTERPRET}") from error


def _place_in_hand(error: Exception, code: CodeType) -> Any:
    """The line that Numba was working on, where its error names none."""
    places = [getattr(frame.f_locals.get("self"), "loc", None) for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = [place for place in places if getattr(place, "filename", "") == code.co_filename]
    return own[-1] if own else _place_of(error, code)


def _place_of(error: Exception, code: CodeType) -> Any:
    """The first line of this function that the complaint names."""
    named = re.findall(r'[/\\"]' + re.escape(Path(code.co_filename).name) + r'(?:", line | \()(\d+)', str(error))
    last = max(line or 0 for *_, line in code.co_lines())
    own = [line for line in map(int, named) if code.co_firstlineno <= line <= last]
    return ir.Loc(code.co_filename, own[0] if own else code.co_firstlineno)
