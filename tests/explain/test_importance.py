import numpy as np
import pytest

from treeport import ForestClassifier, TreeRegressor
from treeport.dataset.splitter import Splitter
from treeport.evaluate.uncertainty.resampling import Units
from treeport.explain.importance import permutation_importance


def test_permutation_importance_agrees_with_scikit_learn_and_clears_noise():
    from sklearn.inspection import permutation_importance as theirs

    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3))
    y = (X[:, 0] + X[:, 1] / 2 + rng.normal(size=1000) / 2 > 0).astype(int)
    forest = ForestClassifier(30, random_state=0).fit(X[:600], y[:600])
    groups = [np.array([column]) for column in range(3)]
    value, low, _ = permutation_importance(
        forest._ensemble, X[600:], y[600:], groups, Units.of(Splitter(400)), 30, 0
    ).T
    expected = theirs(forest, X[600:], y[600:], scoring="roc_auc", n_repeats=30, random_state=0)
    assert value == pytest.approx(expected.importances_mean, abs=0.015)
    assert (low > 0).tolist() == [True, True, False]


def test_an_interval_from_few_groups_is_widened_as_students_is(monkeypatch):
    X = np.random.default_rng(0).normal(size=(200, 1))
    ensemble = TreeRegressor(max_depth=3).fit(X, X[:, 0])._ensemble
    units = Units.of(Splitter(200, groups=np.arange(200) % 5))

    def width():
        ((_, low, high),) = permutation_importance(
            ensemble, X, X[:, 0], [np.array([0])], units, 5, 0
        )
        return high - low

    widened = width()
    monkeypatch.setattr("treeport.explain.importance.t_quantile", lambda degrees: 1.0)
    assert widened / width() == pytest.approx(2.7764 / 1.96, rel=1e-4)
