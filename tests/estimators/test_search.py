"""Sharing trees must give what fitting every candidate on its own gives."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from sklearn.pipeline import make_pipeline

from reference import random_table
from treeport import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor, TreeSearchCV
from treeport.models.exact import shared_trees

CUTS = {"max_depth": [2, None], "min_samples_split": [2, 0.2], "ccp_alpha": [0, 0.01]}
SEARCHES = [
    (TreeClassifier(), CUTS | {"min_samples_leaf": [1, 5]}, 2, None),
    (TreeClassifier(), CUTS | {"criterion": ["gini", "entropy"]}, 2, "roc_auc"),
    (
        TreeClassifier(),
        {"algorithm": ["id3", "c45"], "max_leaf_nodes": [4, 9, None]},
        3,
        "roc_auc_ovr",
    ),
    (
        TreeClassifier(criterion="entropy"),
        {"min_impurity_decrease": [0, 0.01, 0.04]},
        3,
        "f1_macro",
    ),
    (TreeClassifier(max_features=2, class_weight="balanced"), CUTS, 3, "balanced_accuracy"),
    (TreeClassifier(), {"pruning": [None, "pre", "post", "cost_complexity"]}, 2, "neg_log_loss"),
    (TreeClassifier(), [{"max_features": [1, 1.0]}, {"max_depth": [1, 3]}], 2, None),
    (TreeRegressor(), {"min_error_decrease": [0, 2, 9], "max_depth": [3, 30]}, 0, None),
    (TreeRegressor(), CUTS, 0, "neg_root_mean_squared_error"),
    (
        ForestClassifier(),
        {"n_estimators": [2, 7], "max_depth": [3, None], "max_features": [1, 3]},
        2,
        "roc_auc",
    ),
    (ForestRegressor(4), CUTS, 0, "neg_mean_absolute_error"),
    (ForestRegressor(), {"n_estimators": [1, 5]}, 0, "neg_mean_squared_error"),
]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("estimator", "grid", "n_classes", "scoring"), SEARCHES)
def test_equals_fitting_each_candidate(estimator, grid, n_classes, scoring, weighted):
    X, y = random_table(2, 150, n_classes, missing=True, categories=True)
    weights = {"sample_weight": np.random.default_rng(0).integers(1, 4, 150)} if weighted else {}
    estimator.set_params(random_state=0)
    ours, each = (
        kind(estimator, grid, scoring=scoring, cv=3).fit(X, y, **weights)
        for kind in (TreeSearchCV, GridSearchCV)
    )
    assert ours.cv_results_["params"] == each.cv_results_["params"]
    for name in ("split0_test_score", "split2_test_score", "mean_test_score", "std_test_score"):
        assert ours.cv_results_[name] == pytest.approx(each.cv_results_[name], abs=1e-12)
    assert ours.best_params_ == each.best_params_
    assert (ours.predict(X) == each.predict(X)).all()


def test_one_tree_is_grown_for_each_fold_and_leaf_size(monkeypatch):
    grown, real = [], shared_trees.grow_trees
    monkeypatch.setattr(shared_trees, "grow_trees", lambda *given: grown.append(1) or real(*given))
    TreeSearchCV(TreeClassifier(), CUTS | {"min_samples_leaf": [1, 5]}, cv=3).fit(
        *random_table(0, 90, 2)
    )
    assert len(grown) == 6


def test_equal_scores_go_to_the_first_candidate():
    X = np.arange(40)[:, None] % 2
    search = TreeSearchCV(TreeClassifier(), {"max_depth": [5, 1, 3]}).fit(X, X[:, 0])
    assert search.best_params_ == {"max_depth": 5}
    assert search.cv_results_["rank_test_score"].tolist() == [1, 1, 1]


def test_one_standard_error_takes_the_smallest_tree_that_is_level():
    X, y = random_table(1, 400, 2, categories=True)
    grid = {"max_leaf_nodes": list(range(30, 1, -1))}
    best, simple = (
        TreeSearchCV(TreeClassifier(), grid, one_standard_error=rule).fit(X, y)
        for rule in (False, True)
    )
    folds = [best.cv_results_[f"split{fold}_test_score"][best.best_index_] for fold in range(5)]
    level = best.cv_results_["mean_test_score"] >= np.mean(folds) - np.std(folds, ddof=1) / 5**0.5
    assert simple.best_index_ == np.flatnonzero(level)[-1] != best.best_index_


def test_folds_with_an_undefined_score_count_for_no_candidate():
    X, y = np.arange(30)[:, None] % 7, np.array([0] * 10 + [0, 1] * 10)
    search = TreeSearchCV(TreeClassifier(), {"max_depth": [1, 2]}, scoring="roc_auc", cv=KFold(3))
    with pytest.warns(UserWarning, match="undefined"):
        results = search.fit(X, y).cv_results_
    defined = (results["split1_test_score"] + results["split2_test_score"]) / 2
    assert results["mean_test_score"] == pytest.approx(defined)
    with pytest.raises(ValueError, match="undefined on every fold"):
        search.fit(X, np.repeat([0, 1, 0], 10))


def test_groups_pipelines_and_callable_scorers():
    X, y = random_table(0, 120, 2)
    tree, depths, groups = TreeClassifier(), [1, 2, 4], np.arange(120) % 9
    searches = [
        TreeSearchCV(tree, {"max_depth": depths}),
        TreeSearchCV(make_pipeline(tree), {"treeclassifier__max_depth": depths}),
        TreeSearchCV(
            tree, {"max_depth": depths}, scoring=lambda m, X, y: accuracy_score(y, m.predict(X))
        ),
    ]
    first, *others = (s.set_params(cv=GroupKFold(3)).fit(X, y, groups=groups) for s in searches)
    for other in others:
        assert other.cv_results_["mean_test_score"] == pytest.approx(
            first.cv_results_["mean_test_score"]
        )


def test_threads_change_no_score(threaded):
    X, y = random_table(0, 2000, 2)
    search = TreeSearchCV(ForestClassifier(40, random_state=0), {"max_depth": [2, 4]}, cv=3)
    alone = search.fit(X, y).cv_results_
    assert threaded == set()
    together = search.set_params(n_jobs=2).fit(X, y).cv_results_
    assert threaded == {"models.search"}
    for name in ("split0_test_score", "split1_test_score", "split2_test_score", "mean_n_leaves"):
        assert alone[name].tobytes() == together[name].tobytes()


def test_a_misspelt_grid_suggests_the_name():
    with pytest.raises(ValueError, match="Did you mean 'max_depth'"):
        TreeSearchCV(TreeClassifier(), {"max_dept": [1]}).fit(*random_table(0, 30, 2))


def test_a_candidate_that_cannot_be_fitted_gets_the_error_score():
    grid = {"bootstrap": [True, False], "max_samples": [None, 0.5]}
    with pytest.warns(match="fits failed|non-finite"):
        search = TreeSearchCV(ForestClassifier(3), grid, cv=2).fit(*random_table(0, 40, 2))
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [False, False, False, True]
