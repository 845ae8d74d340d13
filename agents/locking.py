"""Lets threads share an agent, and keeps a copy of one from sharing anything with it."""

import copy
import functools
import threading
from collections.abc import Callable
from typing import Any, Self

from delayed_bandit_env.compilation.classes import LOCK, PACKAGE

_PUBLIC = ("reset", "act", "observe", "update", "redirected", "tally")
_making_a_lock = threading.Lock()


class OneThreadAtATime:
    """Interpreted, each public method of ours holds the agent's lock. Compiled, it holds Python's."""

    __slots__ = ("__dict__", "__weakref__", LOCK)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith(f"{PACKAGE}."):
            for name in vars(cls).keys() & _PUBLIC:
                setattr(cls, name, _locked(vars(cls)[name]))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __copy__(self) -> Self:
        return copy.deepcopy(self)


def _locked(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def locked(self: object, *args: object, **kwargs: object) -> Any:
        with getattr(self, LOCK, None) or _first_lock(self):
            return method(self, *args, **kwargs)

    locked.unlocked = method  # type: ignore[attr-defined]
    return locked


def _first_lock(agent: object) -> Any:
    with _making_a_lock:
        if not hasattr(agent, LOCK):
            object.__setattr__(agent, LOCK, threading.RLock())
    return getattr(agent, LOCK)
