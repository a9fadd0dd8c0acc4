"""`split.time` gives the same times however its columns are named and written."""

import numpy as np
import pandas as pd
import pytest

from tables import config_for, dataset_of
from treeport.dataset.rows.data_table import DataTable
from treeport.errors import InputError

WHEN = pd.Series(pd.date_range("1997-11-03", periods=60, freq="739h")).dt
MONTHS, QUARTERS = (WHEN.to_period(unit).dt.start_time for unit in "MQ")
DAYS, HOURS = WHEN.floor("D"), WHEN.floor("h")
GERMAN = np.array("Jan Feb März Apr Mai Juni Juli Aug Sep Okt Nov Dez".split())  # noqa: SIM905
WRITTEN = {
    "numbers": ({"year": WHEN.year, "month": WHEN.month}, MONTHS),
    "the month first": ({"Mo Sold": WHEN.month, "Yr Sold": WHEN.year}, MONTHS),
    "two digits": ({"YY": WHEN.strftime("%y"), "MM": WHEN.strftime("%m")}, MONTHS),
    "two digits, unpadded": ({"yr": WHEN.year % 100, "mnth": WHEN.month * 1.0}, MONTHS),
    "names": ({"SALEYEAR": WHEN.year, "SALEMONTH": WHEN.month_name().str.upper()}, MONTHS),
    "German": ({"Jahr": WHEN.year, "Monat": GERMAN[WHEN.month - 1]}, MONTHS),
    "any headers": ({"a": WHEN.year, "b": WHEN.strftime("%b")}, MONTHS),
    "a needless quarter": ({"year": WHEN.year, "q": WHEN.quarter, "month": WHEN.month}, MONTHS),
    "202107": ({"period": WHEN.strftime("%Y%m")}, MONTHS),
    "2021M07": ({"t": WHEN.strftime("%YM%m")}, MONTHS),
    "2021.5": ({"date": (WHEN.year + (WHEN.month - 1) / 12).round(3)}, MONTHS),
    "Q3": ({"FY": WHEN.strftime("FY%Y"), "Qtr": "Q" + WHEN.quarter.astype(str)}, QUARTERS),
    "2021Q3": ({"when": WHEN.to_period("Q").astype(str)}, QUARTERS),
    "days": ({"iyear": WHEN.year, "imonth": WHEN.month, "iday": WHEN.day}, DAYS),
    "days of the year": ({"year": WHEN.year, "dayOfYear": WHEN.day_of_year}, DAYS),
    "hours": ({"y_": WHEN.year, "m": WHEN.month, "d": WHEN.day, "hour": WHEN.hour}, HOURS),
    "a date and an hour": ({"hr": WHEN.hour, "date": WHEN.date}, HOURS),
    "a date and a time": ({"date": WHEN.date, "clock": WHEN.strftime("%H:%M")}, HOURS),
}


def frame_of(columns):
    return pd.DataFrame(columns).assign(x=np.arange(60) % 7, z=np.sin(np.arange(60)))


def table_of(folder, columns, time=None, **settings):
    split = {"time": time or list(columns)}
    return DataTable(config_for(folder, frame_of(columns), "z", split=split, **settings))


def dates_of(table):
    assert table.timeline.format.are_dates
    return list(pd.to_datetime(table.times, unit="s"))


@pytest.mark.parametrize("name", WRITTEN)
def test_parts_make_the_date(tmp_path, name):
    columns, expected = WRITTEN[name]
    assert dates_of(table_of(tmp_path, columns)) == list(expected)


def test_a_formula_can_be_the_time(tmp_path):
    derive = {"full": "a + 1900", "unused": "x", "start": "make_date(full, b, 1)"}
    columns = {"a": WHEN.year - 1900, "b": WHEN.month}
    table = table_of(tmp_path, columns, "start", clean={"derive": derive})
    assert dates_of(table) == list(MONTHS)
    assert table.roles.time.reads == ["a", "b"]


@pytest.mark.parametrize(
    "names", [("season", "round"), ("year", "month")], ids=["any numbers", "counted from 0"]
)
def test_other_columns_order_the_rows_from_the_first_to_the_last(tmp_path, names):
    row = np.random.default_rng(0).permutation(60)
    columns = dict(zip(names, divmod(row, 12), strict=True))
    assert list(np.argsort(table_of(tmp_path, columns).times)) == list(np.argsort(row))
    split = dataset_of(tmp_path, frame_of(columns), "z", split={"time": list(names)}).profile.split
    assert (split.test_period, split.times_are_dates) == (("3/9", "4/11"), False)


@pytest.mark.parametrize("name", ["year", "day", "month"])
@pytest.mark.parametrize(("first", "last"), [(0, 12), (2, 95), (5, 45), (41, 100), (1, 32)])
def test_a_count_keeps_its_order_and_its_rows_whatever_its_name(tmp_path, name, first, last):
    counts = np.linspace(first, last, 60).round()
    assert list(np.diff(table_of(tmp_path, {name: counts}).times)) == list(np.diff(counts))


def test_later_two_digit_years_follow_those_of_training(tmp_path):
    frame = frame_of({"year": np.arange(60) // 2 + 25})
    frame[46:].to_csv(tmp_path / "later.csv", index=False)
    settings = {"split": {"time": "year"}, "test": str(tmp_path / "later.csv")}
    assert set(np.diff(dataset_of(tmp_path, frame[:46], "z", **settings).splitter.times)) == {0, 1}


def test_a_row_without_a_part_is_set_aside(tmp_path):
    month = WHEN.month.mask(WHEN.month.index == 4).mask(WHEN.month.index == 9, 99)
    table = table_of(tmp_path, {"year": WHEN.year, "month": month})
    assert dates_of(table) == list(MONTHS.drop([4, 9]))
    assert table.warnings == ["Rows with no value for year or month were set aside: 2 (row 6, 11)."]


def test_a_test_table_has_its_times_of_day_too(tmp_path):
    when = pd.Series(pd.date_range("2024-01-01", periods=60, freq="h")).dt
    frame = frame_of({"date": when.date, "clock": when.strftime("%H:%M")})
    frame[40:].to_csv(tmp_path / "later.csv", index=False)
    settings = {"split": {"time": "date"}, "test": str(tmp_path / "later.csv")}
    assert set(np.diff(dataset_of(tmp_path, frame[:40], "z", **settings).splitter.times)) == {3600}


@pytest.mark.parametrize(
    ("columns", "time", "message"),
    [
        ({"year": WHEN.year, "day": WHEN.day_name()}, None, "numbers, but 'day' holds 'Friday'"),
        ({"year": WHEN.year}, ["year", "month"], "`split.time` names the column 'month'"),
        ({"a": WHEN.hour / 7, "b": WHEN.day}, None, "only the last can have fractions"),
        ({"year": WHEN.year, "month": np.nan}, None, "no row has such a time"),
    ],
)
def test_columns_that_give_no_time_are_refused(tmp_path, columns, time, message):
    with pytest.raises(InputError, match=message):
        table_of(tmp_path, columns, time)
