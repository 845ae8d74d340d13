"""Compiles entry points, once for everything that goes into them."""

import contextlib
import gc
import hashlib
import threading
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import errors
from numba.core.registry import cpu_target

from delayed_bandit_env.compilation.cache import DiskCache
from delayed_bandit_env.compilation.failures import explaining_failure
from delayed_bandit_env.compilation.functions import options, translate
from delayed_bandit_env.compilation.sources import digest

_own_source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_TOOLCHAIN = hashlib.blake2b(_own_source).hexdigest(), numba.__version__, np.__version__
_PROCESSOR = cpu_target.target_context.codegen().magic_tuple()
_lock = threading.RLock()


class Kernel(NamedTuple):
    call: Callable[..., Any]
    address: int
    """For other machine code, through `call_compiled`."""
    returns: Any


_kernels: dict[str, tuple[Kernel, Any]] = {}
"""Each with the dispatcher that keeps its code alive."""


def kernel(
    function: Any,
    *arg_types: object,
    identity: object = None,
    nogil: bool = False,
    checked: bool = False,
    for_python: bool = True,
) -> Kernel:
    """`function` as machine code for exactly these argument types.

    `identity` is all that the code depends on, where that is less than the whole function and all its types.
    """
    identity = identity or [function, *map(str, arg_types)]
    key = digest(identity, nogil, checked, for_python, _TOOLCHAIN, _PROCESSOR)
    with _lock:
        if key not in _kernels:
            translated = translate(function, key, checked)
            translated.stands_alone = True  # type: ignore[attr-defined]
            settings = {"nogil": nogil, "no_cfunc_wrapper": True, "no_cpython_wrapper": not for_python}
            dispatcher = numba.njit(translated, **settings, **options(function, checked))
            dispatcher._cache = DiskCache(translated)
            _kernels[key] = _compile(dispatcher, arg_types), dispatcher
    return _kernels[key][0]


def _compile(dispatcher: Any, arg_types: tuple[Any, ...]) -> Kernel:
    with explaining_failure(), warnings.catch_warnings(action="ignore", category=errors.NumbaWarning), _no_collection():
        dispatcher.compile(arg_types)
    (result,) = dispatcher.overloads.values()
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    return Kernel(result.entry_point, address, result.signature.return_type)


@contextlib.contextmanager
def _no_collection() -> Iterator[None]:
    """The compiler makes millions of objects that live on, and looking through them for garbage takes long."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
