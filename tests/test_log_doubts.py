"""Logs that mislead: each gets the true answer or a message, and with the message's remedy the true answer."""

import json
import re
import shlex

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from made_up_logs import COLUMNS, Shop

from delayed_bandit_env import InputError, evaluate
from delayed_bandit_env.logs import read_log
from delayed_bandit_env.logs.parsing import tables
from delayed_bandit_env.replay import replay
from delayed_bandit_env.replay.diagnostics import arm_means, arms_differ

QUICK = {"agents": ["delayed-thompson"], "runs": 40, "jobs": 1}
OPTIONS = {
    "revenue": {**COLUMNS, "reward_column": "revenue"},
    "stray_date": {**COLUMNS, "window": 14},
    "totals": {"arm": "variant", "reward_column": "sales"},
}


def doubted(log, **options):
    return [doubt.name for doubt in read_log(log, **options or COLUMNS).doubts]


def made_up(kind, seed, rows=6000):
    return getattr(Shop(seed, rows), kind)().drop("chance", strict=False)


def wrong_rankings(kind):
    """Of 100 logs. A log counts even if its agents would then be too close to rank."""
    logs = (read_log(made_up(kind, seed), **OPTIONS.get(kind, COLUMNS)) for seed in range(100))
    return sum(not log.doubts and arms_differ(log) and log.means.argmax() != 1 for log in logs)


def clean_logs_ranked():
    reports = (replay(Shop(seed).irrelevant(), **COLUMNS, **QUICK, horizon=3000) for seed in range(100))
    return sum(report.ranks == [(1, 1), (2, 2)] for report in reports)


def propensity_coverage():
    """Of 100 logs, for A, for B, for a learner, for uniform play and for the best arm."""
    even = gym.make("DelayedBernoulli-v0", means=[0.25, 0.4], delay=10, horizon=800)
    truth = np.array([0.25, 0.4, evaluate("delayed-thompson", even, 4000).reward.mean() / 800, 0.325, 0.4])
    covered = np.zeros(5, int)
    for seed in range(100):
        report = replay(Shop(seed).segments(), **COLUMNS, propensity="chance", delay=10, horizon=800, **QUICK)
        assert report.window == 800
        estimates = [*zip(*arm_means(report.log), strict=True), *map(report.reward, report.contenders), report.best_arm]
        means, margins = np.array(estimates).T
        covered += np.abs(means - truth) < margins
    return covered


@pytest.mark.parametrize(
    "kind",
    [
        "revenue", "segments", "daily_cycle", "weekly_cycle", "ramp", "novelty", "joined", "joined_without_id",
        "stray_date", "date_only", "totals",
    ],
)  # fmt: skip
def test_a_wrong_arm_is_rarely_put_first(kind):
    assert wrong_rankings(kind) <= 5


def test_a_clean_log_with_ten_irrelevant_columns_is_still_ranked():
    assert clean_logs_ranked() >= 90


def test_with_propensities_the_intervals_cover_the_truth():
    assert propensity_coverage().min() >= 90


@pytest.mark.parametrize(
    ("kind", "name", "truth"),
    [
        ("segments", "device", [0.25, 0.4]),
        ("daily_cycle", "hour", [0.25, 0.4]),
        ("weekly_cycle", "weekday", [0.28, 0.445]),
        ("ramp", "period", [0.255, 0.41]),
        ("novelty", "order", [0.06, 0.15]),
        ("joined", "repeats", [0.1, 0.2]),
        ("totals", "totals", [0.1, 0.2]),
    ],
)
def test_the_first_remedy_that_a_report_offers_gives_the_true_answer(cli, kind, name, truth):
    made_up(kind, 0, rows=30_000).write_csv("log.csv")
    columns = "--reward sales" if kind == "totals" else "--pull-time shown_at --outcome-time bought_at --window 3"
    command = shlex.split(f"replay log.csv --arm variant {columns} --agent delayed-thompson --runs 40 --json")
    declined = json.loads(cli(*command)[1])
    assert (declined["doubts"][0]["name"], declined["agents"][0]["rank"]) == (name, None)
    assert declined["arms"][0]["mean"] > declined["arms"][1]["mean"]
    remedy = shlex.split(re.search(r"--\w+ ('.*?'|\w+)", declined["doubts"][0]["remedy"])[0])
    report = json.loads(cli(*command, *remedy)[1])
    assert [arm["mean"] for arm in report["arms"]] == pytest.approx(truth, abs=0.02)
    assert report["agents"][0]["rank"] == [1, 1]


