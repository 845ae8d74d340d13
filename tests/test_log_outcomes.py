"""Outcomes that are not what they seem: events, refunds, broken tracking, slow arms and mailings."""

import re
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from made_up_logs import COLUMNS, START, Shop, stamps

from delayed_bandit_env import InputError
from delayed_bandit_env.logs import read_log
from delayed_bandit_env.replay import replay

SALES = {**COLUMNS, "reward_column": "revenue"}
IS_B, BOUGHT = pl.col("variant") == "B", pl.col("bought_at").is_not_null()
DAY = (pl.col("bought_at") - START).dt.total_days()


def names(log):
    return [doubt.name for doubt in log.doubts]


def apart(log, *columns):
    """The pulls, and the options that join their orders to them."""
    orders = log.filter(BOUGHT).select("id", "bought_at", *columns)
    return log.select("id", "variant", "shown_at").unique("id", maintain_order=True), {"id": "id", "outcomes": orders}


def test_an_id_that_repeats_more_in_one_arm():
    shop = Shop(0).clean()
    reloads = shop.filter(IS_B, ~BOUGHT).with_columns(pl.col("shown_at") + timedelta(seconds=9))
    (doubt,) = read_log(pl.concat([shop, reloads]), **COLUMNS).doubts
    assert re.search("more often in some arms.*--id id", str(doubt))
    assert np.array_equal(
        read_log(pl.concat([shop, reloads]), **COLUMNS, id="id").means, read_log(shop, **COLUMNS).means
    )


def test_a_log_of_events():
    shop = Shop(0).clean()
    views = shop.select("id", "variant", event=pl.lit("view"), at="shown_at")
    sales = shop.filter(BOUGHT).select("id", "variant", event=pl.lit("sale"), at="bought_at")
    events = pl.concat([sales, views, views.filter(IS_B).with_columns(pl.col("at") + timedelta(seconds=9))])
    columns = {"arm": "variant", "reward_column": "event", "success": "sale"}
    (doubt,) = read_log(events, **columns, pull_time="at").doubts
    assert re.search("first row never pays.*--id id", str(doubt))
    for where in ([], ["<2026-03-20"]):
        timed = {"pull_time": "at", "outcome_time": "at", "window": 3, "where": [f"at{each}" for each in where]}
        log = read_log(events, **columns, **timed, id="id")
        true = read_log(shop, **COLUMNS, where=[f"shown_at{each}" for each in where])
        assert (sorted(log.rows.tolist()), log.doubts) == (sorted(true.rows.tolist()), [])


@pytest.mark.parametrize(
    "lost", [DAY < 15, DAY.is_between(10, 14), IS_B & (DAY > 17), ~IS_B & DAY.is_between(8, 16)], ids=range(4)
)
@pytest.mark.parametrize("dated", [False, True])
def test_tracking_that_began_late_or_broke(lost, dated):
    shop = Shop(0, rows=12_000).clean()
    shop = shop.with_columns(pl.col("shown_at").dt.date()) if dated else shop
    broken = shop.with_columns(pl.when(~lost).then("bought_at")).sort("bought_at")
    (doubt,) = read_log(broken, **COLUMNS).doubts
    where = re.search("'(.*)'", doubt.remedy)[1]
    mended, true = (read_log(each, **COLUMNS, where=where) for each in (broken, shop))
    assert (doubt.name, mended.doubts, mended.means.tolist()) == ("silence", [], true.means.tolist())


def test_a_rate_that_only_moves_is_rarely_taken_for_silence():
    kinds = (Shop.clean, Shop.date_only, Shop.daily_cycle, Shop.weekly_cycle, Shop.ramp, Shop.novelty)
    logs = (read_log(kind(Shop(seed)), **COLUMNS) for kind in kinds for seed in range(20))
    assert sum("silence" in names(log) for log in logs) <= 1


def test_an_arm_that_never_pays_is_named():
    log = read_log(Shop(0).clean().with_columns(pl.when(IS_B).then("bought_at")), **COLUMNS)
    assert any("No pull of 'A' paid" in note for note in log.notes)


@pytest.mark.parametrize("is_joined", [False, True])
def test_cancelled_orders(is_joined):
    cancelled = ~IS_B & (pl.col("id") % 2 == 0)
    status = pl.when(BOUGHT & cancelled).then(pl.lit("cancelled")).when(BOUGHT).then(pl.lit("paid"))
    shop = Shop(0).revenue().with_columns(status=status)
    source, options = apart(shop, "revenue", "status") if is_joined else (shop, {})
    (doubt,) = read_log(source, **SALES, **options).doubts
    assert re.search(r"'status'.*'cancelled'.*--void status=", str(doubt))
    log = read_log(source, **SALES, **options, void="status=cancelled")
    true = read_log(shop.drop("status").with_columns(pl.col("revenue") * ~cancelled), **SALES)
    assert (log.means.tolist(), log.counts.tolist(), log.doubts) == (true.means.tolist(), true.counts.tolist(), [])
    assert names(read_log(source, **SALES, **options, where="status!=cancelled")) == ["status"] * (not is_joined)
    for void, fault in (("status=lost", "no row has status=lost"), ("state=paid", "no column"), ("id<5", "COLUMN=")):
        with pytest.raises(InputError, match=fault):
            read_log(source, **SALES, **options, void=void)


