"""Handles torch's objects. Nothing here loads torch unless it is given one."""

import copy
import functools
import sys
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.players.batches import mapped


def is_torchs(thing: object, *path: str) -> bool:
    """Whether it is of the class `torch.<path>`."""
    return "torch" in sys.modules and isinstance(thing, functools.reduce(getattr, path, sys.modules["torch"]))  # type: ignore[arg-type]


def is_module(thing: object) -> bool:
    return is_torchs(thing, "nn", "Module")


def as_tensors(observations: Any) -> Any:
    import torch

    return mapped(lambda part: torch.from_numpy(np.array(part, np.float32)), observations)


def copy_module(module: Any, memo: dict[int, Any]) -> Any:
    try:
        with _detaching()():
            return copy.deepcopy(module, memo)
    except Exception as error:
        raise InputError(f"a copy of {type(module).__name__} is scored, but it cannot be copied: {error}") from None


def sharing_parameters(thing: Any) -> dict[int, Any]:
    """A memo for `deepcopy`, so that a copy of a module for each run takes little memory."""
    return {id(own): own for own in thing.parameters()} if is_module(thing) else {}


@functools.cache
def _detaching() -> Any:
    import torch

    class Detaching(torch.overrides.TorchFunctionMode):
        """A module in training may hold outputs that are tied to a graph, which torch refuses to copy."""

        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if function is torch.Tensor.__deepcopy__ and not args[0].is_leaf:
                return args[0].detach().clone()
            return function(*args, **(kwargs or {}))

    return Detaching
