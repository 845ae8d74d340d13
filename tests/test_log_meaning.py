"""What the rows of a log mean: windows, ids, files of outcomes, totals, conditions and time."""

import math
from datetime import datetime

import gymnasium as gym
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_logs import COLUMNS, Shop

from delayed_bandit_env import InputError, evaluate
from delayed_bandit_env.logs import read_log
from delayed_bandit_env.logs.parsing import tables

WAITED = {"arm": "arm", "reward_column": "paid", "delay_column": "wait", "per_unit": 1}
amounts = st.integers(1, 90)


def table(*rows, names="arm paid wait"):
    return pl.DataFrame(rows, names.split(), orient="row", infer_schema_length=None)


@given(st.lists(st.none() | st.tuples(st.integers(0, 20), amounts), min_size=1, max_size=30), st.integers(1, 20))
def test_a_window_means_the_same_with_and_without_rewards(outcomes, window):
    log = table(*(("a", None, None) if each is None else ("a", each[1], each[0]) for each in outcomes))
    expected = [[each[1], each[0]] if each and each[0] <= window else [0, window] for each in outcomes]
    assert read_log(log, **WAITED, window=window).rows.tolist() == expected
    converted = read_log(log, **{**WAITED, "reward_column": None}, window=window)
    assert converted.rows.tolist() == [[paid > 0, wait] for paid, wait in expected]


def test_sales_without_a_window_still_report_their_zeros():
    log = read_log(Shop(0).revenue(), **{**COLUMNS, "window": None}, reward_column="revenue")
    assert log.timing.window == pytest.approx(0.3 * math.log(100), rel=0.2)
    assert np.isfinite(log.delays).all()
    assert log.means == pytest.approx([10, 21], abs=1.5)


def test_a_trial_keeps_its_late_rewards_and_its_lost_feedback():
    rows = [("a", 1, 180), ("a", 0, 20), ("a", 1, None), ("a", 0, None), ("a", 0, None)]
    assert read_log(table(*rows), **WAITED).rows.tolist() == [[paid, wait or math.inf] for _, paid, wait in rows]
    assert [doubt.name for doubt in read_log(table(*rows), **WAITED, window=200).doubts] == ["untimed"]
    enrolled = np.arange(100) / 10
    trial = {"arm": ["a"] * 100, "alive": [1] * 100, "from": enrolled, "to": enrolled + 180}
    log = read_log(trial, "arm", "alive", pull_time="from", outcome_time="to")
    assert (log.rows.tolist(), log.timing.exported, log.notes) == ([[1, 1800]] * 100, "189.9", [])


def test_patients_still_in_a_trial_are_left_out():
    rows = [("a", int(day % 10 > 0), day, day + 50) if day < 50 else ("a", None, day, None) for day in range(100)]
    log = read_log(table(*rows, names="arm alive from to"), "arm", "alive", pull_time="from", outcome_time="to")
    assert (log.means.tolist(), log.too_recent, log.timing.window) == ([0.9], 50, None)


@given(st.lists(st.dictionaries(st.integers(0, 9), amounts, max_size=3), min_size=1, max_size=12), st.integers(1, 2))
def test_a_join_done_beforehand_and_a_file_of_outcomes_give_the_same_pulls(orders, copies):
    orders = [{0: 50}, *orders]
    sales = [(id, paid, wait) for id, own in enumerate(orders) for wait, paid in own.items()]
    unsold = [(id, None, None) for id, own in enumerate(orders) if not own]
    in_time = [{wait: paid for wait, paid in own.items() if wait <= 6} for own in orders]
    expected = [[sum(own.values()), max(own, default=6)] for own in in_time]

    joined = table(*(sales + unsold) * copies, names="id paid wait").sort("id").with_columns(arm=pl.lit("a"))
    assert read_log(joined, **WAITED, window=6, id="id").rows.tolist() == expected
    views = {"view": list(range(len(orders))) * copies, "arm": ["a"] * len(orders) * copies}
    outcomes = table(*sales, (99, 5, 1), names="id paid wait").cast({"id": pl.Float64})
    apart = {"window": 6, "id": "view", "outcome_id": "id", "outcomes": outcomes}
    assert read_log(views, **WAITED, **apart).rows.tolist() == expected
    converted = read_log(views, **{**WAITED, "reward_column": None}, **apart)
    assert converted.rows.tolist() == [[bool(own), min(own, default=6)] for own in in_time]


def test_outcomes_that_may_be_one_or_two_are_asked_about():
    items = table(("a", 30, 1, 7, "hat"), ("a", 30, 1, 7, "cap"), names="arm paid wait id item")
    with pytest.raises(InputError, match=r"row 2.*--equal-outcomes"):
        read_log(items, **WAITED, id="id")
    assert read_log(items, **WAITED, id="id", equal_outcomes="once").means == 30
    assert read_log(items, **WAITED, id="id", equal_outcomes="add").means == 60


