"""Looks for signs that a log does not mean what the options say."""

import shlex

import numpy as np
import polars as pl
from numpy.typing import NDArray

from delayed_bandit_env.logs.account import Account, Doubt, counted, some
from delayed_bandit_env.logs.doubts.tallies import Tally
from delayed_bandit_env.logs.parsing.cells import number
from delayed_bandit_env.logs.parsing.others import OtherColumns, is_named
from delayed_bandit_env.protocols import Floats, Ints

_COUNTS = (
    "impressions imps views pageviews visitors visits sessions users sent sends delivered trials pulls n count total"
)
_HARMS = "cost loss latency error churn churned bounce bounced died death dead failed failure unsubscribed complaint"
_CHANCES = "propensity pscore prob probability chance"
_NO_ARM = ("null", "nan", "n/a", "#n/a", "\\n", "undefined", "(not set)")


def check_direction(reward_column: str, account: Account) -> None:
    if is_named(reward_column, _HARMS):
        cause = f"{reward_column!r} sounds like something to avoid, but higher rewards are taken as better"
        account.doubts.append(Doubt("direction", cause, "Say which is right: --lower-is-better or --higher-is-better"))


def are_few(counts: Ints) -> NDArray[np.bool_]:
    """Which arms have only a handful of rows, beside the arm of a usual row."""
    usual = np.quantile(counts, 0.5, weights=counts, method="inverted_cdf")
    return np.asarray((counts < 30) & (20 * counts < usual))


def check_arms(labels: list[str], frame: pl.DataFrame, column: str, account: Account) -> None:
    """An arm of a few rows, or one named NULL, is more likely a slip than an arm. Its queue would end every run."""
    arms = frame["arm"].to_numpy()
    counts = np.bincount(arms)
    few = are_few(counts)
    strays = np.flatnonzero(few | [label.casefold() in _NO_ARM for label in labels])
    if len(strays):
        names = [labels[arm] for arm in strays]
        cause = (
            f"{some(names)} may be no real arm: {counted(counts[strays].sum(), 'row')} of {counts.sum():,},"
            f" such as row {frame['row'][int(np.argmax(arms == strays[0]))]}"
        )
        condition = shlex.quote(f"{column}!={','.join(names)}")
        option = f"--where {condition}" if len(names) <= 3 else f"--min-rows {counts[few].max(initial=0) + 1}"
        account.doubts.append(
            Doubt("strays", cause, f"Leave them out with {option}, or keep them with --ignore strays")
        )


def check_outliers(rewards: Floats, account: Account) -> None:
    """Agents get rewards mapped to [0, 1], where one huge reward leaves all the others near 0."""
    paid = rewards[rewards != 0]
    if len(paid) < 10:
        return
    zero = [0.0] * (len(paid) < len(rewards))
    usual = [np.quantile(paid, 0.02, method="higher"), np.quantile(paid, 0.98, method="lower"), *zero]
    if 0 < 10 * np.ptp(usual) < np.ptp(rewards):
        cap, extreme = np.abs(usual).max(), paid[np.abs(paid).argmax()]
        cause = (
            f"a reward of {extreme:,.6g} dwarfs the usual {min(usual):,.6g} to {max(usual):,.6g}: it may decide which"
            " arm looks best, and beside it agents see all others as nearly equal"
        )
        account.doubts.append(Doubt("outliers", cause, f"Limit it with --cap {cap:.6g}, or give --ignore outliers"))


def numbers_beside(frame: pl.DataFrame, others: OtherColumns) -> tuple[pl.DataFrame, dict[str, Floats]]:
    """The first rows, and each other column that has a number in all of them."""
    head = frame.filter(pl.col("place") < len(others.sample))
    numbers: dict[str, Floats] = {}
    for name in others.sample.columns if len(head) else []:
        cells = others.sample[name].gather(head["place"])
        for decimal in ".,":
            if not number(cells.head(100), decimal).has_nulls() and not (read := number(cells, decimal)).has_nulls():
                numbers.setdefault(name, read.to_numpy())
    return head, numbers


def check_totals(head: pl.DataFrame, numbers: dict[str, Floats], others: OtherColumns, account: Account) -> None:
    """Two of the three signs are enough."""
    signs = {name: _signs_of_totals(head, others, name, values) for name, values in numbers.items()}
    if max(signs.values(), default=0) >= 2:
        name = max(signs, key=lambda name: (signs[name], is_named(name, _COUNTS)))
        cause = f"each row looks like a total over {name!r} pulls, but counts as one pull"
        account.doubts.append(Doubt("totals", cause, f"Give --pulls {shlex.quote(name)}, or else --ignore totals"))


def propensity_columns(head: pl.DataFrame, numbers: dict[str, Floats]) -> list[str]:
    """They are named so, and their inverses average the number of arms."""
    named = {name: values for name, values in numbers.items() if is_named(name, _CHANCES) and values.min() > 0}
    n_arms = head["arm"].n_unique()
    return [name for name, values in named.items() if values.max() <= 1 and 0.75 < np.mean(1 / values) / n_arms < 1.25]


def check_propensities_unused(head: pl.DataFrame, name: str, chances: Floats, account: Account) -> None:
    arms = np.unique(head["arm"].to_numpy(), return_inverse=True)[1]
    bands = np.digitize(chances, np.linspace(chances.min(), chances.max(), 5)[1:-1])
    if Tally(arms, bands, head["reward"].to_numpy()).chance_of_rewards() < 0.001:
        cause = f"rewards move with the propensities in column {name!r}, so the arms met different traffic"
        column = shlex.quote(name)
        account.doubts.append(Doubt(name, cause, f"Give --propensity {column}, or else --ignore {column}"))


def _signs_of_totals(head: pl.DataFrame, others: OtherColumns, name: str, values: Floats) -> int:
    """A count of pulls is named like one, is never below the successes, and has one row for each arm and day."""
    if (values % 1).any() or values.min() < 0 or np.median(values) < 2 or is_named(name, "id"):
        return 0
    rewards = head["reward"].to_numpy()
    bounds = rewards.max() > 1 and not (rewards % 1).any() and (rewards <= values).all() and np.median(rewards) > 0
    keys = [head[role] for role in ("pull", "reward") if role in head.columns]
    keys += [others.sample[other].gather(head["place"]) for other in others.sample.columns if other != name]
    one_each = head["arm"].is_unique().all() or any(
        key.n_unique() < 0.6 * len(head) and not pl.DataFrame({"arm": head["arm"], "key": key}).is_duplicated().any()
        for key in keys
        if len(head) < 20_000
    )
    return sum(map(bool, (is_named(name, _COUNTS), bounds, one_each)))