def test_a_learner_earns_more_than_uniform_play_on_revenue():
    report = replay(Shop(0, rows=20_000).revenue(), **OPTIONS["revenue"], **QUICK, update_every="1,1d")
    assert [contender.name for contender in report.contenders][2] == "delayed-thompson, every 1d (667)"
    assert report.ranks[1] == (3, 3)
    assert report.reward(report.contenders[0]).low > 17  # uniform play earns 15.5, and the best arm 21


def test_a_report_first_says_what_it_assumed():
    head = str(replay(Shop(0).clean(), **COLUMNS, **QUICK)).split("\n\n")[1]
    pattern = r"5,\d+ used; left out: \d+ too recent.*one pull.*higher.*2026-03-31 23.*3 days.*200 a day"
    assert re.search(pattern, head, re.DOTALL)


def test_a_log_in_doubt_shows_no_agents_and_makes_no_environment():
    log = read_log(made_up("segments", 0), **COLUMNS)
    assert "thompson" not in str(replay(log, **QUICK))
    for make in (lambda: gym.make("DelayedReplay-v0", log=log), log.as_simulation):
        with pytest.raises(InputError, match=r"column 'device'.*--adjust device"):
            make()


def test_a_confounder_is_found_whatever_batch_its_values_first_come_in(monkeypatch):
    monkeypatch.setattr(tables, "BATCH_ROWS", 1000)
    assert doubted(made_up("segments", 0).sort("device")) == ["device"]


def test_a_spreadsheets_day_numbers_have_hours_too():
    log = made_up("daily_cycle", 0)
    numbered = log.with_columns(pl.col("shown_at", "bought_at").dt.epoch("s") / 86_400 + 25_569)
    assert read_log(numbered, **COLUMNS).doubts == read_log(log, **COLUMNS).doubts != []


def test_outcomes_that_stop_before_the_pulls_do():
    log = Shop(0).clean().with_columns(pl.when(pl.col("bought_at").dt.day() < 20).then("bought_at"))
    (doubt,) = read_log(log, **COLUMNS).doubts
    where = re.search("'(.*)'", doubt.remedy)[1]
    mended, true = (read_log(each, **COLUMNS, where=where, exported="2026-04-01") for each in (log, Shop(0).clean()))
    assert (doubt.name, mended.doubts, mended.means.tolist()) == ("silence", [], true.means.tolist())


def test_columns_that_are_no_confounders_can_be_set_aside():
    log, is_b, bought = Shop(0).clean(), pl.col("variant") == "B", pl.col("bought_at").is_not_null()
    assert doubted(log.with_columns(variant_id=is_b, converted=bought, total=bought * 30)) == []
    assert doubted(log.with_columns(propensity=0.49 + 0.02 * is_b)) == []
    unclear = log.with_columns(colour=is_b, clicked=bought | (pl.col("id") % 9 == 0))
    assert doubted(unclear) == ["colour", "clicked"]
    assert doubted(unclear, **COLUMNS, ignore=["colour", "Clicked"]) == []


def test_propensities_are_checked_whether_or_not_they_are_given():
    log = Shop(0).segments().drop("device").rename({"chance": "propensity"})
    assert doubted(log) == ["propensity"]
    assert doubted(log, **COLUMNS, propensity="propensity") == []
    of_b = pl.when(pl.col("variant") == "B").then("propensity").otherwise(1 - pl.col("propensity"))
    assert doubted(log.with_columns(propensity=of_b), **COLUMNS, propensity="propensity") == ["chances"]


def test_adjusting_needs_traffic_that_all_arms_met():
    log = Shop(0).clean().with_columns(shop=pl.when(pl.col("id") < 1000).then("variant").otherwise(pl.lit("both")))
    assert read_log(log, **COLUMNS, adjust="shop").left_out["with a shop that not every arm met"] == 1000
    with pytest.raises(InputError, match="never all share one shop"):
        read_log(log.with_columns(shop="variant"), **COLUMNS, adjust="shop")


