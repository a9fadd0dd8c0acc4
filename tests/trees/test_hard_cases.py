"""Small inputs on which tree libraries are known to go wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest

from reference import random_table
from treeport import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor

BIGGEST = np.finfo(float).max


@pytest.mark.parametrize(
    "x",
    [
        1700000000 + np.arange(1.0, 5),
        1e-9 * np.arange(1, 5),
        1 + np.finfo(float).eps * np.arange(4),
        5e-324 * np.arange(4),
        BIGGEST * np.array([0.7, 0.8, 0.9, 1]),
        BIGGEST * np.array([-1, -0.9, 0.9, 1]),
    ],
)
def test_close_and_extreme_values_are_separated(x):
    model = TreeClassifier().fit(x[:, None], [0, 0, 1, 1])
    assert model.get_n_leaves() == 2
    assert model.predict(x[:, None]).tolist() == [0, 0, 1, 1]


def test_a_threshold_is_the_midpoint_within_its_node():
    X = [[0, 1], [0, 9], [1, 2], [1, 3], [1, 4], [1, 8]]
    model = TreeRegressor().fit(X, [0, 1, 50, 50, 50, 50])
    assert model.predict([[0, 5], [0, 5.001]]).tolist() == [0, 1]


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1e-12, 0), (1, 1e12)])
def test_the_scale_of_the_target_changes_nothing(scale, offset):
    frame, y = random_table(0, 200, 0)
    y = np.round(y * 64) / 64
    plain = TreeRegressor(max_depth=5).fit(frame, y)
    scaled = TreeRegressor(max_depth=5).fit(frame, y * scale + offset)
    assert (scaled.apply(frame) == plain.apply(frame)).all()
    assert scaled.feature_importances_ == pytest.approx(plain.feature_importances_, abs=1e-3)


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45"])
def test_xor_is_learned_beside_a_constant(algorithm):
    X, y = [[7, 0, 0], [7, 0, 1], [7, 1, 0], [7, 1, 1]], [0, 1, 1, 0]
    assert TreeClassifier(algorithm=algorithm).fit(X, y).predict(X).tolist() == y


def test_equal_rows_make_one_even_leaf_that_votes_for_the_first_class():
    model = TreeClassifier().fit([[1], [1]], ["b", "a"])
    assert model.predict_proba([[1]]).tolist() == [[0.5, 0.5]]
    assert model.predict([[1]]).tolist() == ["a"]


def test_equal_gains_go_to_the_first_column_then_the_lowest_threshold():
    x = np.arange(4.0)
    root = TreeClassifier().fit(np.c_[x, x], [0, 1, 1, 0]).trees_.nodes[0]
    assert (root["column"], root["threshold"]) == (0, 0.5)


def test_a_very_deep_tree_fits_prunes_pickles_and_explains():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    model = pickle.loads(pickle.dumps(TreeClassifier().fit(X, y)))
    assert model.get_depth() == 2999
    assert (model.predict(X) == y).all()
    explained = model.shap_values(X[-5:]).sum(axis=1) + model.expected_value_
    assert explained == pytest.approx(model.predict_proba(X[-5:]))
    assert TreeClassifier(pruning="post").fit(X, y, X_val=X, y_val=y).get_n_leaves() == 3000
    assert TreeClassifier(ccp_alpha=0.01).fit(X, y).get_n_leaves() == 1


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45"])
def test_a_new_category_or_missing_value_follows_the_largest_child(algorithm):
    frame = pd.DataFrame({"colour": ["blue"] * 2 + ["green"] * 4 + ["red"] * 4})
    new = pd.DataFrame({"colour": ["purple", None]})
    for y in ([1] * 2 + [0] * 8, [0] * 2 + [1] * 8):
        assert TreeClassifier(algorithm=algorithm).fit(frame, y).predict(new).tolist() == y[-2:]


@pytest.mark.parametrize("y", [[0, 1, 1, 1], [1, 1, 1, 0]])
def test_a_new_missing_value_in_a_number_follows_the_largest_child(y):
    assert TreeClassifier().fit([[1], [2], [3], [4]], y).predict([[np.nan]]) == 1


def test_missing_values_go_the_way_that_scored_best_even_if_it_is_the_smaller():
    X = np.array([1, 2, 3, 4, 5, np.nan])[:, None]
    assert TreeClassifier(max_depth=1).fit(X, [1, 0, 0, 0, 0, 1]).predict([[np.nan]]) == 1
    alone = TreeClassifier().fit(X, [0, 0, 0, 0, 0, 1])
    assert alone.predict([[np.nan], [BIGGEST]]).tolist() == [1, 0]


def test_threads_change_no_byte(threaded):
    X = np.arange(200.0)[:, None]
    one, two = (
        ForestRegressor(50, n_jobs=n, random_state=0).fit(X, np.sin(X[:, 0])) for n in (1, 2)
    )
    assert all(
        a.tobytes() == b.tobytes() for a, b in zip(one.trees_[:-1], two.trees_[:-1], strict=True)
    )
    many = np.linspace(0, 200, 20_000)[:, None]
    assert one.predict(many).tobytes() == two.predict(many).tobytes()
    assert one.apply(many).tobytes() == two.apply(many).tobytes()
    assert one.shap_values(many[:700]).tobytes() == two.shap_values(many[:700]).tobytes()
    assert threaded == {"trees.exact.grower", "trees.sweep", "trees.walk", "trees.shap"}


@pytest.mark.parametrize("labels", [(-1, 1), (False, True), ("small", "large")])
def test_predictions_use_the_users_labels(labels):
    y = np.repeat(labels, 5)
    predicted = ForestClassifier(random_state=0).fit(np.arange(10)[:, None], y).predict([[0], [9]])
    assert predicted.tolist() == list(labels)
    assert predicted.dtype == y.dtype


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45"])
def test_many_rare_categories_do_not_win_by_chance(algorithm):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"noise": rng.integers(0, 400, 1500).astype(str), "x": rng.normal(size=1500)}
    )
    y = frame["x"] + 2 * rng.normal(size=1500) > 0
    guarded = TreeClassifier(algorithm=algorithm, max_depth=1).fit(frame, y)
    unguarded = TreeClassifier(algorithm=algorithm, max_depth=1, category_guard=None).fit(frame, y)
    assert guarded.feature_importances_.tolist() == [0, 1]
    assert unguarded.feature_importances_.tolist() == [1, 0]


def test_many_categories_with_real_signal_still_win():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 300, 1500)
    frame = pd.DataFrame({"town": codes.astype(str), "x": rng.normal(size=1500)})
    y = (codes % 2) * 3 + frame["x"] > 1.5
    assert TreeClassifier(max_depth=1).fit(frame, y).feature_importances_.tolist() == [1, 0]


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(
    ("n_rows", "n_levels", "n_classes"), [(2000, 50, 50), (300, 100, 100), (500, 100, 10)]
)
def test_the_guard_passes_a_perfect_column_among_many_classes(
    criterion, n_rows, n_levels, n_classes
):
    codes = np.arange(n_rows) % n_levels
    frame, y = pd.DataFrame({"code": codes.astype(str)}), codes % n_classes
    assert TreeClassifier(criterion=criterion).fit(frame, y).score(frame, y) == 1


@pytest.mark.parametrize("weight", [1e-200, 1e70, 1e300])
@pytest.mark.parametrize(("kind", "n_classes"), [(TreeClassifier, 2), (TreeRegressor, 0)])
def test_the_scale_of_the_weights_changes_nothing(kind, n_classes, weight):
    frame, y = random_table(0, 200, n_classes, missing=True, categories=True)
    plain, scaled = (kind(algorithm="id3").fit(frame, y, np.full(200, w)) for w in (1, weight))
    assert scaled.predict(frame) == pytest.approx(plain.predict(frame))
    assert scaled.get_n_leaves() == plain.get_n_leaves()


@pytest.mark.parametrize("scale", [1e-200, 1e160])
@pytest.mark.parametrize(
    "settings", [{"pruning": "post"}, {"pruning": "cost_complexity"}, {"max_leaf_nodes": 8}]
)
def test_pruning_at_any_scale_of_the_target(settings, scale):
    frame, y = random_table(0, 200, 0)
    plain, scaled = (
        TreeRegressor(random_state=0, **settings).fit(frame, y * s) for s in (1, scale)
    )
    assert scaled.predict(frame) / scale == pytest.approx(plain.predict(frame))


def test_an_outlier_does_not_blur_the_order_of_the_other_gains():
    frame, y = random_table(0, 200, 0)
    outlier = frame["noise"].argmax()
    y = np.where(np.arange(200) == outlier, 1e9, y)
    rest = frame.drop(outlier)
    with_it = TreeRegressor(max_leaf_nodes=9).fit(frame, y)
    without = TreeRegressor(max_leaf_nodes=8).fit(rest, np.delete(y, outlier))
    assert with_it.predict(rest) == pytest.approx(without.predict(rest))
