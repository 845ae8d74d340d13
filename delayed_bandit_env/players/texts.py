"""Agents as text: `sbbd(klucb(c=0))`, `my_module:MyAgent(setting=1)` or `sb3:ppo:model.zip`."""

import importlib
from collections.abc import Callable
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.descriptions import BUILT_IN
from delayed_bandit_env.players.exits import no_exit
from delayed_bandit_env.players.makers import Recipe, as_recipe
from delayed_bandit_env.players.models import load_model
from delayed_bandit_env.text import parse


def parse_agent(text: str, *, imports: bool = True) -> Any:
    """With `imports=False`, a name such as `my_module:MyAgent` is refused before anything is imported."""

    def lookup(name: str) -> Callable[..., Any]:
        if ":" not in name:
            return BUILT_IN[checks.one_of("agent", name.lower().replace("_", "-"), BUILT_IN)]
        if not imports:
            raise InputError(f"{name!r} is code outside this package")
        return (lambda: load_model(name)) if name.startswith("sb3:") else _imported(name)

    if imports and text.startswith("sb3:"):
        return load_model(text)
    return parse(text, lookup)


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
