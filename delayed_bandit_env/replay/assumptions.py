"""What a report takes for granted about its log, for people and for programs."""

from typing import Any

from delayed_bandit_env.logs import Log
from delayed_bandit_env.logs.timing import Timing


def assumptions(log: Log) -> list[tuple[str, str]]:
    """A heading and a phrase for each."""
    timing = log.timing
    reasons = "; ".join(f"{count:,} {reason}" for reason, count in log.left_out.items())
    exported = "unknown: the log has no pull times"
    if timing.exported:
        exported = timing.exported + ", the log's latest time (else --exported)" * ("exported" in timing.inferred)
    return [
        ("rows", f"{len(log.rows):,} used; left out: {reasons or 'none'}"),
        ("a row", log.a_row or "is one pull (else --id or --pulls)"),
        ("better", "is lower" if log.lower_is_better else "is higher (else --lower-is-better)"),
        ("exported", exported),
        ("window", _window(timing)),
        ("decisions", _pace(timing)),
    ]


def assumed(log: Log) -> dict[str, Any]:
    timing = log.timing
    return {
        "rows_used": len(log.rows),
        "rows_left_out": log.left_out,
        "lower_is_better": log.lower_is_better,
        **{name: getattr(timing, name) for name in ("exported", "window", "unit", "per_unit", "send")},
    }


def _window(timing: Timing) -> str:
    if timing.window is None:
        return "none: a reward counts however late it comes"
    length = f"{timing.window:.4g} {timing.unit or 'unit'}{'s' * (timing.window != 1)}"
    source = ", the 99th percentile of the delays (else --window)" * ("window" in timing.inferred)
    return f"{length}{source}; a row with no outcome by then pays 0"


def _pace(timing: Timing) -> str:
    if timing.per_unit is None:
        return "at an unknown pace"
    pace = f"{timing.per_unit:,.0f}" if timing.per_unit >= 100 else f"{timing.per_unit:.3g}"
    unit = "an hour" if timing.unit == "hour" else f"a {timing.unit or 'unit of time'}"
    if timing.send > 1:
        return f"in sends of {timing.send:,}, from the pull times; agents learn only between sends (else --per-unit)"
    return f"{pace} {unit}" + ", from the pull times (else --per-unit)" * ("per_unit" in timing.inferred)
