"""The `delayed-bandit` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from delayed_bandit_env.checks import InputError, explain
from delayed_bandit_env.cli.arguments import build_parser
from delayed_bandit_env.cli.output import reserved_stdout
from delayed_bandit_env.files import picture_format


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    for name, value in vars(args).items():  # now, because an agent may change directory
        if isinstance(value, Path) or (isinstance(value, list) and value and isinstance(value[0], Path)):
            setattr(args, name, value.absolute() if isinstance(value, Path) else [path.absolute() for path in value])
    sys.path.append(os.getcwd())  # for my_module:MyAgent; last, so that it shadows nothing
    try:
        if getattr(args, "plot", None):
            picture_format(args.plot)  # before the work, not after it
        with reserved_stdout() as args.stdout:
            return int(args.command(args) or 0)
    except BrokenPipeError:
        return 141
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    except Exception as error:
        if args.debug:
            raise
        print(f"error: {_explain(error)}", file=sys.stderr)
        return 2


def _explain(error: Exception) -> str:
    if isinstance(error, InputError | OSError):
        return explain(error)
    if hasattr(error, "__notes__"):
        return f"{type(error).__name__}: {explain(error)}"
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno}; --debug shows more)"
