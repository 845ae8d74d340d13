"""What all processes share: a name, and a text form that parses back."""

import inspect
import re
from collections.abc import Callable
from typing import Any, ClassVar

from delayed_bandit_env.checks import one_of
from delayed_bandit_env.text import parse, spell_call


def built_in(kind: type["Process"]) -> dict[str, Callable[..., Any]]:
    return {name: cls for name, cls in Process.named.items() if issubclass(cls, kind)}


def parse_process(text: str, noun: str, *kinds: type["Process"]) -> Any:
    known = {name: cls for kind in kinds for name, cls in built_in(kind).items()}

    def lookup(name: str) -> Callable[..., Any]:
        name = name.lower().replace("-", "_")
        return (lambda: float(name)) if name in ("inf", "nan") else known[one_of(noun, name, known)]

    return parse(text, lookup)


class Process:
    """A built-in subclass is named in text by its class name, and keeps each argument under its own name."""

    named: ClassVar[dict[str, type["Process"]]] = {}
    text_name: ClassVar[str] = ""
    implied: tuple[str, ...] = ()
    """Arguments that the text can leave out."""

    def __init_subclass__(cls, named: bool = True) -> None:
        cls.text_name = ""
        if named and cls.__module__.startswith("delayed_bandit_env."):
            cls.text_name = re.sub(r"(?<=.)([A-Z])", r"_\1", cls.__name__).lower()
            Process.named[cls.text_name] = cls

    def parts(self) -> list["Process"]:
        """The processes that this one is made of."""
        held = (part for value in vars(self).values() for part in (value if isinstance(value, list) else [value]))
        return [part for part in held if isinstance(part, Process)]

    def has_text_form(self) -> bool:
        """Whether it is built in through and through, so that its `repr` says all there is to know."""
        return bool(self.text_name) and all(part.has_text_form() for part in self.parts())

    def __repr__(self) -> str:
        if not self.text_name:
            return type(self).__name__
        args: list[Any] = []
        kwargs = {}
        for name, parameter in inspect.signature(type(self)).parameters.items():
            value = getattr(self, name)
            if parameter.kind is parameter.VAR_POSITIONAL:
                args += value
            elif parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY:
                args.append(value)
            elif value is not None and name not in self.implied:
                kwargs[name] = value
        return spell_call(self.text_name, args, kwargs)
