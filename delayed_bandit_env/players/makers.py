"""An algorithm may be given as an instance, a class or a factory. Each run needs one that has not played."""

import copy
import dataclasses
import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.compilation import can_compile
from delayed_bandit_env.compilation.primitives import tell_redirected
from delayed_bandit_env.players.adapters import adapt
from delayed_bandit_env.players.descriptions import Description, SelfDescribing, describe, is_informed
from delayed_bandit_env.protocols import Problem
from delayed_bandit_env.text import build

POLICY_METHODS = {"reset": "problem, rng", "act": "", "update": "arm, reward"}
AGENT_METHODS = {"reset": "problem, rng", "act": "step", "observe": "step, arm, reward"}


class Recipe:
    """A class or a function, and the arguments that a text gave it."""

    def __init__(self, name: str, maker: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.name, self.maker, self.args, self.kwargs = name, maker, args, kwargs

    def __call__(self) -> Any:
        args, kwargs = _cooked(self.args), {name: _cooked(value) for name, value in self.kwargs.items()}
        return build(self.name, self.maker, *args, **kwargs)

    @property
    def given(self) -> dict[str, Any] | None:
        """By name, if the maker is a class."""
        if not inspect.isclass(self.maker):
            return None
        return (
            dict(inspect.signature(self.maker).bind(*self.args, **self.kwargs).arguments)
            if self.args or self.kwargs
            else {}
        )


def _cooked(value: object) -> Any:
    if isinstance(value, list | tuple):
        return [_cooked(item) for item in value]
    return value() if isinstance(value, Recipe) else copy.deepcopy(value)


class Remade(SelfDescribing):
    """Stands for what a factory makes, and calls it again for each run: the product may not stand copying."""

    def __init__(self, recipe: Recipe, product: object) -> None:
        self.recipe, self.first = recipe, product

    def make(self) -> Any:
        product = self.recipe()
        return copy_of(product) if product is self.first else product  # a factory may hand out one object

    def describe(self) -> Description:
        return description_of(self.first, self.recipe)

    # Inside a wrapper, it plays for the product of its latest reset.
    def reset(self, problem: Problem, rng: np.random.Generator) -> None:
        self.product = self.make()
        self.product.reset(problem, rng)

    def act(self, *step: int) -> Any:
        return self.product.act(*step)

    def update(self, arm: int, reward: float) -> None:
        self.product.update(arm, reward)

    def observe(self, step: int, arm: int, reward: float) -> None:
        self.product.observe(step, arm, reward)

    def redirected(self, step: int, chosen: int, played: int) -> None:
        tell_redirected(self.product, step, chosen, played)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Remade":
        return Remade(self.recipe, self.first)

    def __reduce__(self) -> tuple[Any, ...]:
        return _remade, (self.recipe,), {"product": self.product} if "product" in vars(self) else None


def _remade(recipe: Recipe) -> Remade:
    return Remade(recipe, recipe())


def description_of(product: object, recipe: Recipe) -> Description:
    described = describe(product, recipe.given)
    return dataclasses.replace(described, informed=described.informed or is_informed(recipe.maker))


def as_recipe(source: object) -> Recipe | None:
    """For a class, or a function that needs no argument."""
    if isinstance(source, Recipe):
        return source
    if not inspect.isclass(source):
        if not callable(source) or hasattr(source, "act"):
            return None
        if any(own.default is own.empty for own in inspect.signature(source).parameters.values()):
            return None
    if isinstance(source, partial) and inspect.isclass(source.func) and not vars(source):
        return Recipe(source.func.__name__, source.func, source.args, source.keywords)
    return Recipe(getattr(source, "__name__", "the factory"), source, (), {})


def prototype(source: object, adapt: Callable[[object], Any] = adapt) -> Any:
    """An object that can be copied for each run or machine. The caller's own is never touched."""
    if (adapted := adapt(source)) is not source:
        return adapted
    if (recipe := as_recipe(source)) is None:
        return copy_of(source)
    product = recipe()
    if (adapted := adapt(product)) is not product:
        return adapted
    if can_compile(product):
        return copy_of(product)
    return Remade(recipe, product) if hasattr(product, "act") else product


def copy_of(instance: object) -> Any:
    try:
        return copy.deepcopy(instance)
    except (TypeError, RuntimeError) as error:
        raise InputError(
            f"each run needs a copy of {type(instance).__name__}, but it cannot be copied ({error}):"
            " pass its class, or a function that makes one"
        ) from None


def example_of(algorithm: object) -> Any:
    """The object that has the algorithm's own methods."""
    return algorithm.first if isinstance(algorithm, Remade) else algorithm


def is_policy(algorithm: object) -> bool:
    return hasattr(example_of(algorithm), "update") and not hasattr(example_of(algorithm), "observe")


def is_agent(algorithm: object) -> bool:
    return hasattr(example_of(algorithm), "observe") and not hasattr(example_of(algorithm), "update")


def require_methods(algorithm: object, role: str, methods: dict[str, str]) -> None:
    example = example_of(algorithm)
    if missing := [f"{name}({args})" for name, args in methods.items() if not callable(getattr(example, name, None))]:
        raise InputError(f"{type(example).__name__} cannot be {role}: it has no {' or '.join(missing)}")
