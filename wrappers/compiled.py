"""Compiled speed for an agent or policy in someone's own Python loop."""

from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import can_compile, compilable, hot
from delayed_bandit_env.compilation.primitives import checked_arm
from delayed_bandit_env.protocols import Problem
from delayed_bandit_env.wrappers.names import name_of, parse_agent
from delayed_bandit_env.wrappers.sources import prototype


@compilable
class _Guard:
    """Compiled agents trust their input, so this checks what a caller's loop hands them."""

    inner: Any
    n_arms: int
    low: float
    high: float

    def __init__(self, inner: Any) -> None:
        self.inner = inner

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.n_arms = 0
        self.inner.reset(problem, rng)
        self.n_arms = problem.n_arms
        self.low, self.high = problem.reward_range

    @hot
    def act_as_agent(self, step: int) -> Any:
        self._check_step(step)
        return self.inner.act(step)

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        self._check_step(step)
        self.inner.observe(step, checked_arm(arm, self.n_arms), self._checked(reward))

    @hot
    def act_as_policy(self) -> Any:
        self._check_step(0)
        return self.inner.act()

    @hot
    def update(self, arm: int, reward: float) -> None:
        self._check_step(0)
        self.inner.update(checked_arm(arm, self.n_arms), self._checked(reward))

    @hot
    def _check_step(self, step: int) -> None:
        if self.n_arms == 0:
            raise InputError("call reset(problem, rng) first")
        if not 0 <= step < 2**31:
            raise InputError("a step must be from 0 to 2**31 - 1")

    @hot
    def _checked(self, reward: float) -> float:
        if not self.low <= reward <= self.high:
            raise InputError("a reward is NaN, or outside the problem's reward_range")
        return reward


class Compiled:
    """Has the methods of the algorithm inside, as machine code. Other attributes are read from its state."""

    def __init__(self, guard: _Guard) -> None:
        from delayed_bandit_env.compilation.native import Native

        self._native = native = Native(guard)
        self.name = name_of(guard.inner)
        self.informed = getattr(guard.inner, "informed", False)
        if hasattr(guard.inner, "observe"):
            self.act = native.method("act_as_agent", 0)
            self.observe = native.method("observe", 0, 0, 0.0)
        else:
            self.act = native.method("act_as_policy")
            self.update = native.method("update", 0, 0.0)

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        problem = problem.checked()
        self._native.method("reset", problem, rng)(problem, rng)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in ("observe", "update", "product"):
            raise AttributeError(name)
        return getattr(self._native.to_python().inner, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Compiled, (self._native.to_python(),)


def compiled(algorithm: Any) -> Any:
    """A compiled copy of a `@compilable` agent or policy, given as an instance, a class or text."""
    inner = prototype(parse_agent(algorithm) if isinstance(algorithm, str) else algorithm)
    if not can_compile(inner):
        raise InputError(f"{name_of(inner)} cannot be compiled: it, or something in it, is not @compilable")
    return Compiled(_Guard(inner))
