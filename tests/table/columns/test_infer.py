import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tables import column_of, customers, dataset_of
from treeport.config import ReadOptions
from treeport.errors import InputError
from treeport.table.columns.column import Column
from treeport.table.columns.parser import Parser
from treeport.table.values.dates import date_text, read_dates

NO_WORDS = ReadOptions([], [])


def cells(*texts):
    return pa.array(texts, pa.large_string())


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,5", "1.234,5", "1,234"], [1.5, 1234.5, 1.234]),
        (["1.5", "1,234.5", "1,234"], [1.5, 1234.5, 1234]),
        (["1,234,567", "12,34,567", "1,000"], [1234567, 1234567, 1000]),
        (["1 234 567", "1'000", "2\u202f000,5"], [1234567, 1000, 2000.5]),
        (["$5", "-€2.50", "7 %", "(30)", "−4", "1e3", "１２"], [5, -2.5, 7, -30, -4, 1000, 12]),
        (["1.234", "0.5", "inf"], [1.234, 0.5, np.inf]),
        (["1,5", "-Infinity", "∞"], [1.5, -np.inf, np.inf]),
    ],
)
def test_numbers_as_people_type_them(texts, values):
    np.testing.assert_array_equal(
        Parser("", NO_WORDS).read(Column("x", "number"), cells(*texts))[0], values
    )


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31",
        "2024/1/31",
        "31.01.2024",
        "1/31/24",
        "31-Jan-2024",
        "January 31, 2024",
        "2024年1月31日",
        "2024-01-31T00:00:00+01:00",
        "31/01/2024 12:00 AM",
    ],
)
def test_dates_as_people_type_them(text):
    assert date_text(read_dates(cells(text)).values[0], True) == "2024-01-31 00:00:00"


def test_a_comma_that_nothing_explains_is_asked_about(tmp_path):
    frame = customers().assign(spend=[f"{1 + i % 7},{100 + i % 31}" for i in range(200)])
    with pytest.raises(InputError, match=r"'spend'.*read\.decimal"):
        dataset_of(tmp_path, frame)
    for mark, least in ((",", 1.1), (".", 1100)):
        assert (
            column_of(dataset_of(tmp_path, frame, read={"decimal": mark}), "spend")[1].min()
            == least
        )
    shown_elsewhere = frame.assign(visits=frame["visits"].astype(str) + ",5")
    assert column_of(dataset_of(tmp_path, shown_elsewhere), "spend")[1].min() == 1.1


def test_an_unclear_day_and_month_are_asked_about(tmp_path):
    frame = customers().assign(joined=["03/02/2024", "04/02/2024"] * 100)
    with pytest.raises(InputError, match=r"'joined'.*'03/02/2024'.*read\.day_first"):
        dataset_of(tmp_path, frame)
    for day_first, first in ((True, "2024-02-03"), (False, "2024-03-02")):
        column, values = column_of(
            dataset_of(tmp_path, frame, read={"day_first": day_first}), "joined"
        )
        assert column.text(values.min()) == first
    assert "joined" in dataset_of(tmp_path, frame, clean={"drop": ["joined"]}).profile.left_out


def test_a_few_stray_cells_leave_a_number_a_number(tmp_path):
    frame = customers().astype({"spend": object})
    frame.loc[[3, 4, 5, 6, 7], "spend"] = ["unknown", "#DIV/0!", "ca. 5", "-", "-"]
    dataset = dataset_of(tmp_path, frame)
    assert column_of(dataset, "spend")[0].kind == "number"
    assert "spend holds numbers, but 5 of its cells do not" in dataset.profile.warnings[0]


def test_numbers_mixed_with_a_level_become_categories_but_not_silently(tmp_path):
    frame = customers().assign(visits=["0", "1", "2", "3+"] * 50)
    dataset = dataset_of(tmp_path, frame)
    assert column_of(dataset, "visits")[0].levels == ("0", "1", "2", "3+")
    assert "visits mixes numbers with text ('3+')" in dataset.profile.warnings[0]
    assert (
        column_of(dataset_of(tmp_path, frame, clean={"numeric": ["visits"]}), "visits")[0].kind
        == "number"
    )


@pytest.mark.parametrize(
    ("values", "task", "classes"),
    [
        ([-1, 1], "classification", ("-1", "1")),
        ([10, 9, 2], "classification", ("2", "9", "10")),
        ([False, True], "classification", ("False", "True")),
        (list(range(25)), "regression", ()),
        ([0.5, 1.5, 2.5], "regression", ()),
    ],
)
def test_the_task_is_inferred(tmp_path, values, task, classes):
    profile = dataset_of(tmp_path, customers().assign(churn=np.resize(values, 200))).profile
    assert (profile.task, profile.outcome.levels) == (task, classes)


def test_rows_without_a_target_are_counted(tmp_path):
    frame = customers().assign(churn=pd.array([0, 1, 1, None] * 50, "Int64"))
    profile = dataset_of(tmp_path, frame).profile
    assert profile.rows.without_target == 50
    assert profile.rows.train + profile.rows.test == 150
    assert (profile.outcome.levels, profile.positive_label) == (("0", "1"), "0")


def test_two_digit_years():
    found = read_dates(cells("Jul-23", "31/01/99", "5-Mar-68", "Mar 5, 07 10:30"))
    assert [date_text(value, False) for value in found.values] == [
        "2023-07-01",
        "1999-01-31",
        "1968-03-05",
        "2007-03-05",
    ]
    assert found.question is None
    assert "either century" in read_dates(cells("31/01/45", "31/01/55")).question


def test_points_that_may_mark_thousands_in_a_semicolon_file_are_asked_about(tmp_path):
    text = "price;y\n" + "80.301;a\n830;b\n1.250;b\n" * 9
    with pytest.raises(InputError, match=r"'80\.301' can be read in two ways"):
        dataset_of(tmp_path, text, "y")
