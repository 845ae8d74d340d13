"""Players that map observations to actions."""

import contextlib
import copy
from collections.abc import Callable
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from delayed_bandit_env.compilation.classes import names_in
from delayed_bandit_env.players.descriptions import Description, SelfDescribing, is_informed, name_of_callable
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.ownership import is_users


class Predictor(SelfDescribing):
    def observation_form(self) -> str | None:
        """None takes the environment's."""
        return None

    def predict(self, observations: object, memory: object) -> tuple[Any, Any]:
        """An action or a row of chances for each run, and the memory for the next step. It starts as None."""
        raise NotImplementedError

    def answers_singly(self, memory: object) -> bool:
        """Whether the prediction that left this memory took a call for each run."""
        return False

    def kept_apart(self, memory: object) -> "Predictor | None":
        """If the runs that left this memory could learn from each other, a predictor whose runs cannot."""
        return None


class FunctionPredictor(Predictor):
    """A function from a batch of observations to an action for each, or to a row of chances for each.

    One that returns a single action is taken to expect a single observation, and is called for each run.
    Only copies of it are called, so that it remembers nothing from an earlier evaluation.
    """

    def __init__(self, function: Callable[[Any], Any], copy_for_each_run: bool = False) -> None:
        self.function, self.copy_for_each_run = _copy(function, {}), copy_for_each_run
        self.name, self.informed = name_of_callable(function), is_informed(function)

    def describe(self) -> Description:
        return Description(self.name, informed=self.informed)

    def predict(self, observations: Any, memory: Any) -> tuple[Any, Any]:
        if not isinstance(memory, list):
            function = memory or _copy(self.function, {})
            if np.ndim(answer := function(observations)):
                return answer, function
        if isinstance(observations, dict):
            rows = zip(*observations.values(), strict=True)
            observations = [dict(zip(observations, row, strict=True)) for row in rows]
        if not isinstance(memory, list):
            shared = _copy(self.function, {})
            memory = [_copy(self.function, {}) if self.copy_for_each_run else shared for _ in observations]
        return [function(observation) for function, observation in zip(memory, observations, strict=True)], memory

    def answers_singly(self, memory: object) -> bool:
        return isinstance(memory, list)

    def kept_apart(self, memory: Any) -> Predictor | None:
        """Most functions keep no state, and a thousand copies of a large one would fill memory."""
        if not self.answers_singly(memory) or self.copy_for_each_run:
            return None
        unchanged = state_digest(memory[0], with_code=True) == state_digest(_copy(self.function, {}), with_code=True)
        return None if unchanged else FunctionPredictor(self.function, copy_for_each_run=True)


def _copy(thing: object, memo: dict[int, Any]) -> Any:
    """Like `deepcopy`, but a user's function gets its own closure, defaults and globals.

    What cannot be copied is shared.
    """
    if id(thing) in memo:
        return memo[id(thing)]
    if isinstance(thing, partial):
        return partial(_copy(thing.func, memo), *_copy(thing.args, memo), **_copy(thing.keywords, memo))
    if isinstance(thing, FunctionType):
        return _copy_function(thing, memo) if is_users(thing.__module__) else thing
    a_librarys_function = callable(thing) and not isinstance(thing, MethodType) and not is_users(type(thing).__module__)
    if not isinstance(thing, ModuleType) and not a_librarys_function:
        with contextlib.suppress(Exception):
            return copy.deepcopy(thing, memo)
    return thing


def _copy_function(function: FunctionType, memo: dict[int, Any]) -> FunctionType:
    namespace = memo.setdefault(id(function.__globals__), dict(function.__globals__))
    cells = tuple(memo.setdefault(id(cell), CellType()) for cell in function.__closure__ or ())
    twin = memo[id(function)] = FunctionType(function.__code__, namespace, function.__name__, None, cells)
    twin.__qualname__, twin.__module__ = function.__qualname__, function.__module__
    twin.__defaults__, twin.__kwdefaults__ = _copy(function.__defaults__, memo), _copy(function.__kwdefaults__, memo)
    vars(twin).update(_copy(vars(function), memo))
    for name in function.__globals__.keys() & names_in(function.__code__):
        namespace[name] = _copy(function.__globals__[name], memo)
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # a cell may be empty
            cell.cell_contents = _copy(original.cell_contents, memo)
    return twin
