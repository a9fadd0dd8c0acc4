"""One row never changes how another is read, unless the whole file has another convention."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tables import column_of, dataset_of, fitted
from treeport.config import ReadOptions
from treeport.errors import InputError
from treeport.evaluate.monitoring.later_rows import score_table
from treeport.export.predictions import open_table
from treeport.table.columns.column import Column
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import tidy_cells

DAY_FIRST, NUMBER = Column("x", "date", day_first=True), Column("x", "number")


def read(column, *chunks, mark=None, separator="", **options):
    """The values of all chunks, and the warnings."""
    parser, values = Parser("new.csv", ReadOptions([], [], **options), mark), []
    for chunk in chunks:
        cells = tidy_cells(pd.DataFrame({"x": chunk}), ["x"], [])._replace(separator=separator)
        parser.start_chunk(cells)
        values += parser.values(column, cells.columns["x"]).tolist()
    parser.finish()
    return values, " ".join(parser.warnings())


def seconds(*parts):
    return (datetime(*parts) - datetime(1970, 1, 1)).total_seconds()


ODD_CELLS = {
    "month first": (DAY_FIRST, None, "04/03/2023", seconds(2023, 3, 4), "03/25/2023"),
    "a comma": (NUMBER, ".", "1.234", 1.234, "1,5"),
    "a comma among thousands": (NUMBER, ".", "1,234", 1234, "1,5"),
    "a point": (NUMBER, ",", "1,234", 1.234, "1.5"),
    "a point among thousands": (NUMBER, ",", "1.234", 1234, "1.5"),
    "no mark in training": (NUMBER, None, "1.234", 1.234, "1,5"),
    "the column's own mark": (Column("x", "number", decimal=","), ".", "1,234", 1.234, "1.5"),
    "a unit": (Column("x", "number", units=("kg",)), ".", "1,234 kg", 1234, "1,5 kg"),
    "another unit": (Column("x", "number", units=("kg",)), ".", "70 kg", 70, "70 lb"),
    "a duration": (Column("x", "number", style="m:ss"), None, "12:30", 750, "1h"),
}


@pytest.mark.parametrize("name", ODD_CELLS)
def test_an_odd_cell_changes_no_other_and_is_named(name):
    column, mark, usual, value, odd = ODD_CELLS[name]
    rows = [usual] * 40
    for chunks in ([[*rows, odd]], [rows, [odd]], [[odd], rows], [[odd, usual], rows]):
        values, warnings = read(column, *chunks, mark=mark)
        assert values.count(value) == sum(chunk.count(usual) for chunk in chunks)
        assert odd.removesuffix(" kg") in warnings


def test_a_file_that_plainly_has_another_convention_is_read_so_and_says_it():
    dates = [f"03/{day:02}/2023" for day in range(1, 29)]
    values, warnings = read(DAY_FIRST, [*dates, "25/03/2023"])
    assert values == [seconds(2023, 3, day) for day in (*range(1, 29), 25)]
    assert "x is read month first" in warnings
    values, warnings = read(NUMBER, ["1,5", "2,25", "3,75", "1,234"], mark=".")
    assert (values[-1], "with a decimal comma" in warnings) == (1.234, True)


@pytest.mark.parametrize(
    ("column", "early", "late", "answer"),
    [
        (DAY_FIRST, "03/04/2023", "03/25/2023", {"day_first": False}),
        (NUMBER, "1.234", "1,5", {"decimal": ","}),
    ],
)
def test_later_chunks_that_overrule_earlier_ones_stop_the_reading(column, early, late, answer):
    with pytest.raises(InputError, match="later rows show another"):
        read(column, [early] * 40, [late] * 40, mark=".")
    in_one = read(column, [early] * 40 + [late] * 40, mark=".")[0]
    assert read(column, [early] * 40, [late] * 40, mark=".", **answer)[0] == in_one


def table_of(cells):
    return pd.DataFrame(
        {"x": cells, "z": np.sin(range(len(cells))), "y": np.resize([*"ab"], len(cells))}
    )


def test_an_odd_cell_in_training_or_a_test_table_is_named(tmp_path):
    days = pd.date_range("2023-01-01", periods=200).strftime("%d/%m/%Y").tolist()
    table_of(["04/03/2024"] * 40 + ["03/25/2024"]).to_csv(tmp_path / "test.csv", index=False)
    settings = {"test": str(tmp_path / "test.csv"), "split": {"independent": True}}
    dataset = dataset_of(tmp_path, table_of([*days, "02/26/2023"]), "y", **settings)
    assert np.count_nonzero(column_of(dataset, "x")[1] == seconds(2024, 3, 4)) == 40
    for odd in ("02/26/2023", "03/25/2024"):
        assert odd in " ".join(dataset.profile.warnings)


def test_scoring_reads_the_splits_dates_in_the_models_order(tmp_path):
    days = pd.date_range("2023-01-01", periods=200).strftime("%d/%m/%Y").tolist()
    model = fitted(tmp_path, table_of(days), "y", split={"time": "x"})[0]
    later = [f"{day:02}/{month:02}/2024" for month in range(1, 5) for day in range(1, 11)]
    for cells, n_notes in ((later, 0), ([*later, "03/25/2024"], 1)):
        table_of(cells).to_csv(tmp_path / "later.csv", index=False)
        parser = model.parser("later.csv")
        rows = open_table(model, tmp_path / "later.csv", parser.options)
        warnings = " ".join(score_table(model, rows, parser).warnings)
        assert warnings.count("x is read day first, but 1 of its cells") == n_notes


@pytest.mark.parametrize("stray", ["2.0.17", "2.1.17"])
def test_a_stray_cell_among_dates_is_missing_and_named(tmp_path, stray):
    days = [f"{day}-Jan-18" for day in range(1, 31)] * 4
    dataset = dataset_of(tmp_path, table_of([*days, stray]), "y", split={"independent": True})
    column, values = column_of(dataset, "x")
    assert (column.kind, np.isnan(values).sum()) == ("date", 1)
    assert stray in " ".join(dataset.profile.warnings)
    values, warnings = read(column, [*days, stray])
    assert np.isnan(values[-1])
    assert stray in warnings


@pytest.mark.parametrize(
    ("years", "written", "meant"),
    [
        (range(1956, 2000), "%m/%d/%y", {"48": 1948, "55": 1955, "03": 2003}),
        (range(1935, 2003), "%m/%d/%y", {"36": 1936, "02": 2002}),
        (range(1890, 1930), "%m/%d/%Y", {"95": 1895, "20": 1920}),
        (range(2020, 2045), "%m/%d/%y", {"55": 2055, "99": 1999}),
    ],
)
def test_two_digit_years_are_of_the_century_nearest_to_training(tmp_path, years, written, meant):
    days = [datetime(year, month, 15).strftime(written) for year in years for month in (1, 5, 9)]
    dataset = dataset_of(tmp_path, table_of(days), "y", split={"independent": True})
    column, values = column_of(dataset, "x")
    assert values.min() == seconds(years[0], 1, 15)
    found = read(column, [f"06/15/{digits}" for digits in meant])[0]
    assert found == [seconds(year, 6, 15) for year in meant.values()]


def test_hours_and_minutes_are_one_duration(tmp_path):
    lengths = {"2h 50m": 10_200, "19h": 68_400, "5m": 300, "1 day, 2 hrs": 93_600, "1:30": 5400}
    frame = table_of([*lengths] * 20).assign(y=np.resize([*"abbab"], 100))
    model, dataset = fitted(tmp_path, frame, "y", clean={"keep": ["x"]})
    column, values = column_of(dataset, "x")
    assert set(values) == set(lengths.values())
    assert [column.text(value) for value in (10_200, 68_400, 300)] == [*lengths][:3]
    assert model.cleaning.derived == ()


@pytest.mark.parametrize(
    ("cells", "style"),
    [
        (["19h", "5m"], "1h 30m"),
        (["5m", "12m"], ""),
        (["12D", "14H"], ""),
        (["59:30", "1:02:03"] * 30 + ["7:45 PM"], "m:ss"),
        (["12:30", "1:02:03"] * 60 + ["25:30"], "h:mm:ss"),
    ],
)
def test_the_style_of_durations_follows_most_cells(tmp_path, cells, style):
    frame = table_of(np.resize(cells, 121))
    settings = {"split": {"independent": True}, "clean": {"keep": ["x"]}}
    assert column_of(dataset_of(tmp_path, frame, "y", **settings), "x")[0].style == style
