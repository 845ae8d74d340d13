"""Keeps the finished tasks of a run in progress, for as long as nothing that made them has changed."""

import hashlib
import inspect
import io
import os
import pickle
import sys
import sysconfig
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from delayed_bandit_env.compilation.sources import digest, members
from delayed_bandit_env.files import write_atomically
from delayed_bandit_env.leaderboard.entries import Played, SuiteRecord, file_name

_INSTALLED = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


class _Saved(BaseModel):
    identity: str
    files: dict[str, str]
    results: dict[str, Played] = {}


class Progress:
    """Saved tasks count only if the agent's state and code, and every loaded module's file, are unchanged."""

    def __init__(self, folder: Path, name: str, agent: Any, suite: SuiteRecord, runs: int) -> None:
        self.path = folder / ".progress" / f"{file_name(name)}.{runs}"
        self.saved = _Saved(identity=_identity((agent, suite.model_dump_json(), runs)), files=_loaded_files())
        try:
            earlier = _Saved.model_validate_json(self.path.read_bytes())
        except (OSError, ValidationError):
            return
        if earlier.identity == self.saved.identity and all(_stamp(f) == was for f, was in earlier.files.items()):
            self.saved = earlier

    def record(self, task: str, result: Played) -> None:
        self.saved.results[task] = result
        self.saved.files = _loaded_files() | self.saved.files
        write_atomically(self.path, self.saved.model_dump_json())

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)
        if self.path.parent.is_dir() and not any(self.path.parent.iterdir()):
            self.path.parent.rmdir()


def _stamp(file: str) -> str:
    try:
        status = os.stat(file)
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns}"


def _loaded_files() -> dict[str, str]:
    """Of an installed library, only the top file: installing it again rewrites that too."""
    files = {name: getattr(module, "__dict__", {}).get("__file__") for name, module in list(sys.modules.items())}
    return {
        file: _stamp(file)
        for name, file in files.items()
        if isinstance(file, str) and not ("." in name and file.startswith(_INSTALLED))
    }


class _Describer(pickle.Pickler):
    """Pickles the user's functions and classes as digests of their code, which a notebook has in no file."""

    def persistent_id(self, thing: Any) -> str | None:
        if inspect.isclass(thing) or inspect.isfunction(thing):
            file = getattr(sys.modules.get(thing.__module__), "__file__", None) or ""
            if thing.__module__ not in sys.stdlib_module_names and not file.startswith(_INSTALLED):
                return digest(_contents(thing) if inspect.isclass(thing) else thing)
        elif hasattr(type(thing), "detach") and hasattr(type(thing), "numpy"):  # a tensor pickles its address
            return digest(thing.detach().cpu().numpy())
        return None


def _contents(cls: type) -> list[Any]:
    constants = [(name, getattr(cls, name)) for name in dir(cls) if not name.startswith("_")]
    return [cls, *members(cls).items(), *constants]


def _identity(thing: object) -> str:
    stream = io.BytesIO()
    try:
        _Describer(stream).dump(thing)
    except (TypeError, AttributeError, pickle.PicklingError):
        return os.urandom(16).hex()  # what cannot be described is never taken for the same
    return hashlib.sha256(stream.getvalue()).hexdigest()
