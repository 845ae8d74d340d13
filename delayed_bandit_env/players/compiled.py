"""Compiled speed for an agent or policy in someone's own Python loop."""

import copy
import threading
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import CompileError, can_compile
from delayed_bandit_env.compilation.checked.watch import name_line
from delayed_bandit_env.compilation.primitives import checked_start
from delayed_bandit_env.players.descriptions import Description, SelfDescribing, describe
from delayed_bandit_env.players.makers import is_policy, prototype
from delayed_bandit_env.players.rehearsal import rehearse
from delayed_bandit_env.players.texts import parse_agent
from delayed_bandit_env.protocols import Problem

_SMALL = 2**30


class Compiled(SelfDescribing):
    """Behaves as the algorithm inside, and runs its methods as machine code.

    Its state is in one place at a time. Reading or setting an attribute moves it to a plain object, and the next
    call moves it back.
    """

    __slots__ = ("_calls", "_examples", "_kind", "_lock", "_plain", "_twin")

    def __init__(self, plain: object, examples: list[Any] | None = None) -> None:
        self._plain, self._examples = plain, examples
        self._kind: Any = None
        self._twin: Any = None
        self._calls: dict[str, Callable[..., Any]] = {}
        self._lock = threading.RLock()
        vars(self).update((_policy_methods if is_policy(plain) else _agent_methods)(self._calls, self._call_with_any))

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        checked_start(problem, rng)
        with self._lock:
            if self._examples is None:
                self._examples = rehearse(self._thawed(), problem.checked(), checked=True)
            self._call("reset", problem.checked(), rng)

    def describe(self) -> Description:
        return describe(self._thawed())

    def _call(self, name: str, *args: object) -> Any:
        """The arguments have the exact types that machine code takes."""
        with self._lock:
            try:
                return (self._calls.get(name) or self._compile(name, args))(*args)
            except BaseException as error:
                name_line(error)
                raise

    def _call_with_any(self, name: str, *args: Any) -> Any:
        """NumPy's numbers become Python's. What the algorithm makes of anything else is the plain one's business."""
        numbers = [own.item() if isinstance(own, np.generic) else own for own in args]
        if name != "act" and type(numbers[-1]) in (int, bool) and abs(numbers[-1]) < 2**53:
            numbers[-1] = float(numbers[-1])
        counts = numbers if name == "act" else numbers[:-1]
        if all(type(own) is int and abs(own) < 2**62 for own in counts) and (
            name == "act" or type(numbers[-1]) is float
        ):
            return self._call(name, *numbers)
        with self._lock:
            return getattr(self._thawed(), name)(*args)

    def _compile(self, name: str, args: tuple[Any, ...]) -> Callable[..., Any]:
        from delayed_bandit_env.compilation.native import Native
        from delayed_bandit_env.compilation.structs import struct_of

        if self._examples is None:  # before the first reset, its fields' types are unknown
            return getattr(self._plain, name)  # type: ignore[no-any-return]
        if self._twin is None:
            try:
                self._twin = Native(self._plain, self._kind or struct_of(self._plain, self._examples, checked=True))
            except CompileError:  # a field may have been given another type
                self._twin = Native(self._plain, struct_of(self._plain, self._examples, checked=True))
            self._kind, self._plain = self._twin.kind, None
        self._calls[name] = self._twin.method(name, *args)
        return self._calls[name]

    def _thawed(self) -> Any:
        with self._lock:
            if self._twin is not None:
                self._calls.clear()  # first, so that other threads now wait for the lock
                self._plain, self._twin = self._twin.to_python(), None
            return self._plain

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in Compiled.__slots__:
            raise AttributeError(name)
        value = getattr(self._thawed(), name)
        if getattr(value, "__self__", None) is not self._plain:
            return value

        def method(*args: object, **kwargs: object) -> Any:  # of the state as it is when called
            with self._lock:
                return getattr(self._thawed(), name)(*args, **kwargs)

        return method

    def __setattr__(self, name: str, value: object) -> None:
        if name in Compiled.__slots__:
            object.__setattr__(self, name, value)
        else:
            setattr(self._thawed(), name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            return type(self), (copy.deepcopy(self._thawed()), self._examples)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        cls, args = self.__reduce__()
        return cls(*args)  # type: ignore[no-any-return]


# The usual call has plain numbers and finds its machine code ready. These closures take a quarter of a method's time.
def _agent_methods(calls: dict[str, Callable[..., Any]], otherwise: Callable[..., Any]) -> dict[str, Any]:
    def act(step: int) -> Any:
        if not (type(step) is int and 0 <= step < _SMALL and "act" in calls):
            return otherwise("act", step)
        try:
            return calls["act"](step)
        except BaseException as error:
            name_line(error)
            raise

    def observe(step: int, arm: int, reward: float) -> None:
        exact = type(step) is int and type(arm) is int and type(reward) is float
        if not (exact and 0 <= step < _SMALL and 0 <= arm < _SMALL and "observe" in calls):
            otherwise("observe", step, arm, reward)
            return
        try:
            calls["observe"](step, arm, reward)
        except BaseException as error:
            name_line(error)
            raise

    return {"act": act, "observe": observe}


def _policy_methods(calls: dict[str, Callable[..., Any]], otherwise: Callable[..., Any]) -> dict[str, Any]:
    def act() -> Any:
        if "act" not in calls:
            return otherwise("act")
        try:
            return calls["act"]()
        except BaseException as error:
            name_line(error)
            raise

    def update(arm: int, reward: float) -> None:
        if not (type(arm) is int and type(reward) is float and 0 <= arm < _SMALL and "update" in calls):
            otherwise("update", arm, reward)
            return
        try:
            calls["update"](arm, reward)
        except BaseException as error:
            name_line(error)
            raise

    return {"act": act, "update": update}


def compiled(algorithm: object) -> Any:
    """A copy of a `@compilable` agent or policy that runs as machine code, for a loop of your own.

    Give it as an instance, a class or text. The copy takes the same calls as the plain one, makes the same
    choices and raises the same errors. It is compiled at its first `reset`.
    """
    plain = prototype(parse_agent(algorithm) if isinstance(algorithm, str) else algorithm)
    if not can_compile(plain):
        raise InputError(f"{describe(plain).name} cannot be compiled: it, or something in it, is not @compilable")
    return Compiled(plain)
