"""Tells the user what happened to stored results."""

import sys

from tqdm import tqdm


def notify(message: str) -> None:
    """On standard error, above any progress bar."""
    tqdm.write(message, file=sys.stderr)
