"""Runs one environment's episodes: interpreted at first, so that it starts at once, and compiled when that pays."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from delayed_bandit_env.compilation.interpreted import with_memoryviews
from delayed_bandit_env.envs.episode import Episode, Solo
from delayed_bandit_env.envs.summary import summary_size
from delayed_bandit_env.game.bandit import Reel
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

    def __init__(self, episode: Episode) -> None:
        self._solo: Solo | Native = Solo(episode)
        self._n_arms, self.left, self._loaded = episode.game.n_arms, 0, 0

    def reset(self, reel: Reel) -> None:
        stretch = reel.advance(self._block_steps)  # first, because a user's process may raise
        self._count_steps()
        self._method("reset")()
        self._reel, self._stretch, self.summary = reel, stretch, np.zeros(summary_size(self._n_arms), np.float32)
        self._start_block()

    def load_block(self) -> None:
        """Call it when `left`, which the caller counts down, is 0."""
        self._stretch = self._reel.advance(self._block_steps)
        self._count_steps()
        self._start_block()

    def regrets(self) -> tuple[float, float, float]:
        return self._method("regrets")()  # type: ignore[no-any-return]

    @property
    def _block_steps(self) -> int:
        return max(1, min(BLOCK_STEPS, BLOCK_CELLS // self._n_arms))

    def _count_steps(self) -> None:
        global _steps_played
        _steps_played += self._loaded - self.left
        if isinstance(self._solo, Solo) and self._loaded and _steps_played >= WORTH_COMPILING:
            from delayed_bandit_env.compilation.native import JIT_IS_OFF, twin_of

            if not JIT_IS_OFF:
                self._solo = twin_of(self._solo)

    def _start_block(self) -> None:
        self.left = self._loaded = self._stretch.stop - self._stretch.start
        self._bind()

    def _bind(self) -> None:
        if isinstance(self._solo, Solo):
            if isinstance(self._stretch.tape, SimulatedTape):
                self._stretch.tape.toss_ahead()
            self.step = partial(self._solo.step, with_memoryviews(self._stretch), self.summary.data)  # type: ignore[arg-type]
        else:
            from delayed_bandit_env.compilation.native import twin_of

            stretch = twin_of(self._stretch)
            self.step = partial(self._method("step", stretch, self.summary, 0), stretch.handle, self.summary)
        self.arrival = self._method("arrival", 0)

    def _method(self, name: str, *examples: object) -> Callable[..., Any]:
        solo = self._solo
        return getattr(solo, name) if isinstance(solo, Solo) else solo.method(name, *examples)

    def __getstate__(self) -> dict[str, Any]:
        solo = self._solo if isinstance(self._solo, Solo) else self._solo.to_python()
        return {name: value for name, value in vars(self).items() if not callable(value)} | {"_solo": solo}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._loaded:
            self._bind()
