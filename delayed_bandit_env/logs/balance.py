"""Thins a log whose arms were shown to different traffic, until every arm has the same mix."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import Account, Doubt, refuse
from delayed_bandit_env.logs.parsing.others import Factor
from delayed_bandit_env.logs.parsing.tables import folded

_ARM, _CHANCE = pl.col("arm"), pl.col("propensity")


def with_estimated_propensities(
    frame: pl.DataFrame, factors: Sequence[Factor], names: Sequence[str], account: Account
) -> pl.DataFrame:
    """An arm's share of each group of rows that agree in the named factors. Only groups that have every arm stay."""
    known = {folded(factor.name): factor for factor in reversed(factors)}
    for name in names:
        if folded(name) not in known:
            choices = ", ".join(factor.name for factor in factors) or "none in this log"
            raise InputError(
                f"cannot adjust for {name!r}: it takes a column of few values, or a time. These are: {choices}"
            )
    group = pl.DataFrame([pl.Series(known[folded(name)].codes) for name in names]).hash_rows()
    shared = (
        frame.with_columns(group=group)
        .with_columns(propensity=pl.len().over("group", _ARM) / pl.len().over("group"))
        .filter(_ARM.n_unique().over("group") == frame["arm"].n_unique())
    )
    if shared.is_empty():
        raise InputError(f"the arms never all share one {' and '.join(names)}, so the log cannot compare them")
    account.leave_out(len(frame) - len(shared), f"with a {' and '.join(names)} that not every arm met")
    return shared.drop("group")


def thinned(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Keeps a row with a chance inverse to its propensity, so that those left are as if drawn at random."""
    fault = "the propensity, the chance that the row's arm had of being chosen, must be above 0 and at most 1"
    refuse(frame, ~_CHANCE.is_between(0, 1, closed="right").fill_null(False), fault)
    _check_chances(frame, account)
    chances = frame.select(_CHANCE.min().over(_ARM) / _CHANCE).to_series().to_numpy()
    kept = _systematic_sample(chances, frame["arm"].to_numpy(), frame["reward"].to_numpy())
    account.leave_out(len(frame) - kept.sum(), "to give every arm the same mix of traffic")
    return frame.filter(kept)


def _check_chances(frame: pl.DataFrame, account: Account) -> None:
    """Weighted by true propensities, each arm's rows stand for the same traffic."""
    arms, weights = frame["arm"].to_numpy(), 1 / frame["propensity"].to_numpy()
    totals, variances = np.bincount(arms, weights), np.bincount(arms, weights**2)
    usual = np.median(totals)
    if (np.abs(totals - usual) > np.maximum(5 * np.sqrt(variances), 0.05 * usual)).any():
        cause = "the propensities do not fit how often each arm was chosen"
        remedy = "Each must be the chance of its own row's arm. Correct them, use --adjust, or give --ignore chances"
        account.doubts.append(Doubt("chances", cause, remedy))


def _systematic_sample(chances: NDArray[np.float64], *strata: NDArray[np.generic]) -> NDArray[np.bool_]:
    """Spread evenly over the strata, so that thinning adds next to no luck to an arm's mean."""
    rng = np.random.default_rng(0)
    order = pl.DataFrame([*map(pl.Series, strata), pl.Series(rng.random(len(chances)))])
    places = order.select(pl.arg_sort_by(order.columns)).to_series().to_numpy()
    kept = np.empty(len(chances), np.bool_)
    kept[places] = np.diff(np.floor(np.cumsum(chances[places]) + 0.5), prepend=0) > 0
    return kept
