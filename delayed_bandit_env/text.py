"""Text forms such as `lossy(exponential(50), p=0.2)`: parsed, never evaluated."""

import functools
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from delayed_bandit_env.checks import MAX_NESTING, MAX_TEXT, ArgumentError, InputError

Lookup = Callable[[str], Callable[..., Any]]

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NAME = r"[^\W\d][\w.:/\\-]*"
_TOKEN = re.compile(rf"""{_NUMBER}|{_NAME}|'[^']*'|"[^"]*"|\S""")
_CONSTANTS = {"true": True, "false": False, "none": None}
_END = "the end"
_signature_of_class = functools.lru_cache(inspect.signature)


def parse(text: str, lookup: Lookup) -> Any:
    """The value that `text` spells. `lookup` gives the constructor behind each name."""
    if len(text) > MAX_TEXT:
        raise InputError(f"a text form has at most {MAX_TEXT:,} characters, not {len(text):,}")
    parser = _Parser(text, lookup)
    value = parser.value(depth=0)
    parser.expect(_END)
    return value


def build(name: str, constructor: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
    """Call `constructor`, and report arguments that do not fit it as bad input."""
    signature = (_signature_of_class if isinstance(constructor, type) else inspect.signature)(constructor)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        raise ArgumentError(f"{name}: {error}. Its form is {usage(name, constructor)}") from None
    return constructor(*args, **kwargs)


def usage(name: str, constructor: Callable[..., Any]) -> str:
    parameters = inspect.signature(constructor).parameters.values()
    parts = [str(parameter.replace(annotation=parameter.empty)) for parameter in parameters]
    return f"{name}({', '.join(parts)})" if parts else name


def spell_call(name: str, args: list[Any], kwargs: Mapping[str, Any]) -> str:
    """The inverse of `parse`, for a name and its arguments."""
    parts = [spell(value) for value in args] + [f"{key}={spell(value)}" for key, value in kwargs.items()]
    return f"{name}({', '.join(parts)})" if parts else name


def spell(value: object) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(spell, value))}]"
    if isinstance(value, np.generic):
        value = value.item()
    return repr(value).removesuffix(".0")


class _Parser:
    def __init__(self, text: str, lookup: Lookup) -> None:
        self.text = text
        self.lookup = lookup
        self.tokens: list[str] = [_END, _END, *reversed(_TOKEN.findall(text))]

    def value(self, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise InputError(f"a text form nests at most {MAX_NESTING} deep: {self.text!r:.80}")
        token = self.tokens.pop()
        if token == "[":
            items, named = self.arguments("]", depth)
            if named:
                raise self.error("plain values in a list", "=")
            return items
        if re.fullmatch(_NUMBER, token):
            return int(token) if re.fullmatch(r"[-+]?[0-9]{1,30}", token) else float(token)
        if len(token) > 1 and token[0] in "'\"":
            return token[1:-1]
        if token.lower() in _CONSTANTS:
            return _CONSTANTS[token.lower()]
        if not re.fullmatch(_NAME, token):
            raise self.error("a name or a number", token)
        constructor = self.lookup(token)
        args, kwargs = self.arguments(")", depth) if self.accept("(") else ([], {})
        return build(token, constructor, *args, **kwargs)

    def arguments(self, closing: str, depth: int) -> tuple[list[Any], dict[str, Any]]:
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        while not self.accept(closing):
            if self.tokens[-2] == "=":
                key, _ = self.tokens.pop(), self.tokens.pop()
                if key in kwargs:
                    raise self.error("each setting once", key)
                kwargs[key] = self.value(depth + 1)
            else:
                args.append(self.value(depth + 1))
            if self.tokens[-1] != closing and not self.accept(","):
                raise self.error(f"a comma or {closing}", self.tokens[-1])
        return args, kwargs

    def accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.error(token, self.tokens[-1])

    def error(self, expected: str, found: str) -> InputError:
        return InputError(f"cannot read {self.text!r:.200}: expected {expected}, found {found:.40}")
