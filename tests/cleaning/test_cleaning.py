import numpy as np
import pandas as pd
import pytest

from tables import customers, dataset_of
from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.fill import Fill
from treeport.table.columns.column import Column
from treeport.table.write import write_csv


def test_a_group_with_nothing_to_fill_from_takes_the_whole_columns():
    columns = (Column("title", "category", ("Dr", "Mr")), Column("age", "number"))
    values = np.array([[1, 30], [1, np.nan], [0, np.nan], [np.nan, 50]])
    cleaning = Cleaning(columns, (0, 1), (Fill(1, "mean", 0),)).learn(values)
    assert cleaning.apply(values)[:, 1].tolist() == [30, 30, 40, 50]


@pytest.mark.parametrize("strategy", ["mean", "median"])
def test_filling_and_dummies_equal_pandas(tmp_path, strategy):
    impute = {"spend": {"strategy": strategy, "by": "paper"}, "plan": {"strategy": "mode"}}
    dataset = dataset_of(tmp_path, customers(), clean={"impute": impute, "dummies": ["plan"]})
    cleaning = dataset.cleaning.learn(dataset.values[dataset.train])
    frame = pd.DataFrame(dataset.values, columns=[column.name for column in cleaning.columns])
    train = frame[: dataset.n_train]
    by_paper = frame["paper"].map(train.groupby("paper")["spend"].agg(strategy))
    filled = frame.fillna({"spend": by_paper, "plan": train["plan"].mode()[0]})
    expected = pd.get_dummies(filled, columns=["plan"]).to_numpy(float)
    assert cleaning.apply(dataset.values) == pytest.approx(expected)
    assert cleaning.names[-4:] == ["plan_basic", "plan_größer", "plan_plus", "plan_team"]


def test_a_wholly_empty_column_is_left_out_by_name(tmp_path):
    clean = {"impute": {"blank": {"strategy": "mean"}}, "keep": ["blank"]}
    assert dataset_of(tmp_path, customers().assign(blank=None), clean=clean).profile.left_out == {
        "blank": "empty"
    }


def test_text_cannot_open_as_a_formula_and_numbers_are_untouched(tmp_path):
    texts = ["=1+1", "+x", "-x", "@x", "-1", 'say "a,b"\nc', None]
    write_csv(tmp_path / "out.csv", {"=name": texts, "n": np.arange(-7.0, 0)})
    found = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert found["'=name"].tolist() == ["'=1+1", "'+x", "'-x", "'@x", "-1", 'say "a,b"\nc', ""]
    assert found["n"].tolist() == list(range(-7, 0))
