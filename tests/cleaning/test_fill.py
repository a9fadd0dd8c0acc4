import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.fill import Fill
from treeport.table.columns.column import Column
from treeport.table.values.dates import DAY


def test_whole_days_are_filled_with_a_whole_day():
    values = np.array([[DAY], [4 * DAY], [np.nan]])
    fill = Fill(0, "mean").learn(values, (Column("joined", "date", whole=True),))
    assert fill.apply(values)[-1] == 2 * DAY


def test_a_column_stays_whole_only_if_its_fill_is():
    cleaning = Cleaning((Column("visits", "number", whole=True),), (0,), (Fill(0, "mean"),))
    assert cleaning.learn(np.array([[1.0], [3]])).columns[0].whole
    assert not cleaning.learn(np.array([[1.0], [2]])).columns[0].whole


def test_a_column_that_is_left_out_no_longer_reaches_the_model_through_a_fill():
    columns = (Column("leak", "category", ("no", "yes")), Column("age", "number"))
    values = np.array([[0, 10], [1, 30], [0, np.nan], [1, np.nan]])
    cleaning = Cleaning(columns, (0, 1), (Fill(1, "mean", 0),)).without(["leak"])
    assert cleaning.learn(values).apply(values)[:, 0].tolist() == [10, 30, 20, 20]
