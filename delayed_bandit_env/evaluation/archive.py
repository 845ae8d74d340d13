"""A result's file: a zip archive of `result.json` and one `.npy` file for each array, which `numpy.load` also opens.

A change to what it holds needs a new `FORMAT_VERSION`, and a function in `MIGRATIONS`.
"""

import io
import json
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.files import write_atomically

FORMAT, FORMAT_VERSION = "delayed-bandit-env result", 1
MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {}
"""By version, what brings the fields to the next version, in place."""

_HEADER = "result.json"
_PLAIN = {"agent": str, "environment": str, "tapes": str, "compiled": bool, "memorised": bool}
_PER_RUN = ("pseudo_regret", "regret", "dynamic_regret", "reward", "uniform_regret", "uniform_dynamic_regret")
_ARRAYS = {  # the kind of number, and the axes
    "seeds": ("i", ["runs"]),
    "steps": ("i", ["runs"]),
    "checkpoints": ("i", ["checkpoints"]),
    "pulls": ("i", ["runs", "arms"]),
    **dict.fromkeys(_PER_RUN, ("f", ["runs"])),
    **dict.fromkeys(("regret_curves", "dynamic_curves", "reward_curves", "trace"), ("f", ["runs", "checkpoints"])),
}


def write(path: Path, fields: Mapping[str, Any]) -> None:
    from delayed_bandit_env import __version__

    arrays = [name for name in _ARRAYS if fields[name] is not None]
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "fields": {name: kind(fields[name]) for name, kind in _PLAIN.items()},
        "arrays": arrays,
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=1))
        for name in arrays:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, fields[name], allow_pickle=False)
    try:
        write_atomically(path, content.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def read(path: Path) -> dict[str, Any]:
    """The fields of a `Result`, from a file of any released version."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not content.startswith(b"PK"):
        hint = ". A leaderboard's JSON file opens with load_entry" if content.startswith(b"{") else ""
        raise InputError(f"{path} is not a saved result: it is {'no zip archive' if content else 'empty'}{hint}")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            fields = _unpack(archive, path)
        _require_whole(fields)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib, json and NumPy have a dozen kinds of error between them
        raise InputError(f"{path} is damaged or cut short: {error}") from None
    return {"trace": None, **fields, "seeds": fields["seeds"].tolist()}


def _unpack(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    header = json.loads(archive.read(_HEADER)) if _HEADER in archive.namelist() else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InputError(f"{path} is not a saved result: it is an archive of something else")
    version = header.get("format_version")
    if type(version) is not int or not 1 <= version <= FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version!r}, and this release reads up to {FORMAT_VERSION}: upgrade"
        )
    fields = dict(header["fields"])
    for name in header["arrays"]:  # read whole, so that each checksum is checked
        fields[name] = np.lib.format.read_array(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](fields)
    return fields


def _require_whole(fields: dict[str, Any]) -> None:
    if odd := (fields.keys() ^ {*_PLAIN, *_ARRAYS}) - {"trace"}:
        raise ValueError(f"{min(odd)} is {'unknown' if min(odd) in fields else 'missing'}")
    for name, plain in _PLAIN.items():
        if type(fields[name]) is not plain:
            raise ValueError(f"{name} is of the wrong kind")
    sizes: dict[str, int] = {}
    for name, (kind, axes) in _ARRAYS.items():
        if name not in fields:
            continue
        array = np.asarray(fields[name])
        shape = array.shape[:2] if name == "trace" else array.shape
        if array.dtype.kind != kind or len(shape) != len(axes):
            raise ValueError(f"{name} is of the wrong kind")
        for axis, size in zip(axes, shape, strict=True):
            if not 0 < size == sizes.setdefault(axis, size):
                raise ValueError(f"{name} has the wrong number of {axis}")
