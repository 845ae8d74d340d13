"""What a user says about a log, checked before the log is opened."""

from dataclasses import dataclass
from typing import Any

from delayed_bandit_env import checks
from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.parsing.conditions import Condition
from delayed_bandit_env.logs.parsing.tables import folded


@dataclass(frozen=True)
class Options:
    """The arguments of `read_log` that say what the log means. `columns` has the name given for each role."""

    columns: dict[str, str]
    ids: list[str]
    outcome_ids: list[str]
    has_outcomes: bool
    equal_outcomes: str | None
    unit: str | None
    per_unit: float | None
    window: float | None
    exported: Any
    missing_reward: float | None
    lower_is_better: bool | None
    cap: float | None
    min_rows: int
    adjust: list[str]
    ignore: list[str]
    marks: dict[str, list[Condition]]
    """The conditions of `void` and of `subtract`."""

    def __post_init__(self) -> None:
        roles = set(self.columns)
        timed = bool(roles & {"delay", "outcome"})
        faults = {
            "give the delay as a column or as an outcome time, not both": {"delay", "outcome"} <= roles,
            "an outcome time and an export date each need a pull time (--pull-time)": (
                "pull" not in roles and ("outcome" in roles or self.exported is not None)
            ),
            "name a reward column (--reward); or, for a conversion log, an outcome time or a delay, and a window": (
                "reward" not in roles and not (timed and self.window is not None) and (timed or not self.has_outcomes)
            ),
            "say how many decisions a unit of time holds, with per_unit (--per-unit); 1 if delays are in steps": (
                (timed or self.window is not None) and "pull" not in roles and self.per_unit is None
            ),
            "a file of outcomes needs the column that ties them to their pulls (--id)": (
                self.has_outcomes and not self.ids
            ),
            "outcome_id (--outcome-id) needs a file of outcomes, and a column for each id": (
                bool(self.outcome_ids) and (not self.has_outcomes or len(self.outcome_ids) != len(self.ids))
            ),
            "totals (--pulls) need a column that counts their successes (--reward), in the same file": (
                "pulls" in roles and ("reward" not in roles or self.has_outcomes)
            ),
            "a row of totals is many pulls, so it takes no id (--id)": "pulls" in roles and bool(self.ids),
            "void (--void) and subtract (--subtract) take COLUMN=VALUE or COLUMN!=VALUE": (
                any(condition.orders for condition in self.marked_by)
            ),
            "subtract (--subtract) needs the column of amounts (--reward)": (
                bool(self.marks["subtract"]) and "reward" not in roles
            ),
            "give propensities or let adjust estimate them, not both": "propensity" in roles and bool(self.adjust),
        }
        for message, found in faults.items():
            if found:
                raise InputError(message)
        for name in ("per_unit", "window", "cap"):
            if getattr(self, name) is not None:
                checks.positive(name, getattr(self, name))
        checks.whole("min_rows", self.min_rows, 1)
        if self.missing_reward is not None:
            checks.number("missing_reward", self.missing_reward)
        if self.lower_is_better is not None:
            checks.flag("lower_is_better", self.lower_is_better)
        if self.equal_outcomes is not None:
            checks.one_of("equal_outcomes", self.equal_outcomes, ("once", "add"))

    @property
    def is_balanced(self) -> bool:
        return bool(self.adjust) or "propensity" in self.columns

    @property
    def marked_by(self) -> list[Condition]:
        return [condition for conditions in self.marks.values() for condition in conditions]

    @property
    def is_of_events(self) -> bool:
        """Whether one column times both pulls and outcomes, each in a row of its own."""
        pull, outcome = (folded(self.columns.get(role, role)) for role in ("pull", "outcome"))
        return pull == outcome and bool(self.ids) and not self.has_outcomes

    @property
    def a_row(self) -> str | None:
        """What a row is, if it is more or less than one pull."""
        if "pulls" in self.columns:
            return f"is a total of {self.columns['pulls']!r} pulls"
        return f"is one pull with any others of the same {' and '.join(map(repr, self.ids))}" if self.ids else None


def listed(given: object) -> list[str]:
    """An option that takes one value or several."""
    return [] if given is None else list(map(str, given)) if isinstance(given, list | tuple | set) else [str(given)]
