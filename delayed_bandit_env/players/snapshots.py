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

    def reducer_override(self, thing: Any) -> Any:
        if type(thing) is _CACHED and is_users(thing.__module__):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, CodeType):
            for step in dis.get_instructions(thing):
                if step.opname == "IMPORT_NAME" and step.argval in sys.modules and is_users(step.argval):
                    raise pickle.PicklingError(
                        f"{thing.co_name} imports {step.argval}, which belongs at the top of its file"
                    )
        return super().reducer_override(thing)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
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
