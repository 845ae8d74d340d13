"""The options of every command that draws."""

import argparse
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.cli.options import value
from delayed_bandit_env.cli.output import saved
from delayed_bandit_env.reporting.widths import inches


def add_width(parser: argparse.ArgumentParser) -> None:
    about = "of a figure in print: column (3.25 inches, the default), page (6.75) or inches"
    parser.add_argument("--width", type=_width, default="column", help=about)


def add_looks(parser: argparse.ArgumentParser) -> None:
    add_width(parser)
    parser.add_argument("--title", help="of the plot; '' for none")


def draw(args: Namespace, plot: Callable[..., object], **options: Any) -> None:
    if args.plot:
        plot(args.plot, width=args.width, title=args.title, **options)
        saved(args.plot)


def _width(text: str) -> float:
    try:
        return inches(value(text))
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
