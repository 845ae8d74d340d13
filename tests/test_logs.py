import math
from datetime import datetime, timedelta

import pandas as pd
import polars as pl
import pytest

from delayed_bandit_env import InputError
from delayed_bandit_env.logs import read_log, tables

CLEAN = "arm,reward,wait\nb,1.5,2\ncafé,0,\nb,1200.25,0.5\n"
COLUMNS = {"arm": "arm", "reward_column": "reward", "delay_column": "wait", "per_unit": 10}
TIMED = {"arm": "arm", "pull_time": "shown", "outcome_time": "bought", "window": 2, "per_unit": 24}
START = datetime(2024, 1, 12, 9, 30)
TIMES = [(0, 5), (1, None), (30, 30 + 72), (110, 111), (200, None)]  # in hours


@pytest.fixture
def read(tmp_path):
    def run(content, **columns):
        (tmp_path / "log[1].csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_log(tmp_path / "log[1].csv", **columns)

    return run


def assert_clean(log):
    assert (log.labels, log.counts.tolist()) == (["b", "café"], [2, 1])
    assert log.rows.tolist() == [[1.5, 20], [1200.25, 5], [0, math.inf]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("arm,reward,wait", "ARM,Reward,Wait"),
        CLEAN.replace("1200.25", '"$1,200.25"').replace("0,\n", "false,NA\n"),
        'The "reward" report, 2024\n\n' + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
    ids=range(15),
)
def test_a_file_as_people_save_it(read, content):
    assert_clean(read(content, **COLUMNS))


def test_parquet_and_data_frames(tmp_path):
    data = {"arm": ["b", "café", "b"], "reward": [1.5, 0.0, 1200.25], "wait": [2.0, None, 0.5]}
    pl.DataFrame(data).write_parquet(tmp_path / "log.parquet")
    for source in (tmp_path / "log.parquet", data, pl.DataFrame(data), pd.DataFrame(data)):
        assert_clean(read_log(source, **COLUMNS))


def test_labels_are_kept_in_natural_order_and_rewards_may_be_words(read):
    log = read("arm,won\n10,Yes\n9,no\n007,TRUE\nNone,f\n", arm="arm", reward_column="won")
    assert (log.labels, log.rewards.tolist()) == (["007", "9", "10", "None"], [1, 0, 1, 0])


def test_labels_that_look_the_same_are_one_arm(read):
    log = read(
        "arm,won\ncaf\u00e9 a,1\ncafe\u0301\u00a0a,\uff10\n" + "b,yes\nb,\n" * 200,
        arm="arm",
        reward_column="won",
        missing_reward=0,
    )
    assert (log.labels, log.counts.tolist(), log.means.tolist()) == (["b", "caf\u00e9 a"], [400, 2], [0.5, 0.5])


def conversions(spell):
    rows = [[spell(START + timedelta(hours=hours)) if hours is not None else "" for hours in row] for row in TIMES]
    return "arm;shown;bought\n" + "".join(f"a;{shown};{bought}\n" for shown, bought in rows)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+02:00", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M",
        "%d/%m/%y %H:%M", "%m/%d/%Y %I:%M %p", "%d-%b-%Y %H:%M", "%B %d, %Y %H:%M", "%s", "%s000",
    ],
)  # fmt: skip
def test_a_conversion_log_however_its_times_are_spelled(read, form, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_ROWS", 2)
    log = read(conversions(lambda time: time.strftime(form)), **TIMED)
    assert log.rows.tolist() == [[1, 5], [0, 48], [0, 48], [1, 1]]
    assert log.too_recent == 1
    assert "1 outcomes came after the window" in log.notes[1]


def test_the_export_date_says_which_rows_are_old_enough(read):
    content = conversions(str)
    assert read(content, **TIMED, exported="2024-02-01").too_recent == 0
    with pytest.raises(InputError, match="row 6: its time is after the export"):
        read(content, **TIMED, exported="2024-01-18")


def test_what_is_ambiguous_is_asked_and_not_guessed(read):
    dates = "arm,shown,bought\na,01/02/2024,02/02/2024\na,03/03/2024,\n"
    with pytest.raises(InputError, match=r"row 2.*day first or as month first.*--date-order"):
        read(dates, **TIMED)
    assert read(dates, **TIMED, date_order="day-first").rows.tolist() == [[1, 24]]
    with pytest.raises(InputError, match=r"row 2.*--decimal"):
        read("arm;x\na;1.234\n", arm="arm", reward_column="x")
    assert read("arm;x\na;1.234\n", arm="arm", reward_column="x", decimal=",").rewards[0] == 1234
    assert read("arm,x\na,1.234\n", arm="arm", reward_column="x").rewards[0] == 1.234


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("arm,prize,wait\na,1,1\n", "no column 'reward'. Its columns are: 'arm', 'prize', 'wait'"),
        ("arm,reward,wait,reward\na,1,1,0\n", "more than one column 'reward'"),
        ("Title\n" + CLEAN + "\nb,lots,1\n", "row 7: 'lots' in column 'reward'"),
        (CLEAN + "b,1,-1\n", "row 5: the delay is negative"),
        (CLEAN + "b,,1\n", "row 5: the reward is empty"),
        (CLEAN + "b,inf,1\n", "row 5: the reward is too large"),
        (CLEAN + ",1,1\n", "row 5: the arm is empty"),
        ("arm,reward,wait,id\nb,1,1,1\n,,,2\n", "row 3: the arm is empty"),
        (CLEAN + "b,1,1,9\n", "row 5 has 4 cells"),
        (CLEAN + '"b,1,1\nb,1,1\n', "row 5 has a stray quote"),
        (CLEAN + "B,1,1\n", "differ only in letter case"),
        (CLEAN + "Total,1201.75,\n", "row 5: 'Total' is a line of totals"),
        ("arm,reward,wait\n", "no rows"),
        ("", "empty"),
        (b"PK\x03\x04\x00\x00\x81", "not a text table"),
    ],
)
def test_a_bad_log_names_its_fault(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **COLUMNS)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a,2024-01-02,2024-01-01", "row 2: the outcome comes before its pull"),
        ("a,,2024-01-01", "row 2: the pull time is empty"),
        ("a,2024-01-01,\na,2024-02-30,", "row 3: '2024-02-30' in column 'shown' is not a date"),
        ("a,2024-01-01 10:00,2024-01-01 12:00+01:00", "some time stamps have a time zone"),
        ("a,2024-01-01,\nb,2024-01-09,", "every row of arm 'b' is too recent"),
    ],
)
def test_bad_times_name_their_row(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(f"arm,shown,bought\n{rows}\n", **TIMED)


def test_the_pace_of_decisions_is_never_assumed(read):
    with pytest.raises(InputError, match="--per-unit"):
        read(CLEAN, **{**COLUMNS, "per_unit": None})
