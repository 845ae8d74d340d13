"""Sends the user's code to a worker as it is in memory. Imported afresh, it could be another agent."""

import dis
import functools
import io
import pickle
import sys
import threading
from types import CodeType
from typing import Any

import cloudpickle

from delayed_bandit_env.players.ownership import is_users

_CACHED = type(functools.cache(int))
_lock = threading.Lock()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves nothing that would make a worker import a module of the user's."""

    def reducer_override(self, thing: object) -> Any:
        if type(thing) is _CACHED and is_users(thing.__module__):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if type(thing) is functools.cached_property:  # it may hold a lock
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, CodeType):
            _refuse_imports(thing)
        return super().reducer_override(thing)


def _refuse_imports(code: CodeType) -> None:
    steps = list(dis.get_instructions(code))
    for level, step in zip(steps, steps[2:], strict=False):  # an import's number of dots is loaded two steps before it
        if step.opname == "IMPORT_NAME" and (level.argval or (step.argval in sys.modules and is_users(step.argval))):
            place = f"{code.co_filename}, line {step.positions and step.positions.lineno}"
            raise pickle.PicklingError(f"{place} imports your own module inside a function: move that to the top")


def _cached(function: object, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def snapshot(thing: object) -> bytes:
    """A pickle in which the user's classes, functions and modules travel by value."""
    with _lock:
        names = set(list(sys.modules)) - cloudpickle.list_registry_pickle_by_value() - {"__main__", "__mp_main__"}  # noqa: C414
        modules = [module for name in names if is_users(name) and (module := sys.modules[name]).__name__ == name]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            _Pickler(stream := io.BytesIO()).dump(thing)
            return stream.getvalue()
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
