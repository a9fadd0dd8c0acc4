import sqlite3

import pandas as pd
import pytest

from tables import TREES, customers, fitted, with_surprises
from treeport.export.sql import model_sql

pytestmark = pytest.mark.filterwarnings("ignore:The frame has")


def run_sql(model, dataset, rows):
    with sqlite3.connect(":memory:") as database:
        rows.to_sql("data", database, index=False)
        return [row[0] for row in database.execute(model_sql(model, dataset.profile.spellings))]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize("name", TREES)
def test_sqlite_agrees_with_the_model_on_missing_values_and_new_categories(tmp_path, name, as_text):
    model, dataset = fitted(tmp_path, customers(400), **TREES[name])
    rows = with_surprises(customers(400, seed=5))
    if as_text:  # as a CSV import leaves it
        rows = rows.astype(str).fillna("?").map(lambda cell: f" {cell.title()}")
    assert model.trees.n_leaves > 20
    assert run_sql(model, dataset, rows) == pytest.approx(model.predict(rows).tolist())


def test_markup_in_names_stays_text(tmp_path):
    values = ["$5-$10", "O'Neil", "<b>x</b>", "=1+1", "'); DROP TABLE data; --"]
    frame = pd.DataFrame(
        {'R&D "size"': values * 8, "y": ["<=50K", ">50K", "it's", ">50K", "it's"] * 8}
    )
    model, dataset = fitted(tmp_path, frame, "y")
    assert run_sql(model, dataset, frame) == frame["y"].tolist()


def test_stray_words_decimal_commas_and_numbered_labels(tmp_path):
    frame = pd.DataFrame(
        {"x": [f"{i},5" for i in range(-20, 20)] + ["unknown"] * 4, "y": [-1] * 35 + [1] * 9}
    )
    model, dataset = fitted(tmp_path, frame, "y")
    assert run_sql(model, dataset, frame) == model.predict(frame).tolist()
    assert run_sql(model, dataset, frame)[-1] == 1


def test_a_tree_without_splits(tmp_path):
    model, dataset = fitted(tmp_path, customers(), params={"ccp_alpha": 1.0})
    assert run_sql(model, dataset, customers()) == model.predict(customers()).tolist()


@pytest.mark.parametrize("style", ["${:,.2f}", "({:.1f})", "{:.1f} %", "{:.3f}"])
def test_numbers_with_signs_new_stray_words_and_a_padded_header(tmp_path, style):
    numbers = [37.5 * i for i in range(1, 61)]
    frame = pd.DataFrame(
        {"x ": map(style.format, numbers), "y": [abs(x - 900) < 400 for x in numbers]}
    )
    model, dataset = fitted(tmp_path, frame, "y")
    rows = pd.concat([frame, pd.DataFrame({"x ": ["n.a.", "-", "ca. 700"]})])
    assert run_sql(model, dataset, rows) == model.predict(rows).astype(str).tolist()
