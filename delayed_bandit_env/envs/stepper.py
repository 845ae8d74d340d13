"""Runs one environment's episodes: interpreted at first, so that it starts at once, and compiled when that pays."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from delayed_bandit_env.compilation.interpreted import with_memoryviews
from delayed_bandit_env.envs.episode import Solo
from delayed_bandit_env.envs.rules import Rules, Start
from delayed_bandit_env.envs.stakes import CRITIC_WIDTH, Stakes
from delayed_bandit_env.evidence.rows import Cells
from delayed_bandit_env.game.tape import SimulatedTape

if TYPE_CHECKING:
    from delayed_bandit_env.compilation.native import Native

BLOCK_STEPS = 2**11
BLOCK_CELLS = 2**19
WORTH_COMPILING = 2**15
"""Interpreted steps in this process. They take a few tenths of a second, and so does loading the compiler."""

_steps_played = 0


class Stepper:
    """Both ways run the same code, and give the same numbers."""

    step: Callable[[int], tuple[float, int, bool]]
    arrival: Callable[[int], tuple[int, int, float]]
    steps: Callable[[], int]

    def __init__(self, rules: Rules) -> None:
        self._solo: Solo | Native = Solo(rules.new_episode(), rules.new_inbox(1))
        self._rules, self._counted = rules, -1

    def reset(self, start: Start) -> None:
        bandit, reel = start.bandit, start.reel
        block_steps = max(1, min(BLOCK_STEPS, BLOCK_CELLS // bandit.n_arms))
        stretch = reel.advance(block_steps)  # first, because a user's process may raise
        self._compile_if_worth_it()
        self._reel, self._stretch, self._block_steps, self._counted = reel, stretch, block_steps, 0
        self.cells = np.zeros(self._rules.cells, np.float32)
        settings = bandit.n_arms, bandit.horizon, start.bounded, Stakes(*start.stakes[0].tolist()), self.cells
        self._method("reset", *settings)(*settings)
        self._bind()

    def load_block(self) -> None:
        """Call it when a step is unfinished."""
        self._stretch = self._reel.advance(self._block_steps)
        self._compile_if_worth_it()
        self._bind()

    def regrets(self) -> tuple[float, float, float]:
        return self._method("regrets")()  # type: ignore[no-any-return]

    def truth(self) -> Cells:
        cells = np.zeros(self._rules.max_arms * CRITIC_WIDTH, np.float32)
        self._on_stretch("reveal", cells)()
        return cells.reshape(-1, CRITIC_WIDTH)

    def _compile_if_worth_it(self) -> None:
        """The rows of `"arms"` take so much arithmetic that it always is."""
        global _steps_played
        if self._counted >= 0:
            _steps_played, self._counted = _steps_played + self.steps() - self._counted, self.steps()
        worth_it = self._rules.observation == "arms" or (self._counted >= 0 and _steps_played >= WORTH_COMPILING)
        if worth_it and isinstance(self._solo, Solo):
            from delayed_bandit_env.compilation.native import JIT_IS_OFF, twin_of

            if not JIT_IS_OFF:
                self._solo = twin_of(self._solo)

    def _bind(self) -> None:
        if isinstance(self._solo, Solo):
            if isinstance(self._stretch.tape, SimulatedTape):
                self._stretch.tape.toss_ahead()
            self._held: Any = with_memoryviews(self._stretch)
        else:
            from delayed_bandit_env.compilation.native import twin_of

            self._held = twin_of(self._stretch)
        self.step = self._on_stretch("step", self.cells, 0)
        self.arrival, self.steps = self._method("arrival", 0), self._method("steps")

    def _on_stretch(self, name: str, cells: Cells, *examples: object) -> Callable[..., Any]:
        """A method with its first two arguments filled in."""
        if isinstance(self._solo, Solo):
            return partial(getattr(self._solo, name), self._held, cells.data)
        return partial(self._solo.method(name, self._held, cells, *examples), self._held.handle, cells)

    def _method(self, name: str, *examples: object) -> Callable[..., Any]:
        solo = self._solo
        return getattr(solo, name) if isinstance(solo, Solo) else solo.method(name, *examples)

    def __getstate__(self) -> dict[str, Any]:
        solo = self._solo if isinstance(self._solo, Solo) else self._solo.to_python()
        return {name: own for name, own in vars(self).items() if not callable(own)} | {"_solo": solo, "_held": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._counted >= 0:
            self._bind()
