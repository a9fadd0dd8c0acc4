import numpy as np
import pytest
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from tables import builder_for, customers, finished, pool_of
from treeport import load
from treeport.evaluate.decisions.calibrating import choose_calibration
from treeport.evaluate.folds.out_of_fold import OutputTraits
from treeport.explain.tree_reader import TreeReader
from treeport.models.saving.storage import save
from treeport.trees.walk import find_leaves


def calibration_of(p, y, weights=None):
    pool = pool_of(np.column_stack([1 - p, p]), y, weights)
    return choose_calibration(pool, OutputTraits(False, np.ones(2), None), len(y)), pool.outputs


def distorted(slope, shift, n_rows=5000, seed=0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(-1, 1.5, n_rows)
    return special.expit(slope * odds + shift), rng.random(n_rows) < special.expit(odds)


@pytest.mark.parametrize(("slope", "shift"), [(0.5, 0), (2, 0), (1, 1), (0.6, -1)])
def test_it_does_as_well_as_platt_scaling_and_keeps_the_ranking(slope, shift):
    (p, y), (new, actual) = distorted(slope, shift), distorted(slope, shift, seed=1)
    calibration = calibration_of(p, y)[0]
    ours = calibration.apply(np.column_stack([1 - new, new]))[:, 1]
    platt = LogisticRegression(C=1e6).fit(special.logit(p)[:, None], y)
    theirs = platt.predict_proba(special.logit(new)[:, None])
    assert log_loss(actual, ours) < log_loss(actual, theirs) + 0.002 < log_loss(actual, new)
    assert (np.diff(ours[np.argsort(new)]) > 0).all()
    assert (calibration.factors == [1, 1]) == (shift == 0)


def test_probabilities_that_are_right_are_seldom_changed():
    slopes = [calibration_of(*distorted(1, 0, 500, seed))[0].slope for seed in range(60)]
    assert slopes.count(1) >= 57


def test_row_weights_count():
    p, y = distorted(1, 0)
    weights = np.where(y, 4.0, 1.0)
    calibration, outputs = calibration_of(p, y, weights)
    mean = np.average(calibration.apply(outputs)[:, 1], weights=weights)
    assert mean == pytest.approx(np.average(y, weights=weights), abs=0.002)


@pytest.mark.parametrize("n_rows", [4, 100, 100_000])
def test_trees_that_were_never_wrong_are_still_not_certain(n_rows):
    y = np.arange(n_rows) % 4 == 0
    calibration, outputs = calibration_of(y.astype(float), y)
    assert 0 < calibration.apply(outputs).min() < calibration.apply(outputs).max() < 1


@pytest.mark.parametrize("target", ["churn", "visits"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_a_tree_is_never_certain_and_keeps_its_classes_and_ranking(tmp_path, target, class_weight):
    params = {"max_depth": 5, "class_weight": class_weight}
    builder = builder_for(tmp_path, customers(300), params=params, target=target)
    model, values = finished(builder)[0], builder.dataset.values
    before, after = model.uncalibrated(values), model.outputs(values)
    assert before.min() == 0 < after.min() <= after.max() < 1
    assert (model.decide(after) == before.round(12).argmax(axis=1)).all()
    if class_weight is None or target == "churn":
        for old, new in zip(before.T.round(12), after.T.round(12), strict=True):
            assert (stats.rankdata(old) == stats.rankdata(new)).all()


@pytest.mark.parametrize("target", ["churn", "visits"])
def test_calibration_makes_a_deep_trees_probabilities_truer(tmp_path, target):
    model, new = (
        finished(builder_for(tmp_path, customers(400), target=target))[0],
        customers(900, 1),
    )
    floored = (model.predict_proba(new, calibrated=False) + 0.5 / 300) / (
        1 + len(model.classes_) * 0.5 / 300
    )
    assert log_loss(new[target], model.predict_proba(new)) < 0.7 * log_loss(new[target], floored)


@pytest.mark.parametrize(
    ("target", "class_weight"),
    [("churn", "balanced"), ("churn", {"left": 5}), ("paper", {True: 3}), ("visits", {2: 4})],
)
def test_a_weighted_tree_shows_plain_proportions_and_the_same_classes(
    tmp_path, target, class_weight
):
    params = {"max_depth": 3, "class_weight": class_weight}
    builder = builder_for(tmp_path, customers(300), params=params, target=target)
    model, dataset = finished(builder)[0], builder.dataset
    values, classes = dataset.values[dataset.train], dataset.target[dataset.train].astype(int)
    outputs, leaves = model.outputs(values), find_leaves(model.trees, values)[0]
    for leaf in np.unique(leaves):
        counts = np.bincount(classes[leaves == leaf], minlength=dataset.n_classes)
        shown = [TreeReader(model).proportion(leaf, label) for label in range(dataset.n_classes)]
        assert shown == pytest.approx(counts / counts.sum())
    assert (model.decide(outputs) == model.uncalibrated(values).round(12).argmax(axis=1)).all()


@pytest.mark.parametrize("kind", ["forest", "boost"])
def test_a_weighted_ensemble_gives_true_rates_and_the_same_classes_once_saved(tmp_path, kind):
    frame = customers(1500)
    params = {"n_estimators": 20, "min_samples_leaf": 20, "class_weight": {"left": 8}}
    save(finished(builder_for(tmp_path, frame, kind, params))[0], tmp_path / "model.npz")
    model, new = load(tmp_path / "model.npz"), customers(3000, seed=1)
    before, rate = model.predict_proba(new, calibrated=False), (new["churn"] == "left").mean()
    assert before[:, 0].mean() > rate + 0.15
    assert model.predict_proba(new)[:, 0].mean() == pytest.approx(rate, abs=0.03)
    assert (model.predict(new) == model.classes_[before.argmax(axis=1)]).all()
    total = model.shap_values(new[:20]).sum(axis=1) + model.expected_value_
    assert (special.expit(total) if kind == "boost" else total) == pytest.approx(before[:20])
