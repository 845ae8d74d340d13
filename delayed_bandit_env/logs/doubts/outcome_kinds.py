"""Looks for paying rows that may be no sales, such as refunds and cancelled orders."""

import shlex
from collections.abc import Collection

import numpy as np
import polars as pl

from delayed_bandit_env.logs.account import Account, Doubt, some
from delayed_bandit_env.logs.doubts.confounding import ALLOCATION_RISK
from delayed_bandit_env.logs.doubts.tallies import Tally, sampled
from delayed_bandit_env.logs.parsing.others import Codes, Factor, OtherColumns

MOST_KINDS = 12


def check_outcome_kinds(
    frame: pl.DataFrame, others: OtherColumns, of_pulls: Collection[str], chosen_by: Collection[str], account: Account
) -> None:
    """`others` are the columns of the file with the outcomes, and those `of_pulls` are not about them.

    `chosen_by` are the columns by which whole pulls were left out.
    """
    role = next((role for role in ("reward", "outcome", "delay") if role in frame.columns), None)
    if role is None:
        return
    is_joined = "outcome_place" in frame.columns
    pays = pl.col(role) > 0 if role == "reward" else pl.col(role).is_not_null()
    rows = sampled(frame).select("arm", place="outcome_place" if is_joined else "place", pays=pays.fill_null(False))
    arms, places, paying = (column.to_numpy() for column in rows.drop_nulls())
    for factor in others.factors(places):
        if factor.name in of_pulls or not (is_joined or _comes_with_pay(factor.codes, paying)):
            continue
        if factor.name in chosen_by:
            cause = f"column {factor.name!r} is a part of the outcome, so --where on it keeps pulls by how they ended"
            remedy = f"To keep a pull without its outcome, give --void instead; or --ignore {shlex.quote(factor.name)}"
            account.doubts.append(Doubt(factor.name, cause, remedy))
        _check_kinds(factor._replace(codes=factor.codes[paying]), arms[paying], account)


def _comes_with_pay(codes: Codes, paying: Codes) -> bool:
    """Whether the paying rows have values of their own."""
    sizes, hits = np.bincount(codes), np.bincount(codes, paying)
    return bool(paying.mean() < 0.9 and hits[hits > 0.98 * sizes].sum() > 0.9 * hits.sum())


def _check_kinds(factor: Factor, arms: Codes, account: Account) -> None:
    kinds, sizes = np.unique(factor.codes, return_counts=True)
    if not 1 < len(kinds) <= MOST_KINDS:
        return
    paid_arms, arms = np.unique(arms, return_inverse=True)
    tally = Tally(arms, factor.codes, np.zeros(len(arms)))
    if len(paid_arms) > 1 and tally.share_in_one_arm == 1:  # another name for the arm
        return
    values = [factor.levels[kind] for kind in kinds[np.argsort(-sizes, kind="stable")]]
    counts = f"paying row counts, whatever its {factor.name!r} ({some(values)})"
    if tally.chance_of_allocation() > ALLOCATION_RISK:
        account.notes.append(f"Every {counts}. To change that, give --void or --subtract.")
        return
    example = shlex.quote(f"{factor.name}=VALUE")
    remedy = (
        f"For orders that came to nothing, give --void {example}; for refunds in rows of their own,"
        f" --subtract {example}. If all are sales, give --ignore {shlex.quote(factor.name)}"
    )
    account.doubts.append(Doubt(factor.name, f"every {counts}, and the mix of these differs by arm", remedy))
