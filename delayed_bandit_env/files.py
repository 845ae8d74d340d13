"""Writes that leave either the old file or the whole new one."""

import os
import uuid
from pathlib import Path

from delayed_bandit_env.checks import one_of


def picture_format(path: Path) -> str:
    return one_of("picture format", path.suffix[1:].lower(), ("png", "svg", "pdf", "jpg"))


def write_atomically(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