def test_an_id_must_tell_pulls_apart():
    log = table(("a", 1, 0, 7, 1), ("b", 0, 0, 7, 2), ("b", 0, 0, None, 2), names="arm paid wait user visit")
    with pytest.raises(InputError, match="row 2: an earlier row has its id but another arm"):
        read_log(log, **WAITED, id="user")
    assert read_log(log, **WAITED, id=["user", "visit"]).counts.tolist() == [1, 2]


def test_a_file_of_outcomes_at_the_edges():
    views = table((1, "a", 5), (2, "a", 5), (3, "b", 5), names="id arm shown")
    orders = table((1, 4, "paid"), (2, 6, "paid"), (3, 6, "refunded"), names="id bought status")
    assert read_log(views, "arm", id="id", outcomes=orders, where="status=paid").means.tolist() == [1, 0]
    timed = {"pull_time": "shown", "outcome_time": "bought", "window": 1, "per_unit": 1}
    log = read_log(views, "arm", id="id", outcomes=orders, **timed)
    assert (log.means.tolist(), [doubt.name for doubt in log.doubts]) == ([0.5, 1], ["early"])
    with pytest.raises(InputError, match="no outcome has the id of a pull"):
        read_log(views, "arm", id="id", outcomes=orders, outcome_id="status")
    with pytest.raises(InputError, match="in the file of outcomes: the log has no column 'total'"):
        read_log(views, "arm", "total", id="id", outcomes=orders)


def test_totals_are_spelled_out():
    totals = {"headline": ["x", "y", "y"], "views": [3000, 2000, 0], "clicks": [30, 50, 0], "rate": [0.01, 0.025, 0]}
    log = read_log(totals, "headline", "clicks", pulls="views")
    assert (log.counts.tolist(), log.means.tolist(), log.doubts) == ([3000, 2000], [0.01, 0.025], [])
    with pytest.raises(InputError, match="the reward must count the pulls that succeeded"):
        read_log(totals, "headline", "rate", pulls="views")
    frequencies = {"arm": ["x", "x", "y", "y"], "won": [0, 1, 0, 1], "count": [900, 100, 800, 200]}
    for pulls in (None, "count"):
        assert read_log(frequencies, "arm", "won", pulls=pulls).doubts[0].name == "totals"


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("device=Mobile", [1, 2]),
        ("device = mobile,tablet", [1, 2, 8]),
        ("device!=", [1, 2, 8]),
        ("age>=30", [2, 8]),
        ("age=30", [2]),
        ("day<2026-03-02", [1]),
        (["day>=2026-03-02", "device!=tablet"], [2, 4]),
        ("wait<5", [1, 4, 8]),
    ],
)
def test_conditions(where, kept, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_ROWS", 1)
    log = table(
        ("a", 1, 0, "mobile", 9.0, "2026-03-01"),
        ("a", 2, 9, "mobile", 30.0, "2026-03-02"),
        ("a", 4, None, None, None, "2026-03-03"),
        ("a", 8, 0, "tablet", 100.0, "2026-03-04"),
        names="arm paid wait device age day",
    )
    chosen = read_log(log, **WAITED, where=where)
    assert (chosen.rewards.tolist(), sum(chosen.left_out.values())) == (kept, 4 - len(kept))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"where": "arm=z"}, "no row has arm=z"),
        ({"where": "arm"}, "COLUMN=VALUE"),
        ({"where": "colour=red"}, "no column 'colour'"),
        ({"ignore": "colour"}, "no column 'colour'"),
        ({"adjust": "hour"}, "cannot adjust for 'hour'"),
        ({"propensity": "paid"}, "row 2: the propensity"),
        ({"outcomes": {"id": [1]}}, "--id"),
        ({"window": "soon"}, "a span of time such as"),
        ({"timezone": "Mars"}, "unknown time zone"),
        ({"min_rows": 5}, "no arm has 5 rows"),
    ],
)
def test_a_bad_option_names_its_fault(options, cause):
    with pytest.raises(InputError, match=cause):
        read_log(table(("a", 1, 0), ("b", 0, 0)), **WAITED, **options)


@pytest.mark.parametrize("column", ["shown_at", "bought_at"])
@pytest.mark.parametrize("stray", [datetime(2026, 4, 10), datetime(2027, 3, 2)])
def test_a_stray_date_moves_neither_the_export_nor_the_pace(column, stray):
    clean = Shop(0).clean()
    row = clean["bought_at"].is_null().arg_true()[0]
    true, log = (
        read_log(each, **COLUMNS) for each in (clean, clean.with_columns(clean[column].clone().scatter(row, stray)))
    )
    assert (log.timing.exported, log.timing.per_unit) == (true.timing.exported, pytest.approx(200, abs=1))
    assert f"Row {row + 1} has a time far outside the rest, {stray}" in log.notes[0]


