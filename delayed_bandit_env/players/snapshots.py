"""Sends the user's code to a worker as it is in memory. Imported afresh, it could be another agent."""

import sys
import threading

from delayed_bandit_env.players.ownership import is_users

_lock = threading.Lock()


def snapshot(thing: object) -> bytes:
    """A pickle in which the user's classes, functions and modules travel by value."""
    import cloudpickle

    with _lock:
        names = set(list(sys.modules)) - cloudpickle.list_registry_pickle_by_value() - {"__main__", "__mp_main__"}  # noqa: C414
        modules = [module for name in names if is_users(name) and (module := sys.modules[name]).__name__ == name]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            return bytes(cloudpickle.dumps(thing))
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
