"""Compiles entry points, and keeps them in a disk cache keyed by everything that went in."""

import contextlib
import hashlib
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.core.registry import cpu_target

from delayed_bandit_env.compilation import intrinsics  # noqa: F401 - registers the primitives with Numba
from delayed_bandit_env.compilation.functions import options, translate
from delayed_bandit_env.compilation.sources import digest
from delayed_bandit_env.compilation.structs import CompileError

_own_source = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_TOOLCHAIN = hashlib.blake2b(_own_source).hexdigest(), numba.__version__, np.__version__
_PROCESSOR = cpu_target.target_context.codegen().magic_tuple()
_kernels: dict[str, Any] = {}
_lock = threading.RLock()


def cache_folder() -> Path:
    return Path(os.environ.get("DELAYED_BANDIT_CACHE") or platformdirs.user_cache_dir("delayed-bandit"))


def kernel(function: Any, *arg_types: Any, nogil: bool = False) -> Callable[..., Any]:
    """`function` as machine code for exactly these argument types."""
    key = digest(function, [str(kind) for kind in arg_types], nogil, _TOOLCHAIN, _PROCESSOR)
    with _lock:
        if key not in _kernels:
            _kernels[key] = _compile(function, key, arg_types, nogil)
    entry: Callable[..., Any] = _kernels[key].overloads[arg_types].entry_point
    return entry


def _compile(function: Any, key: str, arg_types: tuple[Any, ...], nogil: bool) -> Any:
    dispatcher = numba.njit(translate(function, key), nogil=nogil, no_cfunc_wrapper=True, **options(function))
    dispatcher._cache = _Cache(dispatcher.py_func)
    try:
        dispatcher.compile(arg_types)
    except (NumbaError, UnsupportedBytecodeError) as error:
        raise CompileError(
            f"cannot compile the agent; remove its @compilable mark to run it interpreted.\n{_gist(error)}"
        ) from error
    return dispatcher


def _gist(error: Exception) -> str:
    """The innermost cause and its place, out of Numba's many pages."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    innermost = text.rpartition("Failed in nopython mode pipeline")[2].split("\n", 1)[-1]
    place = re.search(r'File "[^"]+", line \d+', innermost)
    cause = innermost.strip().split("\n\n")[0]
    return f"{place[0]}: {cause}" if place else cause


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    """The function's name holds its whole key, so no source file needs watching."""

    def get_cache_path(self) -> str:
        return str(cache_folder() / "compiled")

    def get_source_stamp(self) -> str:
        return ""

    def get_disambiguator(self) -> str:
        return ""

    @classmethod
    def from_function(cls, *_: object) -> "_Locator":
        return cls()


class _CacheImpl(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """One file for each kernel, written atomically. A cache that is unwritable or damaged is a miss."""

    _impl_class = _CacheImpl

    def _index_key(self, signature: Any, codegen: Any) -> str:
        return "the only entry"

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):
            return super().load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            Path(self._cache_file._index_path).unlink(missing_ok=True)  # it may be the damaged file
            super().save_overload(signature, data)
