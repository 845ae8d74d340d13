"""What is known of an algorithm without playing it: its name, its settings, and what it is told and needs."""

import inspect
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from numbers import Real
from typing import Any

import numpy as np

from delayed_bandit_env.agents import AGENTS, POLICIES
from delayed_bandit_env.compilation.classes import is_ours, state_of
from delayed_bandit_env.needs import Needs
from delayed_bandit_env.players.digests import state_digest
from delayed_bandit_env.text import spell_call

BUILT_IN: dict[str, Callable[..., Any]] = {**AGENTS, **POLICIES}
"""What each name in an agent's text stands for. The wrappers add theirs."""

_SHOWN_ONLY_IF_CHANGED = {"bonus", "variance", "fixed_horizon", "scale", "rate", "skipping", "changes", "prior"}
_LONGEST_LIST = 12


@dataclass(frozen=True)
class Description:
    """What is known of an algorithm without playing it."""

    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    built_in: bool = False
    """Whether the name is a text that builds exactly this algorithm, without importing anything."""
    informed: bool = False
    trained: bool = False
    needs: Needs = field(default_factory=Needs)
    steerable: bool = True
    """Whether it still learns correctly when another arm is played than the one it chose."""


class SelfDescribing:
    """Wrappers and adapters, which know what is inside them."""

    def describe(self) -> Description:
        """Its name, its settings, and what it is told and needs."""
        raise NotImplementedError


def describe(algorithm: object, given: dict[str, Any] | None = None) -> Description:
    """`given` has the arguments that its class was called with, if they are known."""
    if isinstance(algorithm, SelfDescribing):
        return algorithm.describe()
    cls: Any = type(algorithm)
    text_name = next((name for name, known in BUILT_IN.items() if known is cls), None) if is_ours(cls) else None
    settings = settings_of(algorithm)
    if text_name:
        fresh, defaults = state_of(cls(**settings)), _defaults(cls)
        tweaks = {name: own for name, own in state_of(algorithm).items() if _is_tweak(name, own, fresh)}
        settings = {
            name: value
            for name, value in settings.items()
            if name not in _SHOWN_ONLY_IF_CHANGED or value != defaults[name]
        }
        name = spell_call(text_name, [], settings) + tag(tweaks)
    else:
        name = _users_name(algorithm, settings, given)
    # A subclass of a built-in agent may have lifted its parent's needs. If not, the parent's `reset` refuses.
    owners = [base for base in cls.__mro__ if "needs" in vars(base) and (text_name or not is_ours(base))]
    needs = owners[0].needs if owners else None
    return Description(
        name,
        settings,
        built_in=bool(text_name) and "#" not in name,
        informed=is_informed(algorithm),
        needs=needs if isinstance(needs, Needs) else Needs(),
        steerable=not getattr(algorithm, "importance_weighted", False),
    )


def describe_wrapper(
    wrapper: Any, cls: type, name: str, settings: dict[str, Any], parts: list[Description], steerable: bool = False
) -> Description:
    """A wrapper is told and needs all that its parts are and do. `name` is what it is called as a plain `cls`."""
    plain = type(wrapper) is cls
    return Description(
        name if plain else getattr(wrapper, "name", f"{type(wrapper).__name__} of {name}"),
        settings,
        built_in=plain and "#" not in name and all(part.built_in for part in parts),
        informed=any(part.informed for part in parts),
        trained=any(part.trained for part in parts),
        needs=reduce(Needs.joined, [part.needs for part in parts], wrapper.needs),
        steerable=steerable,
    )


def is_informed(thing: object) -> bool:
    inner = thing.func if isinstance(thing, partial) else getattr(thing, "__self__", None)
    return bool(getattr(thing, "informed", False)) or (inner is not None and is_informed(inner))


def name_of_callable(function: object) -> str:
    """A function's own name is enough only if no other function can have it."""
    if not inspect.isroutine(function) and not isinstance(function, partial):
        return describe(function).name
    if isinstance(function, partial):
        return name_of_callable(function.func).partition(" #")[0] + tag(
            [function.func, function.args, function.keywords]
        )
    unique = "<" not in function.__qualname__ and not inspect.ismethod(function)
    return function.__name__ + ("" if unique else tag([function]))


def tag(unspoken: object) -> str:
    """Tells apart what a name cannot spell out."""
    return f" #{state_digest(unspoken)[:6]}" if unspoken else ""


def settings_of(algorithm: object) -> dict[str, Any]:
    """The constructor's arguments that it keeps as plain values, under their names or with `_` before them."""
    kept = {name: getattr(algorithm, name, getattr(algorithm, f"_{name}", None)) for name in _defaults(type(algorithm))}
    return plain_values(kept)


def plain_values(values: dict[str, Any]) -> dict[str, Any]:
    """Those that a name can spell and a result file can hold."""
    return {name: plain for name, value in values.items() if (plain := _plain(value)) is not None}


def _plain(value: object) -> Any:
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.size <= _LONGEST_LIST):
        value = value.tolist()
    if isinstance(value, list | tuple) and 0 < len(value) <= _LONGEST_LIST:
        items = [_plain(item) for item in value]
        return None if None in items else items
    return value if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)) else None


def _defaults(cls: type) -> dict[str, Any]:
    try:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}
    except ValueError:  # a class that is written in C
        return {}


def _users_name(algorithm: object, settings: dict[str, Any], given: dict[str, Any] | None) -> str:
    own, state = getattr(algorithm, "name", None), state_of(algorithm)
    if isinstance(own, str) and ("name" in state or not isinstance(getattr(type(algorithm), "name", None), str)):
        return own
    if given is None:
        shown = {*settings, *(f"_{name}" for name in settings), "informed"}
        unspoken = {name: value for name, value in state.items() if name not in shown and not _is_blank(value)}
    else:
        settings = settings | plain_values({name: given[name] for name in given if name not in settings})
        unspoken = {name: value for name, value in given.items() if name not in settings}
    if isinstance(own, str):  # every instance of the class has it
        defaults = _defaults(type(algorithm))
        changed = {name: value for name, value in settings.items() if value != _plain(defaults.get(name))}
        return spell_call(own, [], changed) + tag(unspoken if given is not None or defaults.keys() - settings else {})
    return spell_call(type(algorithm).__name__, [], settings) + tag(unspoken)


def _is_blank(value: object) -> bool:
    """As a field is before the agent has learned anything."""
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biuf" and not value.any()
    return isinstance(value, np.random.Generator | None) or (
        isinstance(value, Real | list | dict | set | deque) and not value
    )


def _is_tweak(name: str, value: object, fresh: dict[str, Any]) -> bool:
    """Whether a built-in agent's field was changed in a way that `reset` does not undo."""
    return callable(value) or (isinstance(fresh.get(name), Real | tuple) and value != fresh[name])
