import numpy as np
import pytest

from reference import random_table, shapley_values
from treeport import (
    BoostClassifier,
    ForestClassifier,
    ForestRegressor,
    TreeClassifier,
    TreeRegressor,
)


@pytest.mark.parametrize(
    ("model", "n_classes"),
    [
        (TreeClassifier(max_depth=7), 2),
        (TreeClassifier(algorithm="id3", max_depth=4), 3),
        (TreeClassifier(algorithm="c45", pruning="post", random_state=0), 4),
        (TreeRegressor(max_depth=6), 0),
        (ForestClassifier(3, max_depth=5, random_state=0), 3),
        (ForestRegressor(3, max_depth=4, random_state=0), 0),
    ],
)
def test_values_equal_the_definition(model, n_classes):
    frame, y = random_table(1, 160, n_classes, missing=True, categories=True)
    model.fit(frame[:150], y[:150], np.random.default_rng(0).uniform(0.5, 2, 150))
    rows = frame[154:].assign(few=["a", "new", None, "b", "c", "new"])
    expected = np.array(
        [
            np.mean([shapley_values(tree, row) for tree in model.trees_.each()], axis=0)
            for row in model._matrix(rows)
        ]
    )
    assert model.shap_values(rows) == pytest.approx(
        expected if n_classes else expected[..., 0], abs=1e-12
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_boosters_values_equal_the_definition(n_classes):
    frame, y = random_table(1, 153, n_classes, missing=True, categories=True)
    model = BoostClassifier(2, max_leaf_nodes=9, min_samples_leaf=3).fit(frame[:150], y[:150])
    expected = [
        sum(shapley_values(tree, row) for tree in model.trees_.each())
        for row in model._matrix(frame[150:])
    ]
    found = model.shap_values(frame[150:])[..., -model.trees_.n_outputs :]
    assert found == pytest.approx(np.array(expected), abs=1e-12)


def test_values_add_up_to_the_prediction_on_long_paths_of_distinct_columns():
    rng = np.random.default_rng(0)
    X, y = (rng.random((1500, 120)) < 0.04).astype(float), rng.integers(0, 3, 1500)
    model = ForestClassifier(4, random_state=0).fit(X, y)
    total = model.shap_values(X[:300]).sum(axis=1) + model.expected_value_
    assert total == pytest.approx(model.predict_proba(X[:300]), abs=1e-10)


def test_a_regression_subtree_whose_mean_is_zero_still_counts():
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([-1, 1, 9, 9])
    model = TreeRegressor().fit(X, y)
    assert model.shap_values(X).sum(axis=1) + model.expected_value_ == pytest.approx(y)


def test_a_tree_without_splits_credits_nothing():
    assert not TreeRegressor().fit([[1], [2]], [5, 5]).shap_values([[1]]).any()


def test_values_do_not_depend_on_how_many_trees_are_held_at_once(monkeypatch):
    frame, y = random_table(0, 100, 3)
    model = ForestClassifier(5, random_state=0).fit(frame, y)
    all_at_once = model.shap_values(frame)
    monkeypatch.setattr("treeport.trees.nodes._BATCH_SIZE", 1)
    assert (model.shap_values(frame) == all_at_once).all()
