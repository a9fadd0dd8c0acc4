"""What is done to all trees at once equals what is done to each alone."""

import sys

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingRegressor

from reference import random_table
from treeport import BoostRegressor, ForestClassifier, ForestRegressor, TreeRegressor
from treeport.trees.integrity import find_fault
from treeport.trees.nodes import LEAF, STORED, SUBSET, Trees
from treeport.trees.shap import expected_value, shap_values
from treeport.trees.summary import impurity_importance
from treeport.trees.walk import find_leaves


def forest(n_classes, n_trees=4):
    frame, y = random_table(0, 200, n_classes, missing=True, categories=True)
    kind = ForestClassifier if n_classes else ForestRegressor
    model = kind(n_trees, max_depth=4, max_features=2, random_state=0).fit(frame, y)
    return model.trees_, model._matrix(frame), model._n_levels


def arrays_of(trees):
    return {name: np.array(getattr(trees, name)) for name in STORED}


def python_calls(work):
    work()
    calls = []
    sys.setprofile(lambda *_: calls.append(1))
    try:
        work()
    finally:
        sys.setprofile(None)
    return len(calls)


@pytest.mark.parametrize(
    "work",
    [
        lambda trees, X, n_levels: find_fault(arrays_of(trees), n_levels, 1),
        lambda trees, X, n_levels: shap_values(trees, X[:3]),
        lambda trees, X, n_levels: expected_value(trees),
        lambda trees, X, n_levels: impurity_importance(trees, X.shape[1], False),
        lambda trees, X, n_levels: Trees.join([trees, trees]),
    ],
)
def test_more_trees_take_no_more_python_calls(work):
    few, X, n_levels = forest(0)
    many = Trees.join([few] * 50)
    assert python_calls(lambda: work(many, X, n_levels)) == python_calls(
        lambda: work(few, X, n_levels)
    )


def reach_into_the_next_tree(arrays, what):
    nodes, (n_nodes, n_values, n_routes) = arrays["nodes"], arrays["starts"][1]
    first = nodes[:n_nodes]
    if what == "child":
        first["child"][0] = n_nodes + 1
    elif what == "value":
        first["child"][np.argmax(first["kind"] == LEAF)] = n_values
    elif what == "route":
        first["threshold"][np.flatnonzero(first["kind"] == SUBSET)[0]] = n_routes
    else:
        arrays["classes"]["is_last"][n_values - 1] = 0
        arrays["classes"]["label"][n_values - 1] = 0


@pytest.mark.parametrize(
    ("what", "message"),
    [
        ("child", "do not form a tree"),
        ("value", "has no value"),
        ("route", "list of categories"),
        ("classes", "list of classes"),
    ],
)
def test_no_tree_may_reach_into_the_next(what, message):
    trees, _, n_levels = forest(3)
    arrays = arrays_of(trees)
    assert find_fault(arrays, n_levels, 3) is None
    reach_into_the_next_tree(arrays, what)
    assert message in find_fault(arrays, n_levels, 3)


@pytest.mark.parametrize("scale", [1.0, 1e-200, 1e200])
def test_importance_is_the_fall_in_squared_error(scale):
    X = np.random.default_rng(0).normal(size=(200, 3))
    targets = X * [1, 5, 0.1]
    constant = TreeRegressor().fit(X, np.ones(200)).trees_
    stumps = [TreeRegressor(max_depth=1).fit(X, y * scale).trees_ for y in targets.T]
    falls = []
    for stump, y in zip(stumps, targets.T, strict=True):
        left = find_leaves(stump, X)[0] == 1
        falls.append(y.var() - left.mean() * y[left].var() - (~left).mean() * y[~left].var())
    trees = Trees.join([constant, *stumps])
    assert impurity_importance(trees, 3, False, alike=False) == pytest.approx(
        np.divide(falls, sum(falls))
    )
    assert impurity_importance(trees, 3, False) == pytest.approx([1 / 3] * 3)


def test_a_boosters_importance_is_the_gain_of_its_splits():
    rng = np.random.default_rng(0)
    X = rng.integers(30, size=(400, 4)).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] / 20 + rng.normal(size=400)
    settings = {"n_estimators": 15, "max_leaf_nodes": 6, "max_depth": None, "min_samples_leaf": 20}
    expected = GradientBoostingRegressor(random_state=0, **settings).fit(X, y).feature_importances_
    assert BoostRegressor(**settings).fit(X, y).feature_importances_ == pytest.approx(expected)
