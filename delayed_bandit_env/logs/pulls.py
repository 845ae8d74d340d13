"""Gets to one row a pull: joins a file of outcomes, merges rows that share an id, and spells totals out."""

import math

import numpy as np
import polars as pl

from delayed_bandit_env.checks import InputError
from delayed_bandit_env.logs.account import Account, Doubt, counted, refuse

MAX_PULLS = 20_000_000
_ID, _REWARD, _WAIT = pl.col("id"), pl.col("reward"), pl.col("wait")


def with_ids_alike(frames: list[pl.DataFrame], exact: bool, account: Account) -> list[pl.DataFrame]:
    """Ids that differ only in letter case or leading zeros are one, unless the log, which is first, shows otherwise."""
    loose, ids = pl.col("loose_id"), pl.concat(frame.select("id", "loose_id") for frame in frames)
    if not exact and ids["id"].n_unique() > ids["loose_id"].n_unique():
        is_split = (_ID.n_unique().over(loose) > 1) & (pl.col("arm").n_unique().over(loose) > 1)
        split = frames[0].filter(is_split)["loose_id"]
        if len(split) <= 0.01 * len(frames[0]):  # with more, case tells ids apart, even those of one arm
            alike = pl.when(loose.is_in(split.implode())).then(_ID).otherwise(loose)
            if count := ids.select(_ID.n_unique() - alike.n_unique()).item():
                account.notes.append(
                    f"Matched despite letter case or leading zeros: {counted(count, 'id')} (else --exact-labels)."
                )
            frames = [frame.with_columns(id=alike) for frame in frames]
    return [frame.drop("loose_id") for frame in frames]


def with_own_ids(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A row without an id is a pull of its own. The rows of any other id are dated by the first of them."""
    frame = frame.with_columns(_ID.fill_null(pl.col("row").cast(pl.UInt64)))
    if frame["id"].n_unique() == len(frame):
        return frame
    refuse(
        frame,
        pl.col("arm") != pl.col("arm").first().over(_ID),
        "an earlier row has its id but another arm, so they are not one pull. Name the columns that together tell"
        " pulls apart, with an --id for each",
    )
    if "pull" not in frame.columns:
        return frame
    dated = frame.with_columns(pl.col("pull").min().over(_ID))
    if later := int((dated["pull"] != frame["pull"]).sum()):
        account.notes.append(f"An id is one pull, at its first time: {counted(later, 'row')} had a later one.")
    return dated


def joined(pulls: pl.DataFrame, outcomes: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A row for each outcome of each pull, and one that pays 0 for a pull without any."""
    distinct = pulls.unique("id", keep="first", maintain_order=True).drop("digest")
    account.leave_out(len(pulls) - len(distinct), "with the id of an earlier row")
    if not {"reward", "delay", "outcome"}.intersection(outcomes.columns):
        outcomes = outcomes.with_columns(reward=1.0)
    matched = outcomes.drop("row").rename({"place": "outcome_place"}).join(distinct.select("id"), on="id", how="semi")
    if matched.is_empty():
        raise InputError("no outcome has the id of a pull. Check --id and --outcome-id, and how each file spells ids")
    found = f"Of {counted(len(outcomes), 'outcome')} in their own file, {len(outcomes) - len(matched):,}"
    account.notes.append(f"{found} match no pull. A pull without any pays 0.")
    frame = distinct.join(matched, on="id", how="left", maintain_order="left", suffix=" of the outcome")
    if "reward" in frame.columns:
        frame = frame.with_columns(reward=pl.when(pl.col("digest").is_null()).then(0.0).otherwise(_REWARD))
    return frame


def merged(frame: pl.DataFrame, equal_outcomes: str | None, account: Account) -> pl.DataFrame:
    """One row an id. A success counts once, when it first comes; amounts add up, and are known at the last."""
    alone = frame["id"].is_unique()
    shared = frame.filter(~alone).unique(["id", "digest"], keep="first", maintain_order=True)
    if frame.select(_REWARD.is_in([0.0, 1.0]).all()).item():
        reward, wait = _REWARD.max(), pl.coalesce(_WAIT.filter(_REWARD == 1).min(), _WAIT.min())
    else:
        echo = ~pl.struct("id", "wait", "reward").is_first_distinct() & (_REWARD != 0)
        if equal_outcomes is None:
            refuse(
                shared,
                echo,
                "this pull has two outcomes of the same time and amount, which differ in another column. Say whether"
                " they are one or two, with equal_outcomes (--equal-outcomes once, or add)",
            )
        shared = shared.filter(~echo) if equal_outcomes == "once" else shared
        reward, wait = _REWARD.sum(), pl.coalesce(_WAIT.filter(_REWARD != 0, _WAIT.is_finite()).max(), _WAIT.min())
    single = shared.group_by("id", maintain_order=True).agg(
        pl.exclude("reward", "wait").first(), reward=reward, wait=wait
    )
    if surplus := int((~alone).sum()) - len(single):
        account.notes.append(f"Merged into the pull of the same id: {counted(surplus, 'row')}.")
    return pl.concat([frame.filter(alone), single.select(frame.columns)]).sort("place").drop("id", "digest")


def spelled_out(frame: pl.DataFrame, column: str, has_window: bool, account: Account) -> pl.DataFrame:
    """A row of so many pulls and successes becomes that many rows, each paying 1 or 0."""
    pulls = pl.col("pulls")
    refuse(frame, pulls.is_null() | (pulls < 0) | (pulls % 1 != 0), f"{column!r} is not a whole number of pulls")
    refuse(
        frame,
        (_REWARD < 0) | (_REWARD % 1 != 0) | (pulls < _REWARD),
        f"beside {column!r}, the reward must count the pulls that succeeded. A rate or a sum of money does not show"
        " what each pull paid: give the count, or export a row for each pull",
    )
    counts, successes = frame["pulls"].to_numpy(), frame["reward"].to_numpy()
    if not 0 < counts.sum() <= MAX_PULLS:
        raise InputError(f"the totals hold {counts.sum():,.0f} pulls, not 1 to {MAX_PULLS:,}. Choose some with --where")
    if successes.max() == 1 and counts[successes == 1].mean() > 20:
        cause = f"no reward is above 1, so it may say what each of a row's {column!r} paid, not how many succeeded"
        remedy = f"If so, multiply it by {column!r}; if not, give --ignore totals"
        account.doubts.append(Doubt("totals", cause, remedy))
    account.notes.append(f"The pulls are spelled out from {counted(len(frame), 'row')} of totals.")
    repeats = np.stack([successes, counts - successes], axis=1).astype(np.int64).ravel()
    halves = np.repeat(np.arange(len(repeats), dtype=np.uint32), repeats)
    won = pl.Series(halves % 2 == 0)
    wait = pl.when(won).then(_WAIT).otherwise(math.inf) if has_window else _WAIT
    return frame.drop("pulls")[halves // 2].with_columns(reward=won.cast(pl.Float64), wait=wait)
