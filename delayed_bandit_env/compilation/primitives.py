"""The few operations that differ between Python and machine code. `intrinsics.py` has their other half."""

import copy
import operator
from typing import Annotated, Any, TypeVar

import numpy as np

from delayed_bandit_env.checks import ArmError

T = TypeVar("T")

# A buffer is a list when interpreted, which Python indexes three times as fast, and an array when compiled.
IntBuffer = Annotated[list[int], np.int32]
FloatBuffer = Annotated[list[float], np.float64]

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
    return number


def checked_arm(choice: Any, n_arms: int) -> int:
    """An agent's choice as a plain int. It may come as a NumPy integer or a 0-d array."""
    try:
        arm = operator.index(choice)
    except TypeError:
        raise ArmError(choice, n_arms) from None
    if not 0 <= arm < n_arms:
        raise ArmError(arm, n_arms)
    return arm


def tell_redirected(agent: Any, step: int, chosen: int, played: int) -> None:
    """Call the agent's optional `redirected` method."""
    if hasattr(agent, "redirected"):
        agent.redirected(step, chosen, played)


def call_python(address: int, args: tuple[float, ...]) -> None:
    """From compiled code that holds the GIL, call the Python function whose `id` is `address`."""
    raise TypeError("only compiled code calls Python by address")


def ask_python(address: int, args: tuple[float, ...], convert: int) -> int:
    """`call_python` for a result. One that is not a 64-bit `int` goes through the function at `convert`."""
    raise TypeError("only compiled code calls Python by address")
