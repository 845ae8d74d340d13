"""Keeps compiled entry points on disk. A file that is missing, damaged or unwritable is a miss."""

import contextlib
import hashlib
import os
import pickle
from pathlib import Path
from types import FunctionType
from typing import Any

import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.base import BaseContext
from numba.core.codegen import RuntimeLinker
from numba.core.typing import Signature

from delayed_bandit_env.files import write_atomically

_SEAL_BYTES = 32


def cache_folder() -> Path:
    return Path(os.environ.get("DELAYED_BANDIT_CACHE") or platformdirs.user_cache_dir("delayed-bandit"))


def _seal(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=_SEAL_BYTES).digest()


class DiskCache(caching.NullCache):  # type: ignore[misc]
    """One file for each function. Its name holds its whole key, so no source file needs watching."""

    def __init__(self, function: FunctionType) -> None:
        self.path = cache_folder() / "compiled" / f"{function.__qualname__.rpartition('_')[2]}.kernel"

    def load_overload(self, signature: Signature, context: BaseContext) -> Any:
        context.refresh()
        with contextlib.suppress(Exception):
            sealed = self.path.read_bytes()
            if sealed[:_SEAL_BYTES] == _seal(content := sealed[_SEAL_BYTES:]):  # damaged machine code would crash
                return compiler.CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Signature, result: Any) -> None:
        # An address is good for this process only, and so is the link by which a function calls itself.
        names = (variable.name for variable in result.library._final_module.global_variables)
        if not result.library.has_dynamic_globals and not any(name.startswith(RuntimeLinker.PREFIX) for name in names):
            with contextlib.suppress(Exception):
                content = serialize.dumps(result._reduce())
                write_atomically(self.path, _seal(content) + content)
