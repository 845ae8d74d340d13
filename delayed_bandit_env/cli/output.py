"""Tables are for people, and JSON for programs. Anything else goes to standard error."""

import contextlib
import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO


@contextlib.contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Standard output, for the result alone. What an agent or its workers print goes to standard error."""
    with contextlib.ExitStack() as stack:
        reserved = sys.stdout
        if isinstance(reserved, io.TextIOWrapper) and sys.stdout is sys.__stdout__:
            descriptor = reserved.fileno()  # workers and native code write to this, not to sys.stdout
            # A label may not fit the terminal's encoding.
            reserved = open(os.dup(descriptor), "w", encoding=reserved.encoding, errors="backslashreplace")  # noqa: SIM115
            stack.enter_context(reserved)
            stack.callback(os.dup2, reserved.fileno(), descriptor)
            os.dup2(sys.stderr.fileno(), descriptor)
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield reserved


def show_result(args: Namespace, data: object, text: object) -> None:
    print(json.dumps(data, allow_nan=False) if args.json else str(text).rstrip(), file=args.stdout, flush=True)


def shortened(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def saved(path: Path) -> None:
    print(f"saved {shortened(path)}", file=sys.stderr)
