"""Compiles entry points, once for everything that goes into them."""

import hashlib
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
_kernels: dict[str, Any] = {}
_lock = threading.RLock()


def kernel(function: Any, *arg_types: Any, nogil: bool = False, checked: bool = False) -> Callable[..., Any]:
    """`function` as machine code for exactly these argument types."""
    key = digest(function, [str(kind) for kind in arg_types], nogil, checked, _TOOLCHAIN, _PROCESSOR)
    with _lock:
        if key not in _kernels:
            translated = translate(function, key, checked)
            dispatcher = numba.njit(translated, nogil=nogil, no_cfunc_wrapper=True, **options(function, checked))
            dispatcher._cache = DiskCache(translated)
            with explaining_failure(), warnings.catch_warnings(action="ignore", category=errors.NumbaWarning):
                dispatcher.compile(arg_types)
            _kernels[key] = dispatcher
    entry: Callable[..., Any] = _kernels[key].overloads[arg_types].entry_point
    return entry
