"""The few operations that differ between Python and machine code. `intrinsics.py` has their other half."""

import copy
import ctypes
import math
import operator
from numbers import Real
from typing import Annotated, Any, TypeVar

import numpy as np

from delayed_bandit_env.checks import ArmError, InputError
from delayed_bandit_env.protocols import Problem

T = TypeVar("T")

# A buffer is a list when interpreted, which Python indexes three times as fast, and an array when compiled.
IntBuffer = Annotated[list[int], np.int32]
FloatBuffer = Annotated[list[float], np.float64]

CHECKING = True
"""False only in machine code whose every caller is this package's, which drops what stands under `if CHECKING:`."""

FOR_CHECKS = "for checks"
"""Annotates a field that exists only while `CHECKING`."""

NOT_WHOLE = "a step or a count must be an integer, not {!r}"

BROADCAST = "broadcast"
"""Annotates an array field that may be read-only and have any strides."""


def int_buffer(size: int) -> IntBuffer:
    return [0] * size


def float_buffer(size: int) -> FloatBuffer:
    return [0.0] * size


def doubled(buffer: list[T]) -> list[T]:
    """A buffer of twice the size that starts with this one's entries."""
    return buffer + buffer


def clone(instance: T) -> T:
    """A copy that shares no state with the original. Reset it before use."""
    return copy.deepcopy(instance)


def unsigned(number: T) -> T:
    """Makes compiled arithmetic on `number` unsigned and 64 bits wide."""
    return int(number) if isinstance(number, np.integer) else number  # type: ignore[return-value]


def checked_arm(choice: Any, n_arms: int) -> int:
    """An agent's choice as a plain int. It may come as a NumPy integer or a 0-d array."""
    try:
        arm = operator.index(choice)
    except TypeError:
        raise ArmError(choice, n_arms) from None
    if not 0 <= arm < n_arms:
        raise ArmError(arm, n_arms)
    return arm


def whole(step: Any) -> int:
    """A step as a plain int."""
    try:
        return operator.index(step)
    except TypeError:
        raise InputError(NOT_WHOLE, step) from None


def real(reward: Any) -> float:
    """A reward as a plain float. It may come as a NumPy number or a 0-d array."""
    if type(reward) is float:
        return reward
    if not isinstance(reward[()] if isinstance(reward, np.ndarray) else reward, Real | np.bool_):
        raise InputError("a reward must be a number, not {!r}", reward)
    return math.inf if isinstance(reward, int) and abs(reward) >= 2**1023 else float(reward)


def checked_start(problem: Problem, rng: np.random.Generator) -> None:
    """Refuse arguments that `reset` cannot use."""
    if not isinstance(problem, Problem) or not isinstance(rng, np.random.Generator):
        raise InputError("reset takes a Problem and a numpy.random.Generator")
    problem._replace(n_arms=whole(problem.n_arms), horizon=whole(problem.horizon)).checked()


def tell_redirected(agent: object, step: int, chosen: int, played: int) -> None:
    """Call the agent's optional `redirected` method."""
    if hasattr(agent, "redirected"):
        agent.redirected(step, chosen, played)


def call_compiled(address: int, like: T, args: tuple[object, ...]) -> T:
    """Call the machine code at `address`, which takes exactly these types and returns that of `like`."""
    raise TypeError("only machine code can call an address")


def call_python(address: int, args: tuple[float, ...]) -> None:
    """From compiled code that holds the GIL, call the Python function whose `id` is `address`."""
    ctypes.cast(int(address), ctypes.py_object).value(*args)


def ask_python(address: int, args: tuple[float, ...], convert: int) -> int:
    """`call_python` for a result. One that is not a 64-bit `int` goes through the function at `convert`."""
    answer = ctypes.cast(int(address), ctypes.py_object).value(*args)
    return ctypes.cast(int(convert), ctypes.py_object).value(answer)  # type: ignore[no-any-return]
