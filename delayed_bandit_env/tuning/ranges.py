"""Where a parameter is searched. Each range maps a position from 0 to 1 to a value."""

import math
from collections.abc import Callable, Sequence

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.text import parse, spell, spell_call

Value = float | int | bool | str


class Between:
    """Numbers from low to high, evenly. They are rounded to three digits, so that they can be written down."""

    def __init__(self, low: float, high: float) -> None:
        self.low = checks.number("a range's low", low)
        self.high = checks.number("a range's high", high, self.low)

    def at(self, position: float) -> Value:
        return self._rounded(self.low + (self.high - self.low) * position, self.high - self.low)

    def _rounded(self, value: float, scale: float) -> float:
        digits = 2 - math.floor(math.log10(scale)) if scale else 15
        return min(max(round(value, digits), self.low), self.high)

    def __repr__(self) -> str:
        return spell_call(type(self).__name__.lower(), [self.low, self.high], {})


class Log(Between):
    """Positive numbers from low to high, with each factor of ten given the same room. Use it for a scale or a rate."""

    def __init__(self, low: float, high: float) -> None:
        super().__init__(checks.positive("the low end of a range on a log scale", low), high)

    def at(self, position: float) -> Value:
        value = self.low * (self.high / self.low) ** position
        return self._rounded(value, min(value, self.high - self.low))


class Whole(Between):
    """Whole numbers from low to high, on a log scale."""

    def __init__(self, low: int, high: int) -> None:
        super().__init__(checks.whole("a range's low", low), checks.whole("a range's high", high))

    def at(self, position: float) -> Value:
        return int(min((self.low + 1) * ((self.high + 2) / (self.low + 1)) ** position - 1, self.high))


class Choice:
    """One of the listed values."""

    def __init__(self, values: Sequence[Value]) -> None:
        self.values = [value.item() if hasattr(value, "item") else value for value in values]
        if not self.values:
            raise InputError("a list of values to try needs at least one")

    def at(self, position: float) -> Value:
        return self.values[min(int(position * len(self.values)), len(self.values) - 1)]

    def __repr__(self) -> str:
        return spell(self.values)


Range = Between | Choice
RangeLike = Range | str | Sequence[Value]
_NAMED: dict[str, Callable[..., Between]] = {"between": Between, "log": Log, "whole": Whole}


def as_range(name: str, given: RangeLike) -> Range:
    """From a range, its text, or a list of values."""
    found = parse(given, lambda word: _NAMED[checks.one_of("range", word, _NAMED)]) if isinstance(given, str) else given
    if isinstance(found, Range):
        return found
    if isinstance(found, tuple | str) or not hasattr(found, "__len__"):  # a pair could be two values, or two ends
        raise InputError(
            f"the range of {name} is log(low, high), between(low, high), whole(low, high) or a list of values in"
            f" square brackets, not {given!r:.80}"
        )
    return Choice(list(found))
