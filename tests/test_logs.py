import gzip
import json
from datetime import datetime, timedelta

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from delayed_bandit_env import InputError
from delayed_bandit_env.logs import read_log
from delayed_bandit_env.logs.parsing import tables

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
    assert log.rows.tolist() == [[1.5, 20], [1200.25, 5], [0, 20]]  # no news is a 0, once the other rows have come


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
        "%Y%m%d%H%M%S", "%Y%m%d%H%M",
    ],
)  # fmt: skip
def test_a_conversion_log_however_its_times_are_spelled(read, form, monkeypatch):
    monkeypatch.setattr(tables, "BATCH_ROWS", 2)
    log = read(conversions(lambda time: time.strftime(form)), **TIMED)
    assert log.rows.tolist() == [[1, 5], [0, 48], [0, 48], [1, 1]]
    assert log.too_recent == 1
    assert log.notes == ["Counted as 0: 1 outcome that came after the window."]


def test_the_export_date_says_which_rows_are_old_enough(read):
    content = conversions(str)
    assert read(content, **TIMED, exported="2024-02-01").too_recent == 0
    assert read(content, **TIMED, exported=datetime(2024, 1, 22, 17, 29)).too_recent == 1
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
        ('arm,reward,wait,item\na,1,1,"two\nlines"\nb,1,1,5" disk\nb,1,1,x\n', "row 3 has a stray quote"),
        (CLEAN.encode() + "café,1,1\n".encode("cp1252"), "row 5 is not UTF-8 text, but other rows are"),
        ("arm,reward,wait\n0.5,1,1\n0.50,1,1\n", "differ only in zeros"),
        ("arm,reward,wait\n" + "a,1,1\n" * 50 + "a,some,1\n", "row 52: 'some' in column 'reward'.*--success"),
        ("arm\treward\twait\na\t1.234\t1\n", "row 2.*--decimal"),
        ('{"arm": "a", "reward": NaN}\n', "strict JSON, with null for NaN"),
        ("a,1,1\nb,0,2\n", "--no-header"),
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
        ("a,2024-01-01,\nb,2024-01-02,", "every row is younger than the window of 2"),
        ("a,20240101,\na,20240230,\na,20240301,", "row 3: '20240230' in column 'shown' is not a date"),
        ("a,2024010109,\na,2024020109,", "--time-format"),
        ("a,240131,\na,240201,", "--time-format"),
        ("a,24-03-13,\na,24-03-14,", "row 2.*day first or as year first.*--date-order"),
        ("a,1700000000,2024-01-01 10:00", "some time stamps have a time zone.*--timezone"),
        ("a,5,2024-01-01", "mix dates with plain numbers"),
        ("a,1700000000,-1", "--no-outcome"),
    ],
)
def test_bad_times_name_their_row(read, rows, cause):
    with pytest.raises(InputError, match=cause):
        read(f"arm,shown,bought\n{rows}\n", **TIMED)


def test_without_pull_times_the_pace_of_decisions_is_never_assumed(read):
    with pytest.raises(InputError, match="--per-unit"):
        read(CLEAN, **{**COLUMNS, "per_unit": None})


