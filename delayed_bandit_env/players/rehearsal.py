"""Before a user's compiled class is trusted, it plays a short stretch both ways, and the two are compared."""

import contextlib
import copy
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from delayed_bandit_env.compilation import CompileError
from delayed_bandit_env.compilation.checked.watch import naming_lines
from delayed_bandit_env.compilation.classes import is_ours
from delayed_bandit_env.compilation.errors import OR_INTERPRET
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.players import inspection
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.players.makers import is_policy
from delayed_bandit_env.protocols import Problem

_LEAST_STEPS, _MOST_STEPS = 1000, 20_000
_MOST_CELLS = 1_000_000
"""Steps by arms."""
_SHARE_OF_JOB = 1 / 400
"""An interpreted step takes about as long as a hundred compiled ones."""
_NUDGES = 24


class Script(NamedTuple):
    """A made-up game with quick feedback, so that the agent has learned something within a few steps."""

    seed: int
    steps: int
    orderly: bool
    """Rewards of 0 or 1 at a constant delay, or else any rewards in any order."""


class Doors(NamedTuple):
    reset: Callable[..., Any]
    act: Callable[..., Any]
    learn: Callable[..., Any]

    @classmethod
    def of(cls, algorithm: Any) -> "Doors":
        return cls(algorithm.reset, algorithm.act, algorithm.update if is_policy(algorithm) else algorithm.observe)


def rehearse(algorithm: Any, problem: Problem, runs: int = 1, checked: bool = False) -> list[Any]:
    """Raise if the two ways differ. Returns copies that have played, which show what the fields come to hold."""
    if all(is_ours(type(part)) for part in inspection.objects_in(algorithm)):
        return []
    from delayed_bandit_env.compilation.native import Native
    from delayed_bandit_env.compilation.structs import struct_of

    inspection.refuse_sharing(algorithm)
    steps = int(np.clip(_SHARE_OF_JOB * runs * problem.horizon, _LEAST_STEPS, _MOST_STEPS))
    scripts = [Script(0, steps, orderly=True), Script(1, 100, orderly=False)]
    stage, before = _Stage(problem, is_policy(algorithm)), state_digest(algorithm, with_code=True)
    examples = [copy.deepcopy(algorithm) for _ in range(1 + len(scripts))]
    examples[0].reset(copy.deepcopy(problem), np.random.default_rng(0))  # on the real problem, so any error is real
    expected = [stage.record(Doors.of(own), script) for own, script in zip(examples[1:], scripts, strict=True)]
    try:
        kind = struct_of(algorithm, examples, checked)
        twins = [Native(copy.deepcopy(algorithm), kind) for _ in scripts]
        doors = [stage.doors_of(twin) for twin in twins]
    except CompileError as error:
        raise next((failure for _, failure in expected if failure), error) from None
    if state_digest(algorithm, with_code=True) != before:
        raise CompileError(
            f"{type(algorithm).__name__} changes a global or an attribute of its class, so its runs depend on each"
            f" other. Keep what changes in a field that __init__ or reset sets, {OR_INTERPRET}"
        )
    for script, own, (arms, failure) in zip(scripts, doors, expected, strict=True):
        compiled_arms, compiled_failure = stage.record(own, script)
        step = next(
            (step for step, pair in enumerate(zip(arms, compiled_arms, strict=False)) if pair[0] != pair[1]), None
        )
        if step is None and failure and (not compiled_failure or len(compiled_arms) > len(arms)):
            raise failure
        if step is not None and not stage.is_rounding(algorithm, script, step, compiled_arms[step]):
            plain, twin = copy.deepcopy(algorithm), Native(copy.deepcopy(algorithm), kind)
            raise _parting(
                stage, script, plain, twin, f"at step {step} it chose arm {compiled_arms[step]}, not {arms[step]}"
            )
    return examples


class _Stage:
    def __init__(self, problem: Problem, for_policy: bool) -> None:
        self.problem, self.for_policy = problem, for_policy

    def doors_of(self, twin: Any) -> Doors:
        step = () if self.for_policy else (0,)
        reset = twin.method("reset", self.problem, np.random.default_rng(0))
        return Doors(
            reset, twin.method("act", *step), twin.method("update" if self.for_policy else "observe", *step, 0, 0.0)
        )

    def play(self, doors: Doors, script: Script) -> Iterator[tuple[str, int | None]]:
        """Yields each method's name after it was called, with the arm if it chose one."""
        problem, world = self.problem, np.random.default_rng([script.seed, 1])
        steps = min(script.steps, problem.horizon, max(10, _MOST_CELLS // problem.n_arms))
        means, luck = world.random(problem.n_arms), world.random(steps).tolist()
        delays = (
            [0] * steps if self.for_policy else [3] * steps if script.orderly else world.integers(0, 9, steps).tolist()
        )
        low, high = problem.reward_range if np.isfinite(problem.reward_range).all() else (0.0, 1.0)
        due: dict[int, list[tuple[Any, ...]]] = {}
        doors.reset(copy.deepcopy(problem), np.random.default_rng(script.seed))
        yield "reset", None
        for step in range(steps):
            named = () if self.for_policy else (step,)
            arm = checked_arm(doors.act(*named), problem.n_arms)
            yield "act", arm
            share = float(luck[step] < means[arm] if script.orderly else luck[step] * means[arm])
            due.setdefault(step + delays[step], []).append((*named, arm, low + share * (high - low)))
            for feedback in due.pop(step, []):
                doors.learn(*feedback)
                yield "update" if self.for_policy else "observe", None

    def record(self, doors: Doors, script: Script) -> tuple[list[int], Exception | None]:
        """The arms chosen, and what ended the play. An agent may well assume things that this game breaks."""
        arms: list[int] = []
        try:
            with warnings.catch_warnings(action="ignore"), naming_lines():
                for _, arm in self.play(doors, script):
                    arms += [] if arm is None else [arm]
        except Exception as error:
            return arms, error
        return arms, None

    def is_rounding(self, algorithm: object, script: Script, step: int, arm: int) -> bool:
        """Whether the interpreted agent chooses `arm` too, once the last bits of its numbers are changed."""
        luck = np.random.default_rng(0)
        for _ in range(_NUDGES):
            plain, steps = copy.deepcopy(algorithm), iter(range(step + 1))

            def act(*named: int, plain: Any = plain, steps: Iterator[int] = steps) -> Any:
                if next(steps) == step:
                    inspection.nudge(plain, luck)
                return plain.act(*named)

            if self.record(Doors.of(plain)._replace(act=act), script)[0][step:] == [arm]:
                return True
        return False


def _parting(stage: _Stage, script: Script, plain: Any, twin: Any, symptom: str) -> CompileError:
    """Play both again, call by call, to find the first after which they differ."""
    where = inspection.lines_of(plain, "act")
    calls = zip(stage.play(Doors.of(plain), script), stage.play(stage.doors_of(twin), script), strict=False)
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(Exception):
        for (method, arm), (_, compiled_arm) in calls:
            if difference := inspection.first_difference(plain, twin.to_python()):
                where, symptom = inspection.lines_of(plain, method), f"{symptom}, after {method} left {difference}"
            if difference or arm != compiled_arm:
                break
    return CompileError(
        f"{where}: compiled, this does something else than interpreted: {symptom}. Look there for what Numba does its"
        f" own way, such as the order of ties in a sort, a set, or small NumPy types, and spell it out, {OR_INTERPRET}"
    )
