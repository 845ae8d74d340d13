"""An agent that calls `sys.exit()` has crashed. It must not end the program as if all were well."""

import contextlib
import signal
import traceback
from collections.abc import Iterator


class AgentExit(RuntimeError):
    pass


@contextlib.contextmanager
def no_exit(who: str = "the agent") -> Iterator[None]:
    try:
        yield
    except SystemExit as error:
        handlers = {getattr(signal.getsignal(number), "__code__", None) for number in signal.valid_signals()}
        if any(frame.f_code in handlers for frame, _ in traceback.walk_tb(error.__traceback__)):
            raise  # the program's own answer to a signal
        raise AgentExit(f"{who} called sys.exit({error.code!r})").with_traceback(error.__traceback__) from None