def test_what_only_looks_like_repeats_or_totals_raises_no_doubt():
    shop = Shop(0)
    log, rng = shop.revenue(), shop.rng
    regulars = log.with_columns(user_id=2 * rng.integers(800, size=6000) + shop.coin, visits=rng.integers(1, 9, 6000))
    assert doubted(regulars, **OPTIONS["revenue"]) == []
    assert doubted(log.with_columns(pl.col("shown_at").dt.truncate("10m"))) == []
    uneven = {"arm": rng.random(6000) < 0.03, "won": shop.coin, "second": rng.integers(2000, size=6000)}
    assert doubted(uneven, arm="arm", reward_column="won") == []


def test_a_few_repeated_events_in_a_small_log():
    log = pl.DataFrame({"event_id": range(40), "arm": ["a", "b"] * 20, "won": [1, 1, 0, 0] * 10})
    repeated = pl.concat([log, log.head(1)])
    assert doubted(repeated, arm="arm", reward_column="won") == ["repeats"]
    assert read_log(repeated, "arm", "won", id="event_id").means.tolist() == [0.5, 0.5]


def test_an_arm_of_stray_rows_is_named_and_no_agent_is_blamed():
    log = {"arm": ["A", "B"] * 200 + ["a typo"], "won": [0, 1] * 200 + [0]}
    report = replay(log, arm="arm", reward_column="won", **QUICK)
    assert re.search(r"'a typo'.*row 401.*--where 'arm!=a typo'", str(report))
    assert report.limited_by is None
    for remedy in ({"where": "arm!=a typo"}, {"min_rows": 2}):
        assert read_log(log, "arm", "won", **remedy).labels == ["A", "B"]


def test_costs():
    log = {"action": ["risky", "safe"] * 300, "cost": [9, 5, 3, 1] * 150}
    assert doubted(log, arm="action", reward_column="cost") == ["direction"]
    assert doubted(log, arm="action", reward_column="cost", lower_is_better=False) == []
    report = replay(log, arm="action", reward_column="cost", lower_is_better=True, **QUICK)
    learner, uniform = map(report.reward, report.contenders)
    assert report.best_arm.low < 3 < learner.high < uniform.low < 4.5 < uniform.high
    assert report.ranks == [(1, 1), (2, 2)]
    assert re.search(r"is lower.*safe.*risky.*thompson.*uniform", str(report), re.DOTALL)


def test_one_huge_order():
    orders = np.random.default_rng(0).uniform(20, 50, 600) * np.tile([1, 1.2, 0, 0], 150)
    log = {"arm": ["a", "b"] * 300, "paid": [2000, *orders[1:]]}
    assert doubted(log, arm="arm", reward_column="paid") == ["outliers"]
    capped = read_log(log, "arm", "paid", cap=60)
    assert (capped.doubts, capped.means.argmax(), capped.reward_range) == ([], 1, (0, 60))


def test_a_column_of_hundreds_of_values():
    log = Shop(0, rows=40_000).segments().drop("chance")
    log = log.with_columns(city=pl.col("id") % 150 * 2 + (pl.col("device") == "mobile"), score=pl.col("id") / 7)
    unadjusted, adjusted = (read_log(log.drop("device"), **COLUMNS, adjust=adjust) for adjust in (None, "city"))
    assert [doubt.name for doubt in unadjusted.doubts] == ["city"]
    assert (adjusted.means, adjusted.doubts) == (pytest.approx([0.25, 0.4], abs=0.02), [])
    assert any(re.search("Too many values.*'score'", note) for note in adjusted.notes)


def test_daily_totals_whose_traffic_only_wavers_raise_no_doubt():
    def has_doubts(seed):
        rng, ads = np.random.default_rng(seed), np.tile(range(3), 20)
        shown = rng.integers(1000, 1500, 60)
        days = {
            "day": np.repeat(range(20), 3),
            "ad": ads,
            "shown": shown,
            "clicks": rng.binomial(shown, 0.02 + ads / 100),
        }
        return bool(read_log(days, "ad", "clicks", pulls="shown", pull_time="day").doubts)

    assert sum(map(has_doubts, range(60))) <= 1
