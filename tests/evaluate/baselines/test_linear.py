import numpy as np
import pytest
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.metrics import mean_pinball_loss
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from treeport.evaluate.baselines.linear import LinearProblem
from treeport.scores.scoring import Scoring

N_ROWS, PENALTY = 400, 3.0


def table(n_levels=4):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(50, 9, (600, 2)), rng.integers(0, n_levels, 600)])
    mean = np.exp((X[:, 0] - X[:, 1]) / 20 + (X[:, 2] % 2) / 2)
    return X, np.array([0, 0, n_levels]), rng.gamma(3, mean), rng.uniform(0.5, 2, N_ROWS)


def ours(X, n_levels, y, weights, n_classes=0, loss="rmse"):
    scoring, (learned, held) = Scoring(loss, quantile=0.9), np.split(X, [N_ROWS])
    problem = LinearProblem(learned, n_levels, y[:N_ROWS], weights, held, n_classes, scoring)
    return problem.outputs(PENALTY)


def fitted(model, X, y, weights):
    dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer((StandardScaler(), [0, 1]), (dummies, [2]))
    model.fit(columns.fit_transform(X[:N_ROWS]), y[:N_ROWS], weights / weights.mean())
    return model, columns.transform(X[N_ROWS:])


@pytest.mark.parametrize("n_levels", [4, 150])
@pytest.mark.parametrize(
    ("loss", "model"),
    [
        ("rmse", linear_model.Ridge(PENALTY)),
        ("poisson_deviance", linear_model.PoissonRegressor(alpha=PENALTY / N_ROWS)),
        ("gamma_deviance", linear_model.GammaRegressor(alpha=PENALTY / N_ROWS)),
        ("tweedie_deviance", linear_model.TweedieRegressor(power=1.5, alpha=PENALTY / N_ROWS)),
    ],
)
def test_it_is_scikit_learns_model_for_the_loss(loss, model, n_levels):
    X, levels, y, weights = table(n_levels)
    y /= np.average(y[:N_ROWS], weights=weights)
    model, held = fitted(model, X, y, weights)
    found = ours(X, levels, y, weights, loss=loss)[:, 0]
    assert found == pytest.approx(model.predict(held), rel=0.03, abs=0.01)


def test_classes_get_a_logistic_regression_even_if_one_is_not_learned():
    X, levels, y, weights = table()
    y = np.array([0.0, 1, 3])[np.digitize(y, [2, 5])]
    model, held = fitted(linear_model.LogisticRegression(C=1 / PENALTY), X, y, weights)
    expected = np.insert(model.predict_proba(held), 2, 0, axis=1)
    assert ours(X, levels, y, weights, n_classes=4) == pytest.approx(expected, abs=0.01)


def test_a_quantile_is_as_good_as_the_exact_linear_programs():
    X, levels, y, weights = table()
    model, held = fitted(linear_model.QuantileRegressor(quantile=0.9, alpha=0), X, y, weights)
    found, exact = (
        mean_pinball_loss(y[N_ROWS:], predicted, alpha=0.9)
        for predicted in (ours(X, levels, y, weights, loss="pinball"), model.predict(held))
    )
    assert found < exact * 1.02


@pytest.mark.parametrize("loss", ["rmse", "gamma_deviance", "pinball"])
def test_units_change_nothing_and_odd_cells_do_no_harm(loss):
    X, levels, y, weights = table()
    X[::7, 0], X[-1], X[-2] = np.nan, [1e100, np.nan, -1], [-1e100, 50, np.nan]
    plain = ours(X, levels, y, weights, loss=loss)
    assert np.abs(plain[:-2]).max() < y.max()
    assert np.isfinite(plain).all()
    scaled = ours(X * [1e200, 1e-200, 1], levels, y * 1e-50, weights, loss=loss)
    assert scaled * 1e50 == pytest.approx(plain, rel=1e-6)
