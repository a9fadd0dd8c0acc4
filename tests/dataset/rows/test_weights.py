import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.tree import DecisionTreeRegressor

from tables import builder_of, customers, dataset_of, finished, metrics_of, tuned_model
from treeport.errors import InputError
from treeport.evaluate.folds.cross_validation import outer_folds
from treeport.explain.explanation import explain

CV = {"folds": 3, "repeats": 1}


def weighted(n_rows=200):
    return customers(n_rows).assign(w=np.random.default_rng(1).gamma(1, 50, n_rows).round(2) + 1)


def two_populations():
    """Most rows follow `a`, and most of the weight follows `b`."""
    rng = np.random.default_rng(0)
    a, b, heavy = rng.normal(size=600), rng.normal(size=600), rng.random(600) < 0.3
    y = np.where(heavy, b, a) + 3 * heavy
    return pd.DataFrame({"a": a, "b": b, "w": np.where(heavy, 100, 1), "y": y})


@pytest.mark.parametrize(
    ("cell", "fault"),
    [(None, "missing"), ("heavy", "not a number"), (-1, "negative"), ("inf", "infinite")],
)
def test_a_bad_weight_is_named_with_its_row(tmp_path, cell, fault):
    frame = weighted().astype({"w": object})
    frame.loc[5, "w"] = cell
    with pytest.raises(InputError, match=f"'w' is {fault} in row 7 of .*table.csv"):
        dataset_of(tmp_path, frame, weight="w")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weight": "zero"}, "0 in every row"),
        ({"weight": "churn"}, "names the target"),
        ({"weight": "w", "clean": {"keep": ["w"]}}, "both `weight` and `clean.keep`"),
    ],
)
def test_a_column_that_cannot_weigh_is_refused(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        dataset_of(tmp_path, weighted().assign(zero=0), **settings)


def test_rows_of_no_weight_and_the_weights_unit_change_nothing(tmp_path):
    frame = weighted()
    plain = dataset_of(tmp_path, frame, weight="w")
    more = pd.concat([frame.assign(w=frame["w"] * 1e6), customers(30, seed=5).assign(w=0)])
    padded = dataset_of(tmp_path, more, weight="w")
    assert np.array_equal(plain.values, padded.values, equal_nan=True)
    assert padded.weights == pytest.approx(plain.weights)
    assert "Rows whose w is 0 were set aside: 30" in padded.profile.warnings[0]
    assert "w" not in plain.cleaning.inputs


def test_training_folds_and_baseline_equal_scikit_learns_with_weights(tmp_path):
    models = {"m": {"kind": "cart", "params": {"max_depth": 3}}}
    found, _ = metrics_of(tmp_path, two_populations(), "y", weight="w", models=models, cv=CV)
    builder = builder_of(tmp_path, two_populations(), "y", weight="w", cv=CV)
    data = builder.dataset
    X, y, w = data.values, data.target, data.weights

    def error(kept, held):
        tree = DecisionTreeRegressor(max_depth=3).fit(X[kept], y[kept], w[kept])
        return metrics.mean_absolute_error(y[held], tree.predict(X[held]), sample_weight=w[held])

    by_fold = [error(*fold) for fold in outer_folds(builder.config, data)]
    assert found.models["m"].test["mae"].value == pytest.approx(error(data.train, data.test))
    assert found.models["m"].cv["mae"].value == pytest.approx(np.mean(by_fold))
    assert found.baseline.guess == pytest.approx(np.average(y[data.train], weights=w[data.train]))


def test_importance_follows_the_weight(tmp_path):
    for settings, first in (({"weight": "w"}, "b"), ({"clean": {"drop": ["w"]}}, "a")):
        builder = builder_of(tmp_path, two_populations(), "y", **settings)
        found = explain(tuned_model(builder), builder.dataset, False, 0, 1)
        assert found.importance[0].column == first


@pytest.mark.parametrize("positive", ["left", "stayed"])
def test_scores_curves_and_the_search_are_weighted_and_follow_the_positive_class(
    tmp_path, positive
):
    search = {"metric": "average_precision", "folds": 3}
    builder = builder_of(tmp_path, weighted(), weight="w", positive=positive, search=search, cv=CV)
    data, (model, found) = builder.dataset, finished(builder)
    label = data.profile.positive
    y, w = data.target[data.test] == label, data.weights[data.test]
    p = model.outputs(data.values[data.test])[:, label]
    for name, theirs in {
        "auc": metrics.roc_auc_score,
        "log_loss": metrics.log_loss,
        "brier": metrics.brier_score_loss,
        "average_precision": metrics.average_precision_score,
    }.items():
        score = found.test[name]
        assert score.low < score.value == pytest.approx(theirs(y, p, sample_weight=w))
        assert score.value < score.high
    assert metrics.auc(*found.curves[0].roc) == pytest.approx(found.test["auc"].value)
    assert found.curves[0].base_rate == pytest.approx(np.average(y, weights=w))

    by_fold = []
    for fold in builder.search_folds(data.train):
        training, held = builder.fold_rows(fold)
        p = builder.candidates.trainers[0].fit(training).ensemble.outputs(held.X)[:, label]
        weights = data.weights[fold[1]]
        by_fold.append(
            metrics.average_precision_score(held.target == label, p, sample_weight=weights)
        )
    assert builder.search(data.train).mean[0] == pytest.approx(np.mean(by_fold))


@pytest.mark.parametrize("metric", ["log_loss", "brier"])
def test_a_search_by_a_loss_avoids_the_tree_that_is_sure_and_wrong(tmp_path, metric):
    builder = builder_of(
        tmp_path, customers(), grid={"max_depth": [30, 1]}, search={"metric": metric}
    )
    found = builder.search(builder.dataset.train)
    assert found.chosen == {"max_depth": 1}
    assert 0 < found.mean[1] < found.mean[0] < 36
