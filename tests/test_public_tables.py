"""Known results on public tables that are not ours to ship.

Set TREEPORT_TABLES to a folder that has them. The mlia files are chapter 9 of Peter Harrington's
Machine Learning in Action, and titanic3 is from Vanderbilt Biostatistics.
"""

import os
from pathlib import Path

import numpy as np
import pytest

from tables import dataset_of
from treeport import TreeRegressor

FOLDER = Path(os.environ.get("TREEPORT_TABLES", ""))
pytestmark = pytest.mark.skipif(
    "TREEPORT_TABLES" not in os.environ, reason="TREEPORT_TABLES is not set"
)


def mlia(name):
    rows = np.loadtxt(FOLDER / f"mlia_{name}.txt")
    return rows[:, :-1], rows[:, -1]


@pytest.mark.parametrize(
    ("name", "decrease", "means"),
    [
        ("ex00", 1, [-0.044650, 1.018097]),
        ("ex0", 1, [-0.023838, 1.028958, 1.980035, 2.983621, 3.987163]),
        ("ex2", 10000, [-2.637719, 101.358159]),
    ],
)
def test_leaves_of_regression_trees(name, decrease, means):
    X, y = mlia(name)
    model = TreeRegressor(min_error_decrease=decrease, min_samples_leaf=4).fit(X, y)
    found, counts = np.unique(model.predict(X), return_counts=True)
    assert found == pytest.approx(means, abs=5e-7)
    if name == "ex00":
        assert counts.tolist() == [84, 116]
        assert model.trees_.nodes["threshold"][0] == pytest.approx(0.498035, abs=6e-7)


def test_pruning_a_regression_tree():
    (X, y), (X_val, y_val) = mlia("ex2"), mlia("ex2test")
    assert TreeRegressor(min_error_decrease=1, min_samples_leaf=4).fit(X, y).get_n_leaves() == 42
    full, pruned = (
        TreeRegressor().fit(X, y),
        TreeRegressor(pruning="post").fit(X, y, None, X_val, y_val),
    )
    found = [
        (m.get_n_leaves(), round(((m.predict(X_val) - y_val) ** 2).sum(), 2))
        for m in (full, pruned)
    ]
    assert found == [(200, 137793.08), (2, 70698.95)]


@pytest.mark.parametrize(
    "name",
    [
        "titanic3.xlsx",
        "titanic3_semicolon_decimal.csv",
        "titanic_openml.csv",
        "titanic3_index.csv",
        "bad_xls_named_csv.csv",
    ],
)
def test_the_spellings_of_titanic3_are_one_table_without_its_leaks(name):
    clean, other = (dataset_of(None, FOLDER / one, "survived") for one in ("titanic3.csv", name))
    np.testing.assert_allclose(other.values, clean.values)
    assert {"boat", "body"} <= set(other.profile.left_out)
