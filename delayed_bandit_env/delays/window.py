"""When conversions are reported, if each pull has only a window in which to convert."""

import copy

from delayed_bandit_env.delays.base import Delay
from delayed_bandit_env.delays.combining import ByReward, Capped
from delayed_bandit_env.delays.timing import Batch, Batched
from delayed_bandit_env.processes.process import Process


def within_window(delay: Delay, window: int) -> Delay:
    """A success is known after `delay` but no later than the window's close, and a failure at the close.

    A batch holds back what is already known. So the window goes inside each batch, where it cannot cut it short.
    """
    if type(delay) is Batch:
        delay = Batched(0, delay.size)
    if not _holds_batch(delay):
        return ByReward(success=Capped(delay, window), failure=window)
    outer = copy.copy(delay)
    for name, value in vars(delay).items():
        if isinstance(value, Delay):
            setattr(outer, name, within_window(value, window))
        elif isinstance(value, list):
            setattr(outer, name, [within_window(part, window) for part in value])
    return outer


def _holds_batch(process: Process) -> bool:
    """What a user's own class does with its parts is unknown, so it is left whole."""
    return type(process) in (Batch, Batched) or (bool(process.text_name) and any(map(_holds_batch, process.parts())))
