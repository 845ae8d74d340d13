"""Errors that name their cause, the stated limits, and the checks that raise them."""

import difflib
import importlib
import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

MAX_ARMS = 100_000
MAX_HORIZON = 1_000_000_000
MAX_RUNS = 1_000_000
MAX_HOLD = 1_000_000
MAX_NESTING = 20
MAX_TEXT = 1_000_000


class InputError(ValueError):
    """Something that the caller gave cannot be used. The command line prints these without a traceback.

    Compiled code cannot format text, so further arguments fill the braces of the first.
    """

    def __str__(self) -> str:
        return str(self.args[0]).format(*self.args[1:]) if len(self.args) > 1 else super().__str__()


class ArgumentError(InputError, TypeError):
    """Arguments that do not fit a signature. Libraries that try keywords on `gym.make` catch `TypeError`."""


class ArmError(InputError):
    """`ArmError(arm, n_arms)`."""

    def __str__(self) -> str:
        arm, n_arms = self.args
        fault = "out of range" if isinstance(arm, Integral) else "not an integer"
        return f"the action {arm!r} is {fault}: arms are the integers from 0 to {n_arms - 1}"


def explain(error: BaseException) -> str:
    """Its message, with any notes, such as the line of compiled code that it came from."""
    return " ".join([str(error), *getattr(error, "__notes__", ())])


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not -1e300 < cast(float, value) < 1e300:
        huge = isinstance(value, Real) and 1e300 <= abs(cast(float, value)) < math.inf
        raise InputError(f"{name} must be a finite number{', of a size below 1e300' * huge}, not {value!r}")
    if not low <= float(value) <= high:
        span = f"at least {low:,.12g}" if high == math.inf else f"from {low:,.12g} to {high:,.12g}"
        raise InputError(f"{name} must be {span}, not {value}")
    return float(value)


def positive(name: str, value: Any) -> float:
    if number(name, value) <= 0:
        raise InputError(f"{name} must be above 0, not {value}")
    return float(value)


def whole(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    if not number(name, value, low, high).is_integer():
        raise InputError(f"{name} must be a whole number, not {value}")
    return int(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def numbers(name: str, values: object, low: float = -1e300, high: float = 1e300, ndim: int = 1) -> NDArray[np.float64]:
    """A private copy of a non-empty list or table, every entry within the range."""
    shape = "list" if ndim == 1 else "table"
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be a {shape} of numbers, not {values!r:.80}") from None
    if array.ndim != ndim or array.size == 0:
        raise InputError(f"{name} must be a non-empty {shape} of numbers, not {values!r:.80}")
    outside = array[~((array >= low) & (array <= high))]
    if outside.size:
        number(f"each of {name}", float(outside[0]), low, high)
    return array


def one_of(kind: str, name: object, known: Collection[str]) -> str:
    if isinstance(name, str) and name in known:
        return name
    close = difflib.get_close_matches(str(name).lower()[:100], list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"unknown {kind} {name!r:.80}.{hint} The choices are: {', '.join(known)}")


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f'{error}. This needs the {extra} extra: in the checkout, pip install ".[{extra}]"') from None
