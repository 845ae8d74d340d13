"""A digest of what an object holds, which is the same in every process."""

import hashlib
import inspect
from collections import deque
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from delayed_bandit_env.compilation.classes import HINTS, function_of, names_in
from delayed_bandit_env.players.ownership import is_users
from delayed_bandit_env.players.tensors import is_torchs

_BOOKKEEPING = {HINTS, "_abc_impl", "_is_protocol"}


def state_digest(thing: object, *, with_code: bool = False) -> str:
    """`with_code` adds the user's functions and classes as they are in memory, and the globals that they name.

    Generators are left out: many an agent holds an unseeded one until `reset` replaces it.
    """
    reader = _Reader(with_code)
    reader.read(thing, [])
    return reader.hasher.hexdigest()


class _Reader:
    def __init__(self, with_code: bool) -> None:
        self.with_code = with_code
        self.hasher = hashlib.blake2b(digest_size=16)
        self.seen: dict[Any, tuple[int, object]] = {}  # it holds each object, so that no other takes its id

    def read(self, root: object, root_names: list[str]) -> None:
        waiting = [(root, root_names)]
        while waiting:
            thing, names = waiting.pop()
            if isinstance(thing, Number | str | bytes | np.generic | None):
                self.hasher.update(f"{thing!r} ".encode(errors="replace"))
                continue
            key = (id(thing), *names) if isinstance(thing, ModuleType) else id(thing)
            if key in self.seen and not isinstance(thing, tuple):
                self.hasher.update(f"as {self.seen[key][0]} ".encode())
                continue
            if not isinstance(thing, tuple):
                self.seen[key] = len(self.seen), thing
            parts = self._parts(thing, names)
            names = names_in(thing.__code__) if isinstance(thing, FunctionType) else names
            self.hasher.update(f"{type(thing).__name__} of {len(parts)} ".encode())
            waiting += [(part, names) for part in reversed(parts)]

    def _parts(self, thing: Any, names: list[str]) -> list[Any]:
        if type(thing) in (list, tuple, deque):
            return list(thing)
        if type(thing) is dict:
            return [part for pair in thing.items() for part in pair]
        if isinstance(thing, set | frozenset):
            return sorted(state_digest(item) for item in thing)
        if isinstance(thing, np.ndarray):
            content = thing.tolist() if thing.dtype.hasobject else hashlib.blake2b(np.asarray(thing).tobytes()).digest()
            return [str(thing.dtype), thing.shape, content]
        if hasattr(type(thing), "detach") and hasattr(type(thing), "numpy"):  # a tensor pickles its address
            return [thing.detach().cpu().double().numpy()]
        if is_torchs(thing, "jit", "ScriptModule"):  # it keeps its weights outside Python
            return [thing.original_name, dict(thing.state_dict())]
        if isinstance(thing, np.random.Generator):
            return []
        if isinstance(thing, FunctionType | MethodType | CodeType | type | ModuleType):
            return self._code(thing, names)
        if isinstance(thing, property | staticmethod | classmethod):
            return [function_of(thing)]
        if hasattr(type(thing), "cache_info") and hasattr(thing, "__wrapped__"):  # it pickles as its name
            return [thing.__wrapped__]
        try:
            reduced = thing.__reduce_ex__(4)
            return [reduced] if isinstance(reduced, str) else [*reduced[:3], *(list(own or ()) for own in reduced[3:5])]
        except Exception:  # a lock, a file or a connection: only its type can be told
            return [type(thing)]

    def _code(self, thing: Any, names: list[str]) -> list[Any]:
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, CodeType):
            return [thing.co_code, thing.co_names, thing.co_consts]
        if isinstance(thing, ModuleType):
            looked_into = self.with_code and is_users(thing.__name__)
            return [thing.__name__, *(vars(thing)[name] for name in names if looked_into and name in vars(thing))]
        if not is_users(thing.__module__):
            return [thing.__module__, thing.__qualname__]
        if isinstance(thing, type):
            own = {name: value for name, value in vars(thing).items() if _is_content(name, value)}
            return [thing.__qualname__, *([own, thing.__bases__] if self.with_code else [])]
        given = [
            thing.__qualname__,
            thing.__defaults__,
            thing.__kwdefaults__,
            vars(thing),
            inspect.getclosurevars(thing).nonlocals,
        ]
        used = [thing.__globals__[name] for name in names_in(thing.__code__) if name in thing.__globals__]
        return [*given, thing.__code__, *(used if self.with_code else [])]


def _is_content(name: str, value: object) -> bool:
    return name not in _BOOKKEEPING and (not name.startswith("__") or isinstance(value, FunctionType))
