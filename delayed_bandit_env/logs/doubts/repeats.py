"""Looks for pulls that have several rows, as a join or a repeated export leaves them."""

import shlex

import numpy as np
import polars as pl
from scipy import stats

from delayed_bandit_env.logs.account import Account, Doubt, counted
from delayed_bandit_env.logs.parsing.others import OtherColumns, is_named

SAMPLE_ROWS = 500_000
_REMEDY = "Make one pull of the rows that share an id with --id {}. If they are separate pulls, give --ignore {}"


def check_repeats(frame: pl.DataFrame, others: OtherColumns, account: Account) -> None:
    if found := [name for name in others if _is_repeated_id(frame, others, name)]:
        name = max(found, key=lambda name: others.sample[name].n_unique())
        same = "arm and pull time" if "pull" in frame.columns else "arm"
        cause = f"rows repeat a value of column {name!r} with the same {same}, so some pulls count more than once"
        account.doubts.append(Doubt("repeats", cause, _REMEDY.format(shlex.quote(name), "repeats")))
    elif "pull" in frame.columns and (count := _paying_twins(frame)):
        cause = f"{counted(count, 'paying row')} or more repeat the arm and pull time of another, far beyond chance"
        account.doubts.append(Doubt("repeats", cause, _REMEDY.format("COLUMN (one or more)", "repeats")))


def _is_repeated_id(frame: pl.DataFrame, others: OtherColumns, name: str) -> bool:
    """An id has many values, and the rows that share one are one pull: they have one arm and one time."""
    head = others.sample[name].drop_nulls()
    if head.n_unique() < max(len(head) / 10, 2 * int(frame["arm"].to_numpy().max()) + 3) or head.dtype.is_temporal():
        return False
    codes, one_in = others.codes(name)[frame["place"].to_numpy()], len(frame) // SAMPLE_ROWS + 1
    chosen = (codes > 0) & (codes % np.uint32(one_in) == 0)  # all of an id's rows, or none
    rows = frame.select(pl.col("^(arm|pull)$")).filter(chosen).with_columns(id=codes[chosen])
    alike = rows.sort("id", maintain_order=True).select(pl.all() == pl.all().shift()).filter("id")
    agreeing = alike.select(pl.all_horizontal(pl.all()).sum()).item()
    collisions = len(rows) ** 2 * one_in / 2**33  # of the ids' 32-bit hashes
    if stats.poisson.sf(agreeing - 1, collisions) > 1e-4 or agreeing < 0.9 * (len(alike) - collisions):
        return False
    same_arm = float(((np.bincount(rows["arm"].to_numpy()) / len(rows)) ** 2).sum())  # by chance alone
    return is_named(name, "id uuid") or bool(stats.binom.sf(agreeing - 1, len(alike), same_arm) < 0.001)


def _paying_twins(frame: pl.DataFrame) -> int:
    """Without an id: whether a paying row's next neighbour pays far more often if it has the very same time."""
    if len(frame) > SAMPLE_ROWS:
        sample = frame["pull"].gather_every(len(frame) // 1000)
        frame = frame.select("arm", "pull", "reward").filter(
            pl.col("pull") <= sample.quantile(SAMPLE_ROWS / len(frame))
        )
    rows = frame.select("arm", "pull", "reward").sort("arm", "pull", maintain_order=True)
    tied, pays = np.diff(rows["pull"].to_numpy()) == 0, rows["reward"].to_numpy() != 0
    if tied[~pays[:-1]].sum() > (~tied[~pays[:-1]]).sum():  # the times are too coarse to tell
        return 0
    table = np.bincount(2 * tied[pays[:-1]] + pays[1:][pays[:-1]], minlength=4).reshape(2, 2)
    return int(table[1, 1]) if stats.fisher_exact(table, alternative="greater").pvalue < 1e-6 else 0
