"""The seat behind `observation="arms"`."""

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import IntBuffer, clone, int_buffer
from delayed_bandit_env.envs.inbox import Inbox
from delayed_bandit_env.evidence.rows import WIDTH, ArmRows, Cells


@compilable
class RowWriter(Inbox):
    prototype: ArmRows
    rows: list[ArmRows]
    stale: IntBuffer
    """For each copy, whether it has played since its rows were written."""

    def __init__(self, max_arms: int, copies: int = 1) -> None:
        self.copies, self.size, self.prototype, self.rows = copies, max_arms * WIDTH, ArmRows(), []

    @cold
    def reset(self) -> None:
        super().reset()
        self.stale = int_buffer(self.copies)
        while len(self.rows) < self.copies:
            self.rows.append(clone(self.prototype))

    @cold
    def begin(self, copy: int, n_arms: int, horizon: int, bounded: bool, cells: Cells) -> None:
        self.rows[copy].reset(n_arms, horizon, bounded)
        self.rows[copy].write(cells, copy * self.size)

    @hot
    def clear(self, cells: Cells) -> None:
        self.used = 0

    @hot
    def act(self, step: int) -> int:
        self.rows[self.copy].pulled(step, self.arm)
        return self.arm

    @hot
    def observe(self, step: int, arm: int, reward: float) -> None:
        super().observe(step, arm, reward)
        self.rows[self.copy].arrived(step, arm, reward)

    @hot
    def count_pull(self, steps: int, cells: Cells) -> None:
        self.stale[self.copy] = 1

    @hot
    def absorb(self, cells: Cells) -> None:
        for copy in range(self.copies):
            if self.stale[copy]:
                self.stale[copy] = 0
                self.rows[copy].write(cells, copy * self.size)
