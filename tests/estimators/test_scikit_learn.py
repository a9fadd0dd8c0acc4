"""The estimators as citizens of scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from reference import random_table
from treeport import (
    BoostClassifier,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
    ScorecardClassifier,
    ScorecardRegressor,
    TreeClassifier,
    TreeRegressor,
    TreeSearchCV,
)


def expected_failures(estimator):
    if not isinstance(estimator, TreeClassifier | TreeRegressor | TreeSearchCV) or getattr(
        estimator, "pruning", None
    ):
        reason = "Rows are drawn or counted, and a weight is not drawn or counted as rows are."
        return {"check_sample_weight_equivalence_on_dense_data": reason}
    return {}


@parametrize_with_checks(
    [
        TreeClassifier(),
        TreeClassifier(algorithm="c45"),
        TreeClassifier(algorithm="id3", pruning="cost_complexity", pruning_folds=3),
        TreeRegressor(),
        TreeRegressor(pruning="post"),
        ForestClassifier(10),
        ForestRegressor(10),
        BoostClassifier(),
        BoostRegressor(),
        BoostClassifier(20, min_samples_leaf=2),
        ScorecardClassifier(),
        ScorecardRegressor(),
        TreeSearchCV(TreeClassifier(), {"max_depth": [2, 5]}, cv=2),
        TreeSearchCV(TreeRegressor(), {"max_depth": [2, 9]}, cv=2),
    ],
    expected_failed_checks=expected_failures,
)
def test_check_estimator(estimator, check):
    check(estimator)


def test_pipeline_clone_and_pickle():
    X, y = random_table(0, 100, 3, missing=True)
    pipeline = make_pipeline(StandardScaler(), ForestClassifier(5, random_state=0)).fit(X, y)
    for twin in (clone(pipeline).fit(X, y), pickle.loads(pickle.dumps(pipeline))):
        assert (twin.predict_proba(X) == pipeline.predict_proba(X)).all()


@pytest.mark.parametrize("class_weight", ["balanced", {0: 3.3, 2: 0.7}])
def test_class_weight_equals_scikit_learns(class_weight):
    X, y = random_table(0, 300, 6)
    X, y = X.astype(np.float32), np.minimum(y, 2)
    kinds = (TreeClassifier, DecisionTreeClassifier)
    ours, theirs = (kind(max_depth=2, class_weight=class_weight).fit(X, y) for kind in kinds)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample"])
def test_a_balanced_forest_weighs_the_classes_alike(class_weight):
    X, y = random_table(0, 1000, 10)
    forest = ForestClassifier(30, class_weight=class_weight, random_state=0).fit(X, y == 0)
    assert forest.expected_value_ == pytest.approx([0.5, 0.5], abs=0.02)


def test_apply_and_decision_path():
    X, y = np.arange(4)[:, None], [0, 1, 2, 2]
    tree = TreeClassifier().fit(X, y)
    assert tree.apply(X).tolist() == [3, 4, 2, 2]
    paths = [[1, 1, 0, 1, 0], [1, 1, 0, 0, 1], [1, 0, 1, 0, 0], [1, 0, 1, 0, 0]]
    assert tree.decision_path(X).toarray().tolist() == paths
    forest = ForestClassifier(2, bootstrap=False).fit(X, y)
    marks, starts = forest.decision_path(X)
    assert marks.toarray().tolist() == [path * 2 for path in paths]
    assert starts.tolist() == [0, 5, 10]
    assert forest.apply(X).tolist() == [[3, 3], [4, 4], [2, 2], [2, 2]]


def test_a_frame_is_taken_as_it_is():
    y = np.array([0, 0, 1, 1, 2, 2])
    columns = [
        pd.Series(["x", "x", "y", "y", None, None]),
        pd.Series(["x", "x", 3, 3, np.nan, None], dtype=object),
        pd.Series([7, 7, 5, 5, None, None], dtype="category"),
        pd.Series([True, True, False, False, None, None], dtype="boolean"),
        pd.Series([True, True, False, False, None, pd.NA], dtype=object),
        pd.Series([1, 1, 2, 2, None, None], dtype="Int64"),
        pd.Series([1.5, 1.5, 2, 2, None, None], dtype="float64[pyarrow]"),
        pd.Series(pd.to_datetime(["2020-01-01"] * 2 + ["2021-01-01"] * 2 + [None] * 2)),
    ]
    for column in columns:
        frame = column.to_frame("a")
        model = TreeClassifier().fit(frame, y)
        assert (model.predict(frame) == y).all(), column.dtype
        assert [model.predict(frame[row : row + 1])[0] for row in range(6)] == y.tolist()


def test_categories_match_by_value_not_by_code():
    model = TreeClassifier().fit(pd.DataFrame({"port": pd.Categorical(list("CQS"))}), [0, 0, 1])
    assert model.predict(pd.DataFrame({"port": pd.Categorical(["S"])})) == 1


def test_lists_of_words_and_marked_columns_are_categories():
    assert TreeClassifier().fit([["a", 1], ["b", 1]], [0, 1]).predict([["b", 2]]) == 1
    X, y = np.array([[1.0], [2], [3]]), [0, 1, 0]
    assert TreeClassifier(max_depth=1, categorical_features=[0]).fit(X, y).predict(X).tolist() == y


def test_the_out_of_bag_score_is_in_scikit_learns_range():
    X, y = random_table(0, 1500, 2)
    kinds = (ForestClassifier, RandomForestClassifier)
    ours, theirs = (kind(oob_score=True, random_state=0).fit(X, y) for kind in kinds)
    assert ours.oob_score_ == pytest.approx(theirs.oob_score_, abs=0.025)
    assert ours.oob_score_ == (ours.oob_decision_function_.argmax(axis=1) == y).mean()


def test_rows_that_were_never_out_of_bag_are_not_scored():
    X = np.arange(200)[:, None] % 2
    with pytest.warns(UserWarning, match="leaves those out"):
        forest = ForestRegressor(2, oob_score=True, random_state=0).fit(X, X[:, 0] + 5.0)
    assert np.isnan(forest.oob_prediction_).any()
    assert forest.oob_score_ == 1


def test_a_small_forest_is_the_start_of_a_large_one():
    X, y = random_table(0, 100, 2)
    small, large = (ForestClassifier(n, random_state=4).fit(X, y) for n in (3, 8))
    assert (small.apply(X) == large.apply(X)[:, :3]).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (TreeClassifier(max_depth=0), "`max_depth` cannot be 0"),
        (TreeClassifier(algorithm="c4.5"), "Did you mean 'c45'"),
        (TreeClassifier(min_samples_split=1), "at least 2"),
        (TreeClassifier(class_weight={5: 1}), "names 5, which is not a class"),
        (TreeRegressor(criterion="gini"), "in regression"),
        (ForestClassifier(bootstrap=False, oob_score=True), "needs `bootstrap`"),
    ],
)
def test_impossible_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1]], [0, 1])


def test_a_failed_refit_leaves_no_model():
    X, y = random_table(0, 50, 2)
    model = TreeClassifier().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X[["noise"]], y * np.nan)
    with pytest.raises(NotFittedError):
        model.predict(X[["noise"]])


def test_validation_labels_match_by_value_or_are_refused():
    X, y = random_table(0, 200, 2)
    model = TreeClassifier(pruning="post")
    assert model.fit(X, y, X_val=X, y_val=y > 0).score(X, y) == 1
    with pytest.raises(ValueError, match="the classes are 0, 1"):
        model.fit(X, y, X_val=X, y_val=y.astype(str))


def test_far_dates_and_periods_are_ordered():
    dates = pd.Series(["1500-01-01", "2020-01-01", "9999-12-31"], dtype="datetime64[s]")
    for column in (dates, dates.dt.date, dates.dt.to_period("D")):
        model = TreeClassifier().fit(column[::2].to_frame("when"), [0, 1])
        assert model.predict(column.to_frame("when")).tolist() == [0, 0, 1]