def test_json_lines_and_gzip(tmp_path):
    records = [{"arm": "b", "reward": 1.5, "wait": 2}, {"arm": "café", "reward": False, "user": {"id": 1}}]
    lines = "\n\n".join(map(json.dumps, [*records, {"wait": 0.5, "arm": "b", "reward": "1200.25"}]))
    files = {
        "log.jsonl": lines.encode(),
        "marked.jsonl": lines.encode("utf-8-sig"),
        "list.json": json.dumps(
            [
                {"arm": "b", "reward": 1.5, "wait": 2},
                {"arm": "café", "reward": 0},
                {"arm": "b", "reward": 1200.25, "wait": 0.5},
            ]
        ).encode(),
        "log.jsonl.gz": gzip.compress(lines.encode()),
        "log.csv.gz": gzip.compress(f"Title\n{CLEAN}".encode()),
        "wide.csv.gz": gzip.compress(CLEAN.encode("utf-16")),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        assert_clean(read_log(tmp_path / name, **COLUMNS))


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_workbooks(tmp_path):
    path, rows = (
        tmp_path / "log.xlsx",
        [["arm", "reward", "wait"], ["b", 1.5, 2], [], ["café", "0"], ["b", 1200.25, 0.5]],
    )
    assert_clean(read_log(workbook(path, about=[["Read", "me"]], data=[[], ["Title"], *rows]), **COLUMNS))
    assert_clean(read_log(workbook(path, data=rows[1:]), 1, 2, delay_column=3, per_unit=10, header=False))
    with pytest.raises(InputError, match="row 8: 'lots'"):
        read_log(workbook(path, data=[[], ["Title"], *rows, ["b", "lots", 1]]), **COLUMNS)
    with pytest.raises(InputError, match=r"'may' and 'june' both fit.*--sheet"):
        read_log(workbook(path, may=rows[:2], june=rows), **COLUMNS)
    assert_clean(read_log(path, **COLUMNS, sheet="june"))
    stamps = [["a", *(hours if hours is None else START + timedelta(hours=hours) for hours in row)] for row in TIMES]
    log = read_log(workbook(path, data=[["arm", "shown", "bought"], *stamps]), **TIMED)
    assert log.rows.tolist() == [[1, 5], [0, 48], [0, 48], [1, 1]]
    path.write_text(CLEAN)
    with pytest.raises(InputError, match=r"cannot read log\.xlsx"):
        read_log(path, **COLUMNS)


def test_a_pandas_frame_with_columns_of_every_kind():
    frame = pd.DataFrame({"arm": pd.Categorical(["b", "café", "b"]), "reward": [1.5, "0", 1200.25], 7: [[1], {}, None]})
    frame = frame.assign(
        wait=pd.to_timedelta([48, None, 12], "h"), month=pd.period_range("2024-01", periods=3, freq="M")
    )
    assert_clean(read_log(frame.assign(took=frame.wait, at=pd.Timestamp("2024-01-01", tz="UTC")), **COLUMNS))


def test_a_file_without_a_header_and_a_value_that_means_no_outcome(read):
    content = "".join(
        f"{1_700_000_000 + 21_600 * row}\t{1_700_021_600 + 21_600 * row if row % 2 else -1}\t{row % 2}\n"
        for row in range(12)
    )
    log = read(content, arm=3, pull_time=1, outcome_time=2, window=1, header=False, no_outcome=-1)
    assert (log.counts.tolist(), log.means.tolist(), set(log.delays)) == ([5, 4], [0, 1], {1, 4})


def test_a_word_can_be_the_success(read):
    content = "arm,outcome\ndrug,Cured\ndrug,better\nplacebo,not cured\nplacebo,cured\n"
    columns = {"arm": "arm", "reward_column": "outcome"}
    assert read(content, **columns, success="cured").means.tolist() == [0.5, 0.5]
    assert read(content, **columns, success=["cured", "better"]).means.tolist() == [1, 0.5]
    with pytest.raises(InputError, match="no cell of column 'outcome' is 'healed'"):
        read(content, **columns, success="healed")
    with pytest.raises(InputError, match="row 6: the reward is empty"):
        read(content + "drug,NA\n", **columns, success="cured")


def test_1_and_1_point_0_are_one_arm(read):
    content = "arm,won\n1,0\n1.0,1\n2.0,1\n"
    assert read(content, arm="arm", reward_column="won").labels == ["1", "2.0"]
    assert read(content, arm="arm", reward_column="won", exact_labels=True).labels == ["1", "1.0", "2.0"]


@pytest.mark.parametrize(
    ("shown", "bought", "options"),
    [
        (20240131, 20240201, {}),
        (20240131.0, 20240201.0, {}),
        (20240131090000, 20240201090000, {}),
        (2024013109, 2024020109, {"time_format": "%Y%m%d%H"}),
        (2024013109, 2024013109 + 86_400, {"time_format": "number"}),
        ("31JAN2024:09:00", "01FEB2024:09:00", {"time_format": "%d%b%Y:%H:%M"}),
        ("24-03-13", "24-03-14", {"date_order": "year-first"}),
        ("2024-03-30 12:00", "2024-03-31 13:00", {"timezone": "Europe/Berlin"}),
        ("2024-01-01 09:00", "2024-01-02T00:00Z", {"timezone": "Asia/Tokyo"}),
        ("2024-03-31", "2024-04-01", {"timezone": "Europe/Berlin"}),
    ],
)
def test_times_that_are_a_day_apart(shown, bought, options):
    table = {"arm": ["a"], "won": [1], "shown": [shown], "bought": [bought]}
    log = read_log(table, "arm", "won", pull_time="shown", outcome_time="bought", per_unit=24, **options)
    assert log.delays.tolist() == [24]


def test_an_export_time_beside_zoned_stamps_needs_a_zone(read):
    content = conversions(lambda time: f"{time}+09:00")
    with pytest.raises(InputError, match=r"see exported.*--timezone"):
        read(content, **TIMED, exported="2024-01-22 12:00")
    assert read(content, **TIMED, exported="2024-01-22 12:00", timezone="Asia/Tokyo").too_recent == 1
    assert read(content, **TIMED, exported="2024-01-22 12:00Z").too_recent == 0


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9999), st.integers(0, 99)), min_size=1, max_size=30),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.permutations(range(3)),
)
def test_any_table_is_read_back_from_a_file(tmp_path_factory, rows, separator, encoding, order):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    lines = [("arm", "reward", "wait"), *((arm, f"{cents / 100:.2f}", wait) for arm, cents, wait in rows)]
    path.write_text("\n".join(separator.join(str(line[place]) for place in order) for line in lines), encoding)
    by_arm = sorted(rows, key=lambda row: row[0])
    assert read_log(path, **COLUMNS).rows.tolist() == [[cents / 100, 10 * wait] for _, cents, wait in by_arm]