@pytest.mark.parametrize("is_joined", [False, True])
def test_refunds_in_rows_of_their_own(is_joined):
    refunded = ~IS_B & (pl.col("id") % 2 == 0)
    shop = Shop(0).revenue().with_columns(type=pl.when(BOUGHT).then(pl.lit("sale")))
    refunds = shop.filter(BOUGHT, refunded).with_columns(
        pl.col("bought_at") + timedelta(seconds=1), type=pl.lit("back")
    )
    both = pl.concat([shop, refunds])
    source, options = apart(both, "revenue", "type") if is_joined else (both, {"id": "id"})
    assert names(read_log(source, **SALES, **options)) == ["type"]
    log = read_log(source, **SALES, **options, subtract="type=back")
    true = read_log(shop.with_columns(pl.col("revenue") * ~refunded).drop("type"), **SALES)
    assert (log.means.tolist(), log.doubts) == (true.means.tolist(), [])


def test_kinds_of_orders_that_all_arms_share_get_a_note():
    shop = Shop(0).revenue().with_columns(card=pl.when(BOUGHT).then(pl.col("id") % 3), copy="variant")
    pulls, options = apart(shop, "revenue", "card", "copy")
    log = read_log(pulls, **SALES, **options)
    assert (log.doubts, sum("Every paying row counts" in note for note in log.notes)) == ([], 1)


def slow_log(seed, mean_waits, days):
    rng = np.random.default_rng(seed)
    shown, arms = rng.uniform(0, days, 20_000), rng.integers(2, size=20_000)
    bought = shown + rng.exponential(np.take(mean_waits, arms))
    bought[(rng.random(20_000) > 0.2) | (bought > days)] = np.nan
    log = {"arm": arms, "won": np.isfinite(bought), "shown": shown, "bought": bought}
    return read_log(log, "arm", "won", pull_time="shown", outcome_time="bought")


def test_an_inferred_window_that_a_slow_arm_outlasts():
    (doubt,) = slow_log(0, [0.05, 6], days=5).doubts
    assert re.search(r"'1' were still coming.*--window", str(doubt))
    assert not any("window" in names(slow_log(seed, [0.3, 0.5], days=30)) for seed in range(20))


def test_a_delay_of_0_that_means_none():
    days = (pl.col("bought_at") - pl.col("shown_at")).dt.total_seconds() / 86_400
    shop = Shop(0).revenue().select("variant", "revenue", wait=days)
    zeroed, columns = shop.fill_null(0), {"arm": "variant", "delay_column": "wait", "window": 3, "per_unit": 200}
    (doubt,) = read_log(zeroed, **columns).doubts
    assert "--no-outcome 0" in doubt.remedy
    assert np.array_equal(read_log(zeroed, **columns, no_outcome=0).rows, read_log(shop, **columns).rows)
    assert "--no-outcome 0" in read_log(zeroed, **columns, reward_column="revenue").notes[0]


@pytest.mark.parametrize("takes", [0, 0.02])
def test_no_agent_learns_within_a_send(takes):
    rng = np.random.default_rng(0)
    sent, arms = 0.4 + 7 * np.repeat(range(3), 1000) + rng.uniform(0, takes, 3000), rng.integers(2, size=3000)
    opened = np.where(rng.random(3000) < 0.5 * arms, sent + rng.exponential(0.01, 3000), np.nan)
    mails = {"variant": arms, "shown_at": stamps(sent), "bought_at": stamps(opened)}
    log = read_log(mails, **COLUMNS, exported="2026-04-01")
    report = replay(log, ["delayed-thompson"], update_every="1,1d,7d", horizon=1000, runs=40, jobs=1)
    assert [contender.update_every for contender in report.contenders] == [1000, 1000]
    assert report.reward(report.contenders[0]).mean == pytest.approx(0.25, abs=0.03)
    assert "in sends of 1,000" in str(report)
    report = replay(log, ["delayed-thompson"], horizon=2000, method="resample", runs=40, jobs=1)
    assert report.reward(report.contenders[0]).mean == pytest.approx(0.375, abs=0.02)
    assert read_log(mails, **COLUMNS, per_unit=100).timing.send == 1


@pytest.mark.parametrize("rounding", ["10m", "1h", "1d"])
def test_rounded_times_are_no_sends(rounding):
    weekdays = Shop(0, rows=30_000).clean().filter(pl.col("shown_at").dt.weekday() < 6)
    assert read_log(weekdays.with_columns(pl.col("shown_at").dt.truncate(rounding)), **COLUMNS).timing.send == 1


def test_ids_in_another_letter_case_or_with_zeros():
    shop = Shop(0).clean()
    (pulls, options), is_odd = apart(shop), pl.col("id") % 2 == 1
    for own, theirs in (("u{}@x.org", "U{}@X.org"), ("00{}", "{}")):
        spelled = pl.when(is_odd).then(pl.format(theirs, "id")).otherwise(pl.format(own, "id"))
        orders = options["outcomes"].with_columns(id=spelled)
        joined = {"source": pulls.with_columns(id=pl.format(own, "id")), "id": "id", "outcomes": orders, **COLUMNS}
        assert np.array_equal(read_log(**joined).rows, read_log(shop, **COLUMNS).rows)
        assert read_log(**joined, exact_labels=True).means == pytest.approx([0.05, 0.1], abs=0.015)


def test_ids_whose_letter_case_tells_them_apart():
    pulls = {"id": ["a", "A", "b", "B"], "arm": ["x", "y", "x", "x"]}
    log = read_log(pulls, "arm", id="id", outcomes={"id": ["A", "b"]})
    assert log.rewards.tolist() == [0, 1, 0, 1]


def test_choosing_earlier_pulls_does_not_move_the_export():
    shop = Shop(0).clean()
    log = read_log(shop, **COLUMNS, where="shown_at<2026-03-10")
    assert (log.too_recent, log.timing.exported) == (0, read_log(shop, **COLUMNS).timing.exported)
    with pytest.raises(InputError, match=r"after the export.*--where"):
        read_log(shop, **COLUMNS, exported="2026-03-10")
