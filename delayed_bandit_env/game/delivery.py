"""How rewards in flight wait for their step."""

from typing import Protocol

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import FloatBuffer, IntBuffer, float_buffer, int_buffer
from delayed_bandit_env.game.ledger import NONE, Ledger


class Listener(Protocol):
    def observe(self, step: int, arm: int, reward: float) -> None: ...


class Delivery(Protocol):
    """At each step there is one `post`, and then one `deliver`."""

    def reset(self, horizon: int) -> None: ...

    def post(self, step: int, arm: int, reward: float, delay: float) -> None: ...

    def deliver(self, step: int, listener: Listener) -> None:
        """Tell the listener of each reward that is due at this step, the oldest first."""


@compilable
class Ring:
    """For a constant delay. Rewards arrive in the order of their pulls, so they take the slots in turn."""

    delay: int
    last_slot: int
    arms: IntBuffer
    rewards: FloatBuffer

    def __init__(self, delay: int) -> None:
        slots = 1 << delay.bit_length()
        self.delay, self.last_slot = delay, slots - 1
        self.arms, self.rewards = int_buffer(slots), float_buffer(slots)

    @hot
    def reset(self, horizon: int) -> None:
        """No slot is read before it is written."""

    @hot
    def post(self, step: int, arm: int, reward: float, delay: float) -> None:
        slot = step & self.last_slot
        self.arms[slot], self.rewards[slot] = arm, reward

    @hot
    def deliver(self, step: int, listener: Listener) -> None:
        pulled = step - self.delay
        if pulled >= 0:
            slot = pulled & self.last_slot
            listener.observe(pulled, int(self.arms[slot]), self.rewards[slot])


@compilable
class Timetable:
    """For any delays. It files a reward under the step when it is due, unless that is past the horizon."""

    horizon: int
    due: Ledger

    def __init__(self) -> None:
        self.due = Ledger()

    @cold
    def reset(self, horizon: int) -> None:
        self.horizon = horizon
        self.due.reset(0)

    @hot
    def post(self, step: int, arm: int, reward: float, delay: float) -> None:
        if delay < self.horizon - step:
            self.due.add(step + int(delay), step, arm, reward)

    @hot
    def deliver(self, step: int, listener: Listener) -> None:
        due = self.due
        slot = due.take(step)
        while slot != NONE:
            listener.observe(int(due.step[slot]), int(due.item[slot]), due.value[slot])
            slot = due.take_after(step, due.skipped)
