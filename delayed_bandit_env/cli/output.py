"""Tables are for people, and JSON for programs. Anything else goes to standard error."""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any


def show_result(args: Namespace, data: Any, text: object) -> None:
    print(json.dumps(data, allow_nan=False) if args.json else str(text).rstrip())


def saved(path: Path) -> None:
    print(f"saved {path}", file=sys.stderr)


def save_plot(args: Namespace, outcome: Any) -> None:
    if args.plot:
        outcome.plot(args.plot)
        saved(args.plot)
