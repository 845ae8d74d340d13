"""The public methods of the built-in algorithms. They check what they are given, so that a rule can trust it.

A subclass writes `_choose` and `_learn`. Where every caller is this package's own, compiled code drops the checks.
"""

from typing import Annotated, ClassVar

import numpy as np

from delayed_bandit_env.agents.locking import OneThreadAtATime
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import CHECKING, hot
from delayed_bandit_env.compilation.primitives import FOR_CHECKS, checked_arm, checked_start, real, whole
from delayed_bandit_env.needs import Needs, require
from delayed_bandit_env.protocols import Problem

_MOST_STEPS = 2**31
_WORD = 32


class Algorithm(OneThreadAtATime):
    needs: ClassVar[Needs] = Needs()
    remembers_pulls: ClassVar[bool] = False
    """Whether it can learn only from a pull that it chose. If not, anyone's pull will do."""

    _n_arms: Annotated[int, FOR_CHECKS] = 0
    _reward_range: Annotated[tuple[float, float], FOR_CHECKS]

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        """Forget everything, and get ready for this problem. All randomness will come from `rng`."""
        if CHECKING:
            checked_start(problem, rng)
            require(self.needs, problem)
            self._n_arms, self._reward_range = (
                problem.n_arms,
                (real(problem.reward_range[0]), real(problem.reward_range[1])),
            )

    def _require_reset(self) -> None:
        if self._n_arms == 0:
            raise InputError("call reset(problem, rng) first")

    def _checked(self, arm: int, reward: float) -> tuple[int, float]:
        self._require_reset()
        (low, high), value = self._reward_range, real(reward)
        if not (low <= value <= high and abs(value) < np.inf):
            raise InputError("a reward must be a number from {} to {} and not NaN, but got {}", low, high, value)
        return checked_arm(arm, self._n_arms), value


class BuiltInPolicy(Algorithm):
    _asked: Annotated[int, FOR_CHECKS]

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        if CHECKING:
            self._asked = -1

    @hot
    def act(self) -> int:
        """The arm to pull next."""
        if CHECKING:
            self._require_reset()
        arm = self._choose()
        if CHECKING:
            self._asked = arm
        return arm

    @hot
    def update(self, arm: int, reward: float) -> None:
        """Learn from the reward of a pull."""
        if CHECKING:
            arm, reward = self._checked(arm, reward)
            if self.remembers_pulls and arm != self._asked:
                raise InputError("this policy learns once from each arm that act chose, and arm {} is not that", arm)
            self._asked = -1
        self._learn(arm, reward)

    def _choose(self) -> int:
        raise NotImplementedError

    def _learn(self, arm: int, reward: float) -> None:
        raise NotImplementedError


class BuiltInAgent(Algorithm):
    _next_step: Annotated[int, FOR_CHECKS]
    _pulls: Annotated[dict[int, int], FOR_CHECKS]
    """If it remembers pulls, the arm of each step that waits. If not, a bit for each step that was answered."""

    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        super().reset(problem, rng)
        if CHECKING:
            self._next_step, self._pulls = 0, {}

    @hot
    def act(self, step: int) -> int:
        """The arm to pull at this step. Steps count from 0, and never go back."""
        if CHECKING:
            step = self._checked_step(step)
            if step < self._next_step:
                raise InputError("step {} is past: steps go forward, until the next reset", step)
        arm = self._choose(step)
        if CHECKING:
            self._note_pull(step, checked_arm(arm, self._n_arms))
        return arm

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        """Learn from the reward of the pull that was made at `step`. Each pull has one."""
        if CHECKING:
            step = self._checked_step(step)
            arm, reward = self._checked(arm, reward)
            self._note_answer(step, arm)
        self._learn(step, arm, reward)

    def _choose(self, step: int) -> int:
        raise NotImplementedError

    def _learn(self, step: int, arm: int, reward: float) -> None:
        raise NotImplementedError

    def _checked_step(self, step: int) -> int:
        self._require_reset()
        number = whole(step)
        if not 0 <= number < _MOST_STEPS:
            raise InputError("a step must be from 0 to 2**31 - 1, not {}", number)
        return number

    def _note_pull(self, step: int, arm: int) -> None:
        self._next_step = step + 1 if self.remembers_pulls else step
        if self.remembers_pulls:
            self._pulls[step] = arm

    def _note_answer(self, step: int, arm: int) -> None:
        if self.remembers_pulls:
            self._require_waiting(step, arm)
            del self._pulls[step]
            return
        answered, bit = self._pulls.get(step // _WORD, 0), 1 << step % _WORD
        if answered & bit:
            raise InputError("step {} has had its reward already", step)
        self._pulls[step // _WORD] = answered | bit

    def _require_waiting(self, step: int, arm: int) -> None:
        pulled = self._pulls.get(step, -1)
        if pulled < 0:
            raise InputError("step {} has no pull waiting: it was never played, or has had its reward already", step)
        if pulled != arm:
            raise InputError("at step {} this agent chose arm {}, not arm {}", step, pulled, arm)


class Redirectable(BuiltInAgent):
    """An agent that counts its pulls, and can be told that another arm was played than the one it chose."""

    remembers_pulls = True

    @hot
    def redirected(self, step: int, chosen: int, played: int) -> None:
        """Call it straight after `act`."""
        if CHECKING:
            step = self._checked_step(step)
            chosen, played = checked_arm(chosen, self._n_arms), checked_arm(played, self._n_arms)
            self._require_waiting(step, chosen)
            if step != self._next_step - 1:
                raise InputError("only the latest pull can be redirected, and that of step {} is not", step)
            self._pulls[step] = played
        self._redirect(step, chosen, played)

    def _redirect(self, step: int, chosen: int, played: int) -> None:
        raise NotImplementedError