@pytest.mark.parametrize("word", ["€19.99", "₪50.00", "Don\u2019t miss", "Москва", "東京", "São Paulo"])
def test_valid_utf_8_is_never_refused(read, word):
    for padding in range(12):
        content = f"arm,won,note{'x' * padding}\n" + f"{word},1,{word}\n" * 2000
        assert read(content, arm="arm", reward_column="won").labels == [word]


def test_amounts_of_money(read):
    def amounts(*cells, **options):
        content = "arm,paid\n" + "".join(f'a,"{cell}"\n' for cell in cells)
        return read(content, arm="arm", reward_column="paid", **options).rewards.tolist()

    assert amounts("₹0.00", "₹1,200.50", "(₹50.00)", "-₹5", "(7)", "$0") == [0, 1200.5, -50, -5, -7, 0]
    with pytest.raises(InputError, match=r"row 3.*--decimal"):
        amounts("800 €", "1.250 €")
    assert amounts("800 €", "1.250 €", decimal=",") == [800, 1250]
    assert amounts("800", "1.250") == [800, 1.25]
    with pytest.raises(InputError, match=r"mixes currencies, as in '\$50.00', '¥7500'"):
        amounts("$50.00", "0", "¥7500")


def test_nested_fields_become_columns(tmp_path):
    records = [
        {"test": {"arm": "b"}, "result": {"paid": {"reward": 1.5}, "wait": 2}, "empty": {}, "tags": [{"a": 1}]},
        {"test": {"arm": "café"}, "result": {"paid": {"reward": False}}},
        {"test": {"arm": "b"}, "result": {"paid": {"reward": "1200.25"}, "wait": 0.5}},
    ]
    (path := tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_clean(read_log(path, "test.arm", "result.paid.reward", delay_column="result.wait", per_unit=10))


def test_time_as_pandas_keeps_it():
    shown, bought = (pd.to_timedelta(list(hours), "h") + START for hours in zip(*TIMES, strict=True))
    frame = pd.DataFrame({"arm": "a", "wait": bought - shown}, shown.rename("shown"))
    log = read_log(frame, "arm", pull_time="shown", delay_column="wait", window=pd.Timedelta("2D"))
    assert (log.rewards.tolist(), log.timing.window) == ([1, 0, 0, 1], 2)
    assert log.timing.steps_in("update_every", timedelta(days=10)) == log.timing.steps_in("update_every", "10d")
