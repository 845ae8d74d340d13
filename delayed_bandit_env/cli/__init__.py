"""The `delayed-bandit` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import os
import sys
from collections.abc import Sequence

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.arguments import build_parser
from delayed_bandit_env.files import picture_format


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the terminal's encoding
    args = build_parser().parse_args(argv)
    sys.path.append(os.getcwd())  # for my_module:MyAgent; last, so that it shadows nothing
    try:
        if getattr(args, "plot", None):
            picture_format(args.plot)  # before the work, not after it
        return int(args.command(args) or 0)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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
        return str(error)
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({place.filename}, line {place.lineno}; --debug shows more)"
