"""Players that map observations to actions."""

import contextlib
import copy
import pickle
import random
from collections.abc import Callable
from functools import partial
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.compilation.classes import names_in
from delayed_bandit_env.players.descriptions import Description, SelfDescribing, is_informed, name_of_callable
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.ownership import is_users

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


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

    def kept_apart(self, memory: object, seeds: list[int]) -> "Predictor | None":
        """If the runs that left this memory could affect each other, a predictor whose runs cannot."""
        return None


class _Instance:
    """A private copy of a function. With a run's seed, the generators inside it become that run's own."""

    def __init__(self, function: Callable[[Any], Any], seed: int | None = None) -> None:
        memo: dict[int, Any] = {}
        self.call = _copy(function, memo)
        self.generators = [own for own in memo.values() if isinstance(own, _GENERATORS)]
        for generator in self.generators if seed is not None else ():
            _reseed(generator, [int(generator.random() * 2**53), int(seed or 0)])
        self.first_states = pickle.dumps(self.generators)

    @property
    def has_drawn(self) -> bool:
        return pickle.dumps(self.generators) != self.first_states


def _reseed(generator: Any, entropy: list[int]) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(entropy).state
    else:
        generator.seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))


class _Calls(NamedTuple):
    """A function's memory: one instance for the batch, or else an instance for each run."""

    instances: list[_Instance]
    takes_batches: bool


class FunctionPredictor(Predictor):
    """A function from a batch of observations to an action for each, or to a row of chances for each.

    One that returns a single action is taken to expect a single observation, and is called for each run.
    Only copies of it are called, so that it remembers nothing from an earlier evaluation.
    """

    def __init__(self, function: Callable[[Any], Any], run_seeds: list[int] | None = None) -> None:
        self.function, self.run_seeds = _copy(function, {}), run_seeds
        self.name, self.informed = name_of_callable(function), is_informed(function)

    def describe(self) -> Description:
        return Description(self.name, informed=self.informed)

    def predict(self, observations: Any, memory: Any) -> tuple[Any, Any]:
        calls: _Calls = memory or self._first_calls(observations)
        if calls.takes_batches and not self.run_seeds:
            return calls.instances[0].call(observations), calls
        if calls.takes_batches:
            answers = [own.call(_rows(observations, slice(run, run + 1))) for run, own in enumerate(calls.instances)]
            return np.concatenate(answers), calls
        return [own.call(_rows(observations, run)) for run, own in enumerate(calls.instances)], calls

    def _first_calls(self, observations: Any) -> _Calls:
        takes_batches = bool(np.ndim(_Instance(self.function).call(copy.deepcopy(observations))))
        if self.run_seeds:
            return _Calls([_Instance(self.function, seed) for seed in self.run_seeds], takes_batches)
        runs = len(observations["time"] if isinstance(observations, dict) else observations)
        return _Calls([_Instance(self.function)] * (1 if takes_batches else runs), takes_batches)

    def answers_singly(self, memory: Any) -> bool:
        return not memory.takes_batches

    def kept_apart(self, memory: Any, seeds: list[int]) -> Predictor | None:
        """Most functions keep no state, and a thousand copies of a large one would fill memory."""
        if self.run_seeds:
            return None
        used, unused = memory.instances[0], _Instance(self.function)
        is_shared = used.has_drawn or (
            not memory.takes_batches
            and state_digest(used.call, with_code=True) != state_digest(unused.call, with_code=True)
        )
        return FunctionPredictor(self.function, seeds) if is_shared else None


def _rows(observations: Any, which: int | slice) -> Any:
    if isinstance(observations, dict):
        return {name: rows[which] for name, rows in observations.items()}
    return observations[which]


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
