"""Calls a user's function or module: once for a batch, or once for each run if it takes a single observation."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players import generators
from delayed_bandit_env.players.answers import Answer, Meaning, Reader
from delayed_bandit_env.players.batches import rows, stacked
from delayed_bandit_env.players.copying import private_copy
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.predictors import Opener, Session, Stage
from delayed_bandit_env.players.tensors import as_tensors, is_module, sharing_parameters


class Callee(NamedTuple):
    function: Callable[..., Any]
    meaning: Meaning = Meaning()
    initial_state: Callable[[int], Any] | None = None

    def frozen(self) -> "Callee":
        memo: dict[int, Any] = {}
        function = private_copy(self.function, memo)
        function = function.eval().cpu() if is_module(function) else function
        return Callee(function, self.meaning, private_copy(self.initial_state, memo))

    def opener(self, stage: Stage, example: Any) -> Opener:
        """It is tried on batches of two sizes, so that no answer about the arms can pass for one about the runs."""
        as_batch = self._fault(_Batch, stage, example, 2) or self._fault(_Batch, stage, example, 3)
        may_be_single = self.initial_state is None and (as_batch or self.meaning.returns is None)
        as_single = self._fault(_Singles, stage, example, 1) if may_be_single else None
        if as_batch and (as_single or not may_be_single):
            raise _fault_of_both(as_batch, as_single or as_batch, stage)

        def open_session(runs: int, seed: int | None) -> Session:
            if not may_be_single or as_single:
                return _Batch(self, stage, runs, seed)
            return (_Singles if as_batch or seed is not None else _CheckedBatch)(self, stage, runs, seed)

        return open_session

    def _fault(self, kind: "type[_Batch]", stage: Stage, example: Any, runs: int) -> Exception | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                kind(self, stage, runs, None).decide(stacked([example] * runs))
        except Exception as error:
            return error
        return None


def _fault_of_both(as_batch: Exception, as_single: Exception, stage: Stage) -> Exception:
    given = f"It was given observation={stage.setup.observation!r}, and TrainedPolicy can ask for another form"
    if repr(as_batch) == repr(as_single):
        if not isinstance(as_batch, InputError):
            as_batch.add_note(given)
        return as_batch
    fault = InputError(
        f"the policy fails on a batch ({type(as_batch).__name__}: {as_batch}), and on a single observation"
        f" ({type(as_single).__name__}: {as_single}). {given}"
    )
    fault.__cause__ = as_batch
    return fault


class _Batch(Session):
    """It calls a private copy. With a run's seed, the generators inside that become the run's own."""

    def __init__(self, callee: Callee, stage: Stage, runs: int, seed: int | None) -> None:
        self.callee, self.stage, self.runs = callee, stage, runs
        self.reader = Reader(callee.meaning, stage, runs)
        memo = sharing_parameters(callee.function)
        self.function = private_copy(callee.function, memo)
        initial_state = private_copy(callee.initial_state, memo)
        self.generators = [own for own in memo.values() if generators.is_generator(own)]
        for generator in self.generators if seed is not None else ():
            generators.reseed(generator, seed or 0)
        self.first_states = generators.states_of(self.generators)
        self.state = initial_state(runs) if initial_state else None
        self.call = _with_tensors(self.function) if is_module(self.function) else self.function

    def decide(self, observations: Any) -> NDArray[Any]:
        if self.callee.initial_state is None:
            return self.reader.read(Answer.of(self.call(observations)))
        returned = self.call(observations, self.state)
        if not (isinstance(returned, tuple | list) and len(returned) == 2):
            raise InputError("with initial_state, policy(observations, state) must return (answer, state)")
        answer, self.state = returned
        return self.reader.read(Answer.of(answer))

    def has_mixed_runs(self) -> bool:
        return generators.states_of(self.generators) != self.first_states


class _Singles(_Batch):
    """The runs share one copy: most functions keep no state, and a thousand copies of a large one would fill memory."""

    is_slow = True

    def decide(self, observations: Any) -> NDArray[Any]:
        return self.reader.read(Answer.gathered([self.call(rows(observations, run)) for run in range(self.runs)]))

    def has_mixed_runs(self) -> bool:
        unused = private_copy(self.callee.function, {})
        return (
            super().has_mixed_runs() or len({state_digest(own, with_code=True) for own in (self.function, unused)}) > 1
        )


class _CheckedBatch(_Batch):
    """For a function that takes either. A batch is quicker, and is trusted while one run agrees with it alone."""

    def __init__(self, callee: Callee, stage: Stage, runs: int, seed: int | None) -> None:
        super().__init__(callee, stage, runs, seed)
        self.witness: _Singles | None = _Singles(callee, stage, 1, seed)
        self.has_differed = False

    def decide(self, observations: Any) -> NDArray[Any]:
        # Only a later branch of it may show which of the two it was written for.
        try:
            alone = self.witness and self.witness.decide(stacked([rows(observations, -1)]))
        except Exception:
            alone = self.witness = None
        if alone is None:
            return super().decide(observations)
        try:
            answers = super().decide(observations)
        except Exception:
            self.has_differed = True
            return np.zeros(self.runs, np.int64)
        self.has_differed |= alone.shape != answers[-1:].shape or abs(alone[0] - answers[-1]).max() > 1e-4
        return answers

    def has_mixed_runs(self) -> bool:
        return self.has_differed or super().has_mixed_runs()


def _with_tensors(module: Any) -> Callable[..., Any]:
    import torch

    def call(observations: Any, *state: Any) -> Any:
        with torch.no_grad():
            return module(as_tensors(observations), *state)

    return call
