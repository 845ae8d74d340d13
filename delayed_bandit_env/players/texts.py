"""Agents as text: `sbbd(klucb(c=0))`, `my_module:MyAgent(setting=1)`, `sb3:ppo:model.zip` or `learned:policy.json`."""

import importlib
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.agents.learned import Learned
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.descriptions import BUILT_IN
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.players.makers import Recipe, as_recipe
from delayed_bandit_env.players.model_files import load_model
from delayed_bandit_env.text import parse

_FILES: dict[str, Callable[[str], Any]] = {
    "sb3": load_model,
    "learned": lambda text: Learned(text.removeprefix("learned:")),
}
_NAMES_WEIGHTS = re.compile(r"learned\s*(:|\(\s*[^\s)])", re.IGNORECASE)


def parse_agent(text: str, *, imports: bool = True) -> Any:
    """With `imports=False`, a name such as `my_module:MyAgent` is refused before anything is imported or read."""

    def lookup(name: str) -> Callable[..., Any]:
        if ":" not in name:
            return BUILT_IN[checks.one_of("agent", name.lower().replace("_", "-"), BUILT_IN)]
        if not imports:
            raise InputError(f"{name!r} is code outside this package")
        return partial(load, name) if (load := _loader(name)) else _imported(name)

    if not imports and _NAMES_WEIGHTS.search(text):  # in the whole text, because a wrapper parses a quoted part itself
        raise InputError(
            f"{text!r:.200} names a file of weights, which is never read unasked. If you trust it, name it yourself"
            " with --agent"
        )
    if imports and (load := _loader(text)):
        return load(text)
    return parse(text, lookup)


def _loader(text: str) -> Callable[[str], Any] | None:
    kind, colon, _ = text.partition(":")
    return _FILES.get(kind) if colon else None


def load_object(name: str) -> Any:
    """What `my_module:name` stands for."""
    module, _, attribute = name.partition(":")
    try:
        with no_exit(f"importing {module}"):
            found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except (ImportError, AttributeError) as error:
        raise InputError(f"cannot load {name}: {error}") from None
    return found


def _imported(name: str) -> Callable[..., Any]:
    found = load_object(name)

    def construct(*args: object, **kwargs: object) -> Any:
        if args or kwargs:
            return Recipe(name, found, args, kwargs)
        return as_recipe(found) or found  # an instance, or a function of observations

    return construct
