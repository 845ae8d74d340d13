"""What checked code tells Python while it runs: that it is still looping, and where an error came from."""

import contextlib
import threading
from collections.abc import Iterator

_thread = threading.local()


def heartbeat() -> None:
    """Called now and then from a long loop. Entering Python is enough for Ctrl-C to reach the main thread."""
    if (abandoned := getattr(_thread, "abandoned", None)) and abandoned.is_set():
        raise InterruptedError


def stop_when(abandoned: threading.Event) -> None:
    """End this thread's compiled loops once the event is set."""
    _thread.abandoned = abandoned


def passing(filename: str, line: int) -> None:
    """Called as an error leaves a user's function."""
    vars(_thread).setdefault("places", []).append(f"{filename}, line {line}")


def name_line(error: BaseException) -> None:
    """Add the user's line that this error of compiled code came from, if there is one."""
    places = vars(_thread).pop("places", [])
    if not places or places[0] in str(error):
        return
    if error.args == (str(error),):
        error.args = (f"{error}, at {places[0]}",)
    else:
        error.add_note(f"at {places[0]}")


@contextlib.contextmanager
def naming_lines() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        name_line(error)
        raise
