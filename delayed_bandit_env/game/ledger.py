"""Entries filed under a number and taken out oldest first, in memory that follows how many there are.

A `Timetable` files rewards under the step when they are due, SBBD under their arm, and agents file what they
must remember about a pull under its step.
"""

from delayed_bandit_env.compilation import cold, compilable, hot
from delayed_bandit_env.compilation.primitives import (
    FloatBuffer,
    IntBuffer,
    doubled,
    float_buffer,
    int_buffer,
)

NONE = -1


@compilable
class Ledger:
    """A chained hash table. An entry is a slot in the columns `step`, `item` and `value`.

    `link[slot]` is the next slot in a chain, and `link[size + bucket]` the first in a bucket's.
    A slot that was taken can be read until the next `add`.
    """

    step: IntBuffer
    item: IntBuffer
    value: FloatBuffer
    key: IntBuffer
    link: IntBuffer
    last: IntBuffer
    size: int
    free: int
    skipped: int

    def __init__(self) -> None:
        self.size = 0

    @cold
    def reset(self, keys: int) -> None:
        """Empty the ledger. Keys below `keys` never share a bucket."""
        self.size = 128
        while self.size < keys:
            self.size *= 2
        self.step = int_buffer(self.size)
        self.item = int_buffer(self.size)
        self.value = float_buffer(self.size)
        self.key = int_buffer(self.size)
        self._start_chains(0)

    @hot
    def add(self, key: int, step: int, item: int, value: float) -> None:
        if self.free == NONE:
            self._grow()
        slot = self.free
        self.free = self.link[slot]
        self.key[slot] = key
        self.step[slot] = step
        self.item[slot] = item
        self.value[slot] = value
        self._append(key, slot)

    @hot
    def take(self, key: int) -> int:
        """The slot of the oldest entry under `key`, or NONE."""
        return self.take_after(key, self.size + (key & self.size - 1))

    @hot
    def take_after(self, key: int, previous: int) -> int:
        """`take_after(key, skipped)` goes on from the last `take` without passing the same entries again."""
        link = self.link
        slot = link[previous]
        while slot != NONE:
            following = link[slot]
            if self.key[slot] == key:
                link[previous] = following
                if following == NONE:
                    self.last[key & self.size - 1] = previous
                link[slot] = self.free
                self.free = slot
                self.skipped = previous
                break
            previous, slot = slot, following
        return slot

    @hot
    def first_in(self, bucket: int) -> int:
        """With `after`, walks every entry: there are `size` buckets."""
        return self.link[self.size + bucket]

    @hot
    def after(self, slot: int) -> int:
        return self.link[slot]

    @hot
    def _append(self, key: int, slot: int) -> None:
        bucket = key & self.size - 1
        self.link[slot] = NONE
        self.link[self.last[bucket]] = slot
        self.last[bucket] = slot

    @cold
    def _start_chains(self, first_free: int) -> None:
        size = self.size
        link = self.link = int_buffer(2 * size)
        last = self.last = int_buffer(size)
        for index in range(size):
            link[index] = index + 1
            link[size + index] = NONE
            last[index] = size + index
        link[size - 1] = NONE
        self.free = first_free

    @cold
    def _grow(self) -> None:
        old_size, old_link = self.size, self.link
        self.size *= 2
        self.step = doubled(self.step)
        self.item = doubled(self.item)
        self.value = doubled(self.value)
        self.key = doubled(self.key)
        self._start_chains(old_size)
        for bucket in range(old_size):
            slot = old_link[old_size + bucket]
            while slot != NONE:
                self._append(self.key[slot], slot)
                slot = old_link[slot]
