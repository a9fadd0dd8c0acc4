"""No unit of the target or the weights, and no few vast targets, make boosted trees worse."""

import warnings

import numpy as np
import pandas as pd
import pytest

from tables import metrics_of
from treeport import BoostClassifier, BoostRegressor

ROUNDS = pytest.mark.parametrize("rounds", [None, 100])
NUMBER_LOSSES = ["squared_error", "absolute_error", "quantile", "poisson", "gamma", "tweedie"]


def table(n_rows=400, seed=0):
    """X, a target above 0 that follows it, and uneven weights."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    y = np.exp((X[:, 0] + np.abs(X[:, 1]) + rng.normal(size=n_rows) / 2) / 3)
    return X, y, rng.uniform(0.2, 3, n_rows)


def predicted(loss, rounds, X, y, weights=None):
    """For new rows. A number as the loss is a number of classes."""
    settings, new = {"random_state": 0}, table(seed=1)[0]
    if rounds:
        settings["l2_regularization"] = 1.0
    if isinstance(loss, int):
        classes = np.argsort(np.argsort(y)) * loss // len(y)
        return BoostClassifier(rounds, **settings).fit(X, classes, weights).predict_proba(new)
    quantile = 0.8 if loss == "quantile" else None
    model = BoostRegressor(rounds, loss=loss, quantile=quantile, **settings)
    return model.fit(X, y, weights).predict(new)


@ROUNDS
@pytest.mark.parametrize("loss", [*NUMBER_LOSSES, 2, 3])
def test_only_the_ratios_of_the_weights_matter(loss, rounds):
    X, y, weights = table()
    plain, uneven = (predicted(loss, rounds, X, y, one) for one in (None, weights))
    assert np.array_equal(predicted(loss, rounds, X, y, np.full(len(y), 1e-6)), plain)
    for scale in (2.0**-900, 2.0**900):
        assert np.array_equal(predicted(loss, rounds, X, y, weights * scale), uneven)


def test_one_vast_weight_leaves_the_other_rows_their_say():
    X, y, weights = table()
    weights[0] = 1e8
    assert np.corrcoef(predicted("squared_error", 100, X, y, weights), table(seed=1)[1])[0, 1] > 0.7


@ROUNDS
@pytest.mark.parametrize("loss", NUMBER_LOSSES)
def test_predictions_follow_the_unit_of_the_target(loss, rounds):
    (X, y, _), actual = table(), table(seed=1)[1]
    error = np.abs(predicted(loss, rounds, X, y) - actual).mean()
    for scale in (1e-200, 1e-7, 1e12, 1e200):
        found = predicted(loss, rounds, X, y * scale) / scale
        assert np.abs(found - actual).mean() == pytest.approx(error, rel=0.04)


@ROUNDS
@pytest.mark.parametrize("loss", ["absolute_error", "quantile"])
def test_an_outlier_does_a_robust_loss_no_harm(loss, rounds):
    (X, y, _), actual = table(800), table(seed=1)[1]
    error = np.abs(predicted(loss, rounds, X, y) - actual).mean()
    for outlier in (1e7, -1e7, 1e37):
        y[5] = outlier
        assert np.abs(predicted(loss, rounds, X, y) - actual).mean() < 1.05 * error


def amounts(rng, means):
    return rng.gamma(10, means / 10)


def counts(rng, means):
    return rng.poisson(means)


def counts_whose_large_ones_vary(rng, means):
    return rng.poisson(np.where(means > 1000, amounts(rng, means), means))


def measurements(rng, means):
    return rng.normal(means)


@pytest.mark.parametrize(
    ("loss", "draw", "means", "last_part", "rounds"),
    [
        *(
            (*case, rounds)
            for case in [
                ("gamma", amounts, [5, 30, 1e4], 1 / 3),
                ("gamma", amounts, [1e-6, 1, 1e7], 1 / 3),
                ("poisson", counts, [0.5, 3, 1e7], 0.02),
                ("poisson", counts, [0.5, 3, 1e7], 0.7),
                ("poisson", counts_whose_large_ones_vary, [0.5, 3, 1e7], 0.02),
            ]
            for rounds in (None, 100)
        ),
        ("squared_error", measurements, [2, 5, 1e7], 0.02, None),
    ],
)
def test_small_means_are_found_beside_vast_ones(loss, draw, means, last_part, rounds):
    rng, rest = np.random.default_rng(0), (1 - last_part) / 2
    kinds = rng.choice(3, 1500, p=[rest, rest, last_part])
    X = pd.DataFrame({"kind": np.array(list("abc"))[kinds], "noise": rng.normal(size=1500)})
    y = pd.Series(draw(rng, np.array(means)[kinds]))
    found = pd.Series(BoostRegressor(rounds, loss=loss, random_state=0).fit(X, y).predict(X))
    expected = y.groupby(kinds).mean().to_numpy()
    assert found.groupby(kinds).mean().to_numpy() == pytest.approx(expected, rel=0.1)


def test_an_estimator_warns_when_it_gives_up_tuning():
    X, y, _ = table()
    with warnings.catch_warnings(action="error"):
        BoostRegressor(random_state=0).fit(X, y)
    with pytest.warns(UserWarning, match="too few rows, groups or times"):
        BoostRegressor(random_state=0).fit(X, y, groups=np.zeros(len(y)))
    with pytest.warns(UserWarning, match="predicts the same for every row"):
        model = BoostClassifier(random_state=0).fit(X * 0, y > 1)
    assert np.ptp(model.predict_proba(X)[:, 1]) == 0


def test_a_run_warns_of_each_model_that_is_a_constant(tmp_path):
    X, y, _ = table()
    models = {
        "tuned": {"kind": "boost", "params": {"monotonic_cst": {"x": -1}}},
        "pruned": {"kind": "cart", "params": {"ccp_alpha": 100}},
        "sound": {"kind": "boost", "params": {"n_estimators": 5}},
    }
    found = metrics_of(tmp_path, pd.DataFrame({"x": X[:, 0], "y": y}), "y", models=models)[0]
    warned = ["same for every row" in " ".join(one.warnings) for one in found.models.values()]
    assert warned == [True, True, False]
