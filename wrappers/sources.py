"""An algorithm may be given as an instance, a class or a factory."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import can_compile
from delayed_bandit_env.text import build


class Remade:
    """Stands for a factory's product, and calls the factory again at each reset: the product may not copy."""

    def __init__(self, factory: Callable[[], Any], product: Any) -> None:
        self._factory = factory
        self._adopt(product)

    def _adopt(self, product: Any) -> None:
        self.product = product
        for name in ("act", "update", "observe"):
            if hasattr(product, name):
                setattr(self, name, getattr(product, name))

    def reset(self, problem: Any, rng: Any) -> None:
        self._adopt(self._factory())
        self.product.reset(problem, rng)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "product":
            raise AttributeError(name)
        return getattr(self.product, name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Remade":
        return Remade(self._factory, self.product)


def is_factory(thing: Any) -> bool:
    """Whether this is a class, or a function that needs no argument."""
    if inspect.isclass(thing):
        return True
    if not callable(thing) or hasattr(thing, "act"):
        return False
    parameters = inspect.signature(thing).parameters.values()
    return all(parameter.default is not parameter.empty for parameter in parameters)


def prototype(source: Any) -> Any:
    """An object that can be copied for each run or machine. The caller's own is never touched."""
    if is_factory(source):
        product = build(getattr(source, "__name__", "the factory"), source)
        return Remade(source, product) if hasattr(product, "act") and not can_compile(product) else product
    try:
        return copy.deepcopy(source)
    except TypeError as error:
        raise InputError(
            f"each run needs a copy of {type(source).__name__}, but it cannot be copied ({error}):"
            " pass its class, or a function that makes one"
        ) from None


def require_methods(thing: Any, role: str, methods: dict[str, str]) -> None:
    missing = [f"{name}({args})" for name, args in methods.items() if not callable(getattr(thing, name, None))]
    if missing:
        name = type(getattr(thing, "product", thing)).__name__
        raise InputError(f"{name} cannot be {role}: it has no {' or '.join(missing)}")


POLICY_METHODS = {"reset": "problem, rng", "act": "", "update": "arm, reward"}
AGENT_METHODS = {"reset": "problem, rng", "act": "step", "observe": "step, arm, reward"}
