"""Turns the labels of a log into numbered arms."""

import re
import unicodedata

import numpy as np
import polars as pl

from delayed_bandit_env import checks
from delayed_bandit_env.checks import MAX_ARMS, InputError


def number_arms(cells: pl.Series, rows: pl.Series, column: str, exact: bool) -> tuple[list[str], pl.Series]:
    """The labels in their natural order, and each row's place among them."""
    if cells.has_nulls():
        row = rows[cells.is_null().arg_true()[0]]
        raise InputError(f"row {row}: the arm is empty. Leave such rows out with --where '{column}!='")
    found = cells.unique()
    checks.whole("the number of different arms in the log", len(found), 1, MAX_ARMS)
    # Labels that look the same, whatever their kind of space or accent, are the same. So are 1 and 1.0.
    tidy = {label: " ".join(unicodedata.normalize("NFC", label).split()) for label in found}
    for label in [] if exact else tidy:
        if (whole := re.fullmatch(r"(-?\d+)\.0+", label)) and whole[1] in tidy:
            tidy[label] = whole[1]
    labels = sorted(set(tidy.values()), key=_natural)
    number = {label: index for index, label in enumerate(labels)}
    numbers = np.array([number[label] for label in tidy.values()], np.min_scalar_type(len(labels)))
    arms = numbers[cells.cast(pl.Enum(list(tidy))).to_physical().to_numpy()]
    last = labels[arms[-1]]
    if last.casefold().rstrip(":") in ("total", "totals", "sum", "grand total") and (arms == arms[-1]).sum() == 1:
        raise InputError(f"row {rows[-1]}: {last!r} is a line of totals. Leave it out with --where '{column}!={last}'")
    seen: dict[str | float, str] = {}
    for index, label in enumerate([] if exact else labels):
        is_decimal = re.fullmatch(r"-?\d{1,9}\.\d{1,6}", label)
        if (twin := seen.setdefault(float(label) if is_decimal else label.casefold(), label)) != label:
            raise InputError(
                f"row {rows[int(np.argmax(arms == index))]}: the arms {label!r} and {twin!r} differ only in"
                f" {'zeros' if is_decimal else 'letter case'}. Spell them alike, or keep them apart with"
                " exact_labels (--exact-labels)"
            )
    return labels, pl.Series(arms)


def _natural(label: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(30), label.casefold()), label
