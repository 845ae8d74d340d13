"""Units of time, and spans such as 36h."""

import re
from datetime import timedelta

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError

UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
"""In seconds."""


def span_in(unit: str, name: str, text: str | timedelta) -> float:
    """How many of `unit` a span such as 30min, 1h or '2 days' holds."""
    if isinstance(text, timedelta):
        return checks.positive(name, text.total_seconds() / UNITS[unit])
    if match := re.fullmatch(r"(\d+\.?\d*) *([a-z]+)", text.strip().lower()):
        for word, seconds in UNITS.items():
            if f"{word}s".startswith(match[2]) and float(match[1]):
                return float(match[1]) * seconds / UNITS[unit]
    raise InputError(f"{name} must be a number, or a span of time such as 30min, 1h, 1d or 1w, not {text!r}")
