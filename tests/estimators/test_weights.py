"""Weights bias no out-of-bag score, and a row of weight zero counts as absent."""

import numpy as np
import pytest

from treeport import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor, TreeSearchCV
from treeport.errors import InputError
from treeport.trees.sampling import Sampler

pytestmark = pytest.mark.filterwarnings("ignore:Every tree drew", "ignore:Folds on which")


def noise(seed, n_rows=2000):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n_rows, 4)), (rng.random(n_rows) < 0.05).astype(int)


@pytest.mark.parametrize("n_trees", [1, 15, 60])
@pytest.mark.parametrize("by", ["balanced", "balanced_subsample", {0: 1, 1: 50}, "rows"])
def test_the_out_of_bag_score_is_what_new_rows_give(by, n_trees):
    X, y = noise(0)
    weights = 1 + 18 * y if by == "rows" else None
    class_weight = None if by == "rows" else by
    forest = ForestClassifier(n_trees, class_weight=class_weight, oob_score=True, random_state=0)
    forest.fit(X, y, weights)
    # Only a third of the trees vote on a row, which can make the score a little modest.
    assert -0.05 < forest.oob_score_ - forest.score(*noise(1, 20_000)) < 0.025
    scored = ~np.isnan(forest.oob_decision_function_[:, 0])
    assert y[scored].mean() == pytest.approx(y.mean(), abs=0.015)


def test_a_sample_follows_the_weights_and_the_bag_does_not():
    weights = np.repeat([0, 0.2, 1, 12], 200)
    sampler, trees = Sampler.of(weights, 3, 600), range(200)
    samples = sampler.samples(trees)
    assert samples.sum(axis=1) == pytest.approx(600)
    expected = weights[::200] * 600 / weights.sum()
    assert samples.mean(axis=0).reshape(4, -1).mean(axis=1) == pytest.approx(expected, rel=0.05)
    outside = list(map(np.flatnonzero, sampler.out_of_bag(trees)))
    assert not any(sample[rows].any() for sample, rows in zip(samples, outside, strict=True))
    assert np.bincount(np.concatenate(outside) // 200) / 200**2 == pytest.approx(1 / np.e, abs=0.01)


def test_rows_without_weight_are_not_scored_out_of_bag():
    X = noise(0, 400)[0]
    weights = np.arange(400) % 2
    forest = ForestRegressor(30, oob_score=True, random_state=0)
    assert forest.fit(X, np.where(weights, X[:, 0], 1000), weights).oob_score_ > 0.95


def test_a_forest_grows_where_one_row_has_all_the_weight():
    X = noise(0, 50)[0]
    forest = ForestRegressor(20, random_state=0).fit(X, np.arange(50), np.arange(50) == 7)
    assert (forest.predict(X) == 7).all()


@pytest.mark.parametrize("pruning", ["pre", "post", "cost_complexity"])
@pytest.mark.parametrize("class_weight", ["regression", None, "balanced", {0: 0, 1: 1, 2: 2}])
def test_pruning_with_zero_weights_equals_pruning_without_those_rows(pruning, class_weight):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X, weights = rng.normal(size=(200, 3)), (rng.random(200) < 0.3) * rng.integers(1, 4, 200)
        y = np.digitize(X[:, 0] + rng.normal(size=200), [-0.5, 0.5])
        tree = TreeClassifier(class_weight=class_weight)
        tree = TreeRegressor() if class_weight == "regression" else tree
        tree.set_params(pruning=pruning, random_state=0)
        kept = (weights > 0) & ((y > 0) | (not isinstance(class_weight, dict)))
        expected = tree.fit(X[kept], y[kept], weights[kept]).predict(X)
        assert (tree.fit(X, y, weights).predict(X) == expected).all()


def test_a_lone_row_with_weight_is_too_few_to_prune_on():
    tree = TreeClassifier(pruning="cost_complexity", class_weight="balanced")
    with pytest.raises(InputError, match="too few rows"):
        tree.fit(*noise(0, 100), np.arange(100) == 0)


@pytest.mark.parametrize("scoring", ["r2", "neg_median_absolute_error"])
@pytest.mark.parametrize("model", [TreeRegressor(pruning="post"), ForestRegressor(5)])
def test_a_search_leaves_out_folds_without_weight(model, scoring):
    X, rows = noise(0, 300)[0], np.arange(300)
    folds = [(rows[:100], rows[100:]), (rows[100:], rows[:100]), (rows[::2], rows[1::2])]
    search = TreeSearchCV(model, {"max_depth": [1, 4]}, cv=folds, scoring=scoring)
    results = search.fit(X, X[:, 0], sample_weight=rows >= 100).cv_results_
    assert search.best_params_ == {"max_depth": 4}
    assert (results["mean_test_score"] == results["split2_test_score"]).all()


@pytest.mark.parametrize(
    "model",
    [
        TreeRegressor(min_impurity_decrease=0.002, min_weight_fraction_leaf=0.02),
        TreeRegressor(ccp_alpha=0.01),
        TreeRegressor(pruning="cost_complexity", one_standard_error=True, random_state=0),
        TreeClassifier(pruning="post", class_weight="balanced", random_state=0),
        TreeClassifier(algorithm="c45", pruning="pre", random_state=0),
        ForestClassifier(5, class_weight="balanced_subsample", random_state=0),
        ForestRegressor(5, max_samples=0.5, random_state=0),
        TreeSearchCV(TreeRegressor(), {"max_depth": [1, 3, 9]}, one_standard_error=True),
    ],
)
def test_only_the_ratios_of_the_weights_matter(model):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(300, 3)), rng.uniform(0.2, 3, 300)
    X[:, 2] = rng.integers(0, 30, 300)
    y = np.digitize(X[:, 0] + X[:, 2] % 2 + rng.normal(size=300) / 2, [-0.5, 0.5])
    getattr(model, "estimator", model).set_params(categorical_features=[2])
    expected = model.fit(X, y, sample_weight=weights).predict(X)
    for scale in 2.0 ** np.array([-600, -50, -20, 20, 50, 600]):
        assert model.fit(X, y, sample_weight=weights * scale).predict(X) == pytest.approx(expected)
