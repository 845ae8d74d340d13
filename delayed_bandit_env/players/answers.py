"""Reads what a policy returns as an action, or a row of chances, for each run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.predictors import Stage
from delayed_bandit_env.players.tensors import is_torchs
from delayed_bandit_env.protocols import Floats

RETURNS = ("logits", "chances", "actions")
_SAY = "Say what it returns: TrainedPolicy(policy, returns=...) takes 'logits', 'chances' or 'actions'"
_NEGLIGIBLE = 1e-4
_ROUNDING = 1e-6
"""Of float32. A library may round equal rows differently, by their place in the batch."""
_SUSPECT_DECISIONS = 20


class Meaning(NamedTuple):
    """As in `TrainedPolicy`. With no `returns`, whole numbers are actions, and rows must be chances."""

    returns: str | None = None
    deterministic: bool = False
    masked: bool | None = False


class Answer(NamedTuple):
    numbers: NDArray[Any]
    is_distribution: bool

    @classmethod
    def of(cls, returned: Any) -> "Answer":
        is_distribution = hasattr(returned, "probs")
        return cls(_as_array(returned.probs if is_distribution else returned), is_distribution)

    @classmethod
    def gathered(cls, returned: list[Any]) -> "Answer":
        """From a call for each run."""
        if all(isinstance(own, int | np.integer) for own in returned):
            return cls(np.array(returned), is_distribution=False)
        answers = [cls.of(own) for own in returned]
        numbers = [own.numbers.reshape(()) if _is_one_action(own.numbers) else own.numbers for own in answers]
        return cls(_as_array(numbers), answers[0].is_distribution)


def _is_one_action(numbers: NDArray[Any]) -> bool:
    return numbers.size == 1 and numbers.dtype.kind != "f"


def _as_array(returned: Any) -> NDArray[Any]:
    if is_torchs(returned, "Tensor"):
        returned = returned.detach().cpu()
        returned = returned.float() if returned.is_floating_point() and returned.itemsize < 4 else returned
    if isinstance(returned, tuple) and not all(map(np.isscalar, returned)):
        raise InputError(
            "the policy returned a tuple. Return the answer alone; or, if the second part is its state, use"
            " TrainedPolicy(policy, initial_state=...)"
        )
    try:
        numbers = np.asarray(returned.numpy() if is_torchs(returned, "Tensor") else returned)
    except (ValueError, TypeError, RuntimeError):
        numbers = np.array(None)
    if numbers.dtype.name == "bfloat16":
        return numbers.astype(np.float32)
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"a policy must return numbers, of one shape for every run, not {returned!r:.80}")
    return numbers


class Reader:
    def __init__(self, meaning: Meaning, stage: Stage, runs: int) -> None:
        self.meaning, self.stage, self.runs = meaning, stage, runs
        self.like_chances: int | None = None if meaning.deterministic else 0
        """For how many decisions the logits have looked like chances, or None once they did not."""

    def read(self, answer: Answer) -> NDArray[Any]:
        numbers, returns = answer.numbers, "chances" if answer.is_distribution else self.meaning.returns
        is_whole = numbers.dtype.kind != "f"
        if returns == "actions" or (returns is None and is_whole and numbers.ndim == 1):
            if not is_whole or numbers.shape not in [(self.runs,), (self.runs, 1)]:
                raise self._misfit(numbers, "a whole number")
            return numbers.reshape(-1).astype(np.int64)
        shape = (self.runs, self.stage.n_actions)
        if numbers.shape not in [shape, (*shape, 1)]:
            raise self._misfit(numbers, f"{'' if returns else 'an action or '}{shape[1]} {returns or 'chances'}")
        scores = numbers.reshape(shape).astype(np.float64)
        if returns == "logits":
            self._check_logits(scores)
        elif not _are_chances(scores):
            raise InputError(f"chances must be a row for each run, of numbers from 0 to 1 that sum to 1. {_SAY}")
        return self._chances(scores, returns == "logits", _ROUNDING if numbers.itemsize <= 4 else 0.0)

    def _chances(self, scores: Floats, are_logits: bool, rounding: float) -> Floats:
        n_arms = self.stage.n_arms
        if self.meaning.masked:
            scores = scores[:, :n_arms]
        top = scores.max(axis=1, keepdims=True)
        if not (top > (-np.inf if are_logits else 0)).all():
            raise InputError("the policy gave no arm any chance")
        if are_logits:
            scores, top = scores.clip(-1e300, 1e300), top.clip(-1e300, 1e300)
        if self.meaning.deterministic:
            size = np.maximum(abs(top), abs(scores[:, :n_arms]).max(axis=1, keepdims=True).clip(max=1))
            best = (scores >= top - rounding * size).argmax(axis=1)
            scores = (np.arange(scores.shape[1]) == best[:, None]).astype(np.float64)
        elif are_logits:
            scores = np.exp(scores - top)
        if self.meaning.masked is not None or scores.shape[1] == n_arms:
            return scores
        if (scores[:, n_arms:].sum(axis=1) > _NEGLIGIBLE * scores.sum(axis=1)).any():
            raise InputError(
                "the policy gives the padding a chance, so say how it was trained: TrainedPolicy(..., masked=True)"
                " if the padding was masked, or masked=False if such an action was played, and wrapped round to an arm"
            )
        return scores[:, :n_arms]

    def _check_logits(self, logits: Floats) -> None:
        if np.isnan(logits).any():
            raise InputError("the policy returned NaN among its logits")
        if self.like_chances is not None:
            uneven = bool(np.ptp(logits[:, : self.stage.n_arms].clip(0, 1), axis=1).any())
            self.like_chances = self.like_chances + uneven if _are_chances(logits) else None
        if self.like_chances == _SUSPECT_DECISIONS:
            raise InputError(
                "the policy's logits are never negative and always sum to 1. If they are chances, pass"
                " returns='chances'. If they are logits, subtract 1 from them, which changes nothing else"
            )

    def _misfit(self, numbers: NDArray[Any], wanted: str) -> InputError:
        return InputError(
            f"the policy must return {wanted} for each run, and for {self.runs} it returned {numbers.dtype} of shape"
            f" {numbers.shape}. {_SAY}"
        )


def _are_chances(rows: Floats) -> bool:
    return bool(rows.min() >= 0 and abs(rows.sum(axis=1) - 1).max() <= 1e-4)
