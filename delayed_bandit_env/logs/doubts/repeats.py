"""Looks for pulls that have several rows, as a join, a repeated export or a log of events leaves them."""

import shlex

import numpy as np
import polars as pl
from scipy import stats

from delayed_bandit_env.logs.account import Account, Doubt, counted
from delayed_bandit_env.logs.doubts.confounding import ALLOCATION_RISK
from delayed_bandit_env.logs.parsing.others import FEW, ID_WORDS, OtherColumns, is_named

SAMPLE_ROWS = 500_000
_REMEDY = "Make one pull of the rows that share an id with --id {}. If they are separate pulls, give --ignore {}"


def check_repeats(frame: pl.DataFrame, others: OtherColumns, account: Account) -> None:
    if found := {name: how for name in others if (how := _how_it_repeats(frame, others, name))}:
        name = max(found, key=lambda name: others.sample[name].n_unique())
        cause = f"rows repeat a value of column {name!r} {found[name]}, so some pulls count more than once"
        account.doubts.append(Doubt("repeats", cause, _REMEDY.format(shlex.quote(name), "repeats")))
    elif "pull" in frame.columns and (count := _paying_twins(frame)):
        cause = f"{counted(count, 'paying row')} or more repeat the arm and pull time of another, far beyond chance"
        account.doubts.append(Doubt("repeats", cause, _REMEDY.format("COLUMN (one or more)", "repeats")))


def _how_it_repeats(frame: pl.DataFrame, others: OtherColumns, name: str) -> str | None:
    """An id has many values. Its rows are one pull if they share an arm, and either a time or a sign of events."""
    head, n_arms = others.sample[name].drop_nulls(), int(frame["arm"].to_numpy().max()) + 1
    if head.n_unique() < max(min(len(head) / 10, FEW), 2 * n_arms + 1) or head.dtype.is_temporal():
        return None
    codes, one_in = others.codes(name)[frame["place"].to_numpy()], len(frame) // SAMPLE_ROWS + 1
    chosen = (codes > 0) & (codes % np.uint32(one_in) == 0)  # all of an id's rows, or none
    rows = frame.select(pl.col("^(arm|pull|reward)$")).filter(chosen).with_columns(id=codes[chosen])
    rows = rows.sort(pl.col("id"), pl.col("^pull$"), maintain_order=True)
    alike = rows.select(pl.exclude("reward") == pl.exclude("reward").shift()).filter("id")
    collisions = len(rows) ** 2 * one_in / 2**33  # of the ids' 32-bit hashes
    same_arm = float(((np.bincount(rows["arm"].to_numpy()) / len(rows)) ** 2).sum())  # by chance alone

    def is_the_rule(agreeing: float) -> bool:
        if stats.poisson.sf(agreeing - 1, collisions) > 1e-4 or agreeing < 0.9 * (len(alike) - collisions):
            return False
        return is_named(name, ID_WORDS) or bool(stats.binom.sf(agreeing - 1, len(alike), same_arm) < 0.001)

    if is_the_rule(alike.select(pl.all_horizontal(pl.all()).sum()).item()):
        return "with the same arm and pull time" if "pull" in frame.columns else "with the same arm"
    return _sign_of_events(rows) if is_the_rule(int(alike["arm"].sum())) else None


def _sign_of_events(rows: pl.DataFrame) -> str | None:
    """Customers who only come back may buy on a first visit, and come back as often under every arm."""
    ids = rows.group_by("id").agg(pl.col("arm", "reward").first(), size=pl.len())
    chance_of_no_pay = 1 - (rows["reward"] != 0).sum() / len(rows)
    if not (ids["reward"] != 0).any() and chance_of_no_pay ** len(ids) < 1e-6:
        return "and its first row never pays, as in a log of events"
    sizes = [own["size"].to_numpy() for own in ids.partition_by("arm")]
    is_uneven = len(sizes) > 1 and ids["size"].n_unique() > 1 and stats.kruskal(*sizes).pvalue < ALLOCATION_RISK
    return "more often in some arms than in others" if is_uneven else None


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
