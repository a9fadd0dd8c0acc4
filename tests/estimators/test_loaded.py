"""A loaded model is a fitted scikit-learn estimator on raw rows."""

import pickle
import sqlite3
import warnings
from contextlib import closing

import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import get_scorer, r2_score, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, cross_val_score
from sklearn.pipeline import make_pipeline

import treeport
from tables import customers, fitted
from treeport.errors import InputError

ROWS = customers(300, seed=1)


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("tree"), customers(400), params={"max_depth": 3})[0]


@pytest.mark.parametrize("labels", [("left", "stayed"), ("no", "Yes"), (10, 9), (True, False)])
def test_scorers_take_the_right_class_whatever_its_spelling(tmp_path, labels):
    spelled = dict(zip(("left", "stayed"), labels, strict=True))
    table = customers(400).assign(churn=lambda frame: frame["churn"].map(spelled))
    model = fitted(tmp_path, table, params={"max_depth": 3})[0]
    y, found = ROWS["churn"].map(spelled), model.explain(ROWS)
    auc = roc_auc_score(y == labels[0], found[f"p_{labels[0]}"])
    assert get_scorer("roc_auc")(model, ROWS, y) == pytest.approx(auc)
    assert auc > 0.7
    assert model.score(ROWS, y) == np.mean(found["prediction"] == y)
    probabilities = model.predict_proba(ROWS)
    assert np.array_equal(probabilities, found[[f"p_{label}" for label in model.classes_]])
    total = model.shap_values(ROWS).sum(axis=1) + model.expected_value_
    assert total == pytest.approx(probabilities)
    with closing(sqlite3.connect(":memory:")) as database:
        ROWS.to_sql("data", database)
        by_sql = [row[0] for row in database.execute(model.to_sql())]
    assert list(map(str, by_sql)) == list(map(str, model.predict(ROWS)))


def test_inspection_takes_raw_rows_without_warning_of_its_own_changes(tree):
    X = ROWS.drop(columns="churn").assign(unused=1.0)
    with warnings.catch_warnings(action="error"):
        falls = permutation_importance(tree, X, ROWS["churn"], n_repeats=2, random_state=0)
        found = partial_dependence(tree, X, ["spend"], custom_values={"spend": [5.0, 200.0]})
    assert falls.importances_mean[0] > 0 == falls.importances_mean[-1]
    with pytest.warns(UserWarning, match="spend"):
        expected = [tree.predict_proba(X.assign(spend=one))[:, 1].mean() for one in (5.0, 200.0)]
    assert found["average"][0] == pytest.approx(expected)


def test_a_regression_is_a_regressor(tmp_path):
    model = fitted(tmp_path, customers(), "visits", params={"max_depth": 2}, task="regression")[0]
    assert is_regressor(model)
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model, "classes_")
    expected = r2_score(ROWS["visits"], model.predict(ROWS))
    assert get_scorer("r2")(model, ROWS, ROWS["visits"]) == expected
    assert model.score(ROWS, ROWS["visits"]) == expected


def test_it_is_not_fitted_again_unless_frozen(tree):
    with pytest.raises(ValueError, match="cannot be fitted again"):
        cross_val_score(tree, ROWS, ROWS["churn"], cv=2)
    strict = FixedThresholdClassifier(FrozenEstimator(tree), threshold=0.9).fit(ROWS, ROWS["churn"])
    assert np.array_equal(strict.predict(ROWS) == "stayed", tree.predict_proba(ROWS)[:, 1] >= 0.9)
    with pytest.raises(treeport.InputError, match=r"sklearn\.inspection"):
        treeport.permutation_importance(tree, ROWS, ROWS["churn"])


def test_it_can_be_pickled_and_end_a_pipeline(tree):
    pipeline = pickle.loads(pickle.dumps(make_pipeline(tree)))
    assert is_classifier(pipeline)
    assert pipeline.predict(ROWS).tolist() == tree.predict(ROWS).tolist()


def test_a_named_index_serves_as_a_column(tree):
    assert tree.predict(ROWS.set_index("spend")).tolist() == tree.predict(ROWS).tolist()


def test_its_repr_is_short(tree):
    assert repr(tree).splitlines()[:2] == [
        f"A CART tree ({len(tree.rules())} leaves)",
        "Predicts churn: left or stayed",
    ]
    assert len(repr(tree)) < 200


def test_a_dict_is_one_row_or_columns(tree):
    rows = ROWS.head(30).astype(object).mask(np.eye(30, ROWS.shape[1], dtype=bool), None)
    for method in (tree.predict, tree.predict_proba, tree.shap_values, tree.explain):
        expected = np.asarray(method(rows))
        assert np.array_equal(method(rows.to_dict("list")), expected)
        for index, row in enumerate(rows.head(8).to_dict("records")):
            assert np.array_equal(method(row), expected[[index]])


def test_a_dict_that_is_no_table_of_the_models_columns_is_explained(tree):
    row, name = ROWS.iloc[0].to_dict(), tree.feature_names_in_[0]
    with pytest.raises(InputError, match=f"'{name}' has 1 and 'other' has 2 values"):
        tree.predict(row | {name: [row[name]], "other": [1, 2]})
    del row[name]
    with pytest.raises(InputError, match=f"{name}.*the dict"):
        tree.predict(row)