def test_a_far_date_that_stands_for_no_outcome():
    log = Shop(0).clean().with_columns(pl.col("bought_at").fill_null(datetime(2099, 12, 31)))
    with pytest.raises(InputError, match=r"2099-12-31.*--no-outcome"):
        read_log(log, **COLUMNS)
    true = read_log(Shop(0).clean(), **COLUMNS)
    assert np.array_equal(read_log(log, **COLUMNS, no_outcome="2099-12-31").rows, true.rows)


@pytest.mark.parametrize("dated", [["bought_at"], ["shown_at"], ["shown_at", "bought_at"]])
def test_dates_without_a_time_of_day(dated):
    true = read_log(Shop(0).clean(), **COLUMNS)
    log = read_log(Shop(0).clean().with_columns(pl.col(dated).dt.date()), **COLUMNS)
    assert log.means == pytest.approx(true.means, abs=0.003)
    assert (log.timing.per_unit, log.doubts) == (pytest.approx(200, abs=1), [])


def test_an_arm_that_is_too_new_is_left_out():
    rows = [("ab"[day % 2], day, day + 1 if day % 2 else None) for day in range(20)]
    log = read_log(table(("A new", 19, None), *rows, names="variant shown_at bought_at"), **COLUMNS)
    assert (log.labels, log.means.tolist(), log.left_out["of arms that are too new"]) == (["a", "b"], [0, 1], 1)
    assert "'A new'" in log.notes[0]


def test_a_delay_column_beside_time_stamps_needs_its_unit():
    log = {"arm": ["a"] * 48, "paid": [1] * 48, "wait": [2] * 48, "at": 1_700_000_000 + 1800 * np.arange(48)}
    with pytest.raises(InputError, match="--unit"):
        read_log(log, "arm", "paid", delay_column="wait", pull_time="at")
    assert set(read_log(log, "arm", "paid", delay_column="wait", pull_time="at", unit="hour").delays) == {4}


def test_the_environment_takes_spans_of_time_and_costs():
    env = gym.make("DelayedReplay-v0", log=Shop(0).clean(), **{**COLUMNS, "window": "36h"}, update_every="6h")
    assert (env.unwrapped.bandit.update_every, env.unwrapped.bandit.log.timing.window) == (50, 1.5)
    costs = {"arm": ["dear", "safe"] * 50, "cost": [30, 10] * 50}
    env = gym.make("DelayedReplay-v0", log=costs, arm="arm", reward_column="cost", lower_is_better=True, horizon=10)
    dear = evaluate(lambda _: 0, env, runs=1)
    assert (dear.reward[0], dear.pseudo_regret[0]) == (-300, 200)


def test_a_simulation_has_the_logs_means_at_any_horizon_and_traffic():
    log = read_log(Shop(0, rows=1500).revenue(), **COLUMNS, reward_column="revenue")
    env = log.as_simulation(horizon=30_000, per_unit=1000)
    env.reset(seed=0)
    heard = [(step - new.step, new.reward) for step in range(30_000) for new in env.step(1)[4]["feedback"]]
    delays, rewards = np.array(heard).T
    assert set(delays[rewards == 0]) == {3000}
    assert delays[rewards > 0].mean() == pytest.approx(300, rel=0.15)
    assert rewards.sum() / 30_000 == pytest.approx(log.means[1], rel=0.05)
    assert evaluate("delayed-thompson", log.as_simulation(20_000, rescale=True), runs=2).steps.tolist() == [20_000] * 2


def test_a_simulations_delays_are_fitted_with_censoring():
    """Few rows have outlived the window, and the recent ones show only their quick outcomes."""
    rng, errors = np.random.default_rng(0), []
    true_mean = 3 - 14 / math.expm1(14 / 3)
    for _ in range(20):
        shown = rng.uniform(0, 14.5, 3000)
        bought = np.where(rng.random(3000) < 0.5, shown + rng.exponential(3, 3000), math.inf)
        bought[bought > 14.5] = np.nan
        log = read_log(
            {"arm": [0] * 3000, "at": shown, "to": bought}, "arm", pull_time="at", outcome_time="to", window=14
        )
        fitted = log.as_simulation().unwrapped.bandit.log
        means = [each.delays[each.rewards > 0].mean() / log.timing.per_unit for each in (fitted, log)]
        errors.append(np.array([*means, np.nanmean(bought - shown)]) - true_mean)
    fitted, settled_rows, all_seen = np.sqrt(np.mean(np.square(errors), axis=0))
    assert fitted < min(settled_rows, all_seen) / 2
