"""What stands for a `collections.deque` in compiled code."""

from collections.abc import Iterable
from typing import Any

from numba.core import types


class Ring:
    """The items lie in a list, from `head` on and round its end."""

    items: list[Any]
    head: int
    size: int
    maxlen: int | None

    @staticmethod
    def fields(item: object) -> list[tuple[str, Any]]:
        whole = types.int64
        return [("items", types.List(item)), ("head", whole), ("size", whole), ("maxlen", types.Optional(whole))]

    def __init__(self, iterable: Iterable[Any] | None = None, maxlen: int | None = None) -> None:
        self.items = []
        self.head = self.size = 0
        self.maxlen = maxlen
        if maxlen is not None and maxlen < 0:
            raise ValueError("maxlen must be non-negative")
        if iterable is not None:
            self.extend(iterable)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Any:
        return self.items[self._place(index)]

    def __setitem__(self, index: int, item: object) -> None:
        self.items[self._place(index)] = item

    def __contains__(self, item: object) -> bool:
        return item in self.as_list()

    def append(self, item: object) -> None:
        self._make_room(item)
        self.size += 1
        self[-1] = item
        if self.maxlen is not None and self.size > self.maxlen:
            self.popleft()

    def appendleft(self, item: object) -> None:
        self._make_room(item)
        self.head, self.size = (self.head - 1) % len(self.items), self.size + 1
        self[0] = item
        if self.maxlen is not None and self.size > self.maxlen:
            self.pop()

    def extend(self, iterable: Iterable[Any]) -> None:
        for item in iterable:
            self.append(item)

    def pop(self) -> Any:
        item = self[-1]
        self.size -= 1
        return item

    def popleft(self) -> Any:
        item = self[0]
        self.head, self.size = self.head + 1, self.size - 1
        return item

    def remove(self, item: object) -> None:
        for index in range(self.index(item), 0, -1):
            self[index] = self[index - 1]
        self.popleft()

    def index(self, item: object) -> int:
        for index in range(self.size):
            if self[index] == item:
                return index
        raise ValueError("the item is not in the deque")

    def count(self, item: object) -> int:
        return self.as_list().count(item)

    def clear(self) -> None:
        self.size = 0

    def as_list(self) -> list[Any]:
        return [self[index] for index in range(self.size)]

    def _place(self, index: int) -> int:
        if not -self.size <= index < self.size:
            raise IndexError("deque index out of range")
        return (self.head + (index + self.size if index < 0 else index)) % len(self.items)

    def _make_room(self, filler: object) -> None:
        if self.size == len(self.items):
            self.items = self.as_list()
            self.head = 0
            for _ in range(self.size + 4):
                self.items.append(filler)
