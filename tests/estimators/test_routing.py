"""With metadata routing, TreeSearchCV sends each array where GridSearchCV sends it."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import accuracy_score, get_scorer, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate
from sklearn.pipeline import make_pipeline

from reference import random_table
from treeport import ForestRegressor, TreeClassifier, TreeSearchCV

X, Y = random_table(2, 150, 2, missing=True, categories=True)
FIRST, SECOND = np.random.default_rng(0).integers(1, 9, (2, 150))
GROUPS, GRID = np.arange(150) % 11, {"max_depth": [1, 3, None]}


@pytest.fixture(autouse=True)
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def tree(fit=None, score=None):
    model = TreeClassifier(random_state=0)
    return model.set_fit_request(sample_weight=fit).set_score_request(sample_weight=score)


def assert_same_search(estimator, metadata, y=Y, grid=GRID, shares_trees=True, **options):
    ours, theirs = (
        kind(estimator, grid, **{"cv": 3} | options).fit(X, y, **metadata)
        for kind in (TreeSearchCV, GridSearchCV)
    )
    for name in ("split0_test_score", "split2_test_score", "mean_test_score"):
        assert ours.cv_results_[name] == pytest.approx(theirs.cv_results_[name], abs=1e-12)
    assert ours.best_params_ == theirs.best_params_
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert ("mean_n_leaves" in ours.cv_results_) == shares_trees
    return ours, theirs


@pytest.mark.parametrize(
    ("fit", "score", "metadata"),
    [
        (True, True, {"sample_weight": FIRST}),
        (True, False, {"sample_weight": FIRST}),
        (False, True, {"sample_weight": FIRST}),
        ("cost", "worth", {"cost": FIRST, "worth": SECOND}),
        ("cost", True, {"cost": FIRST, "sample_weight": SECOND}),
        (None, None, {}),
    ],
)
def test_weights_go_to_the_fit_and_the_score_as_requested(fit, score, metadata):
    assert_same_search(tree(fit, score), metadata)


@pytest.mark.parametrize("request_", [True, False, "worth"])
@pytest.mark.parametrize("name", ["roc_auc", "f1", "neg_log_loss"])
def test_a_scorer_makes_its_own_request(name, request_):
    scorer = get_scorer(name).set_score_request(sample_weight=request_)
    metadata = {"sample_weight": FIRST} | ({"worth": SECOND} if request_ == "worth" else {})
    assert_same_search(tree(fit=True), metadata, scoring=scorer)


def test_a_named_score_is_unweighted_beside_an_aliased_fit():
    forest = ForestRegressor(4, random_state=0).set_fit_request(sample_weight="cost")
    y = random_table(2, 150, 0, missing=True, categories=True)[1]
    assert_same_search(forest, {"cost": FIRST}, y, scoring="neg_mean_absolute_error")


@pytest.mark.parametrize("name", ["groups", "clinic"])
def test_a_splitter_gets_its_groups(name):
    splitter = GroupKFold(3).set_split_request(groups=name if name == "clinic" else True)
    assert_same_search(tree(), {name: GROUPS}, cv=splitter)


def test_other_metadata_for_a_scorer_is_served_by_fitting_each_candidate():
    def on_chosen(y, predicted, chosen):
        return accuracy_score(y[chosen], predicted[chosen])

    scorer = make_scorer(on_chosen).set_score_request(chosen=True)
    assert_same_search(tree(), {"chosen": FIRST > 4}, scoring=scorer, shares_trees=False)


def test_validation_rows_and_pipelines_are_served_by_fitting_each_candidate():
    pruned = tree().set_params(pruning="post").set_fit_request(X_val=True, y_val=True)
    assert_same_search(pruned, {"X_val": X[:40], "y_val": Y[:40]}, shares_trees=False)
    pipeline = make_pipeline(tree("cost", True))
    grid = {"treeclassifier__max_depth": [1, 3]}
    assert_same_search(pipeline, {"cost": FIRST}, grid=grid, shares_trees=False)


@pytest.mark.parametrize(
    ("requests", "options", "name", "error"),
    [
        ((None, True), {}, "sample_weight", UnsetMetadataPassedError),
        ((True, None), {}, "sample_weight", UnsetMetadataPassedError),
        ((True, True), {"scoring": "roc_auc"}, "sample_weight", UnsetMetadataPassedError),
        ((False, False), {}, "sample_weight", TypeError),
        ((True, True), {"cv": KFold(3)}, "groups", TypeError),
        (("cost", False), {}, "kost", TypeError),
    ],
)
def test_metadata_that_no_one_requested_is_refused(requests, options, name, error):
    messages = []
    for kind in (TreeSearchCV, GridSearchCV):
        with pytest.raises(error) as caught:
            kind(tree(*requests), GRID, **options).fit(X, Y, **{name: FIRST})
        messages.append(str(caught.value).replace(kind.__name__, "the search"))
    assert messages[0] == messages[1]


def test_a_fitted_search_routes_to_its_score():
    ours, theirs = assert_same_search(tree(False, "worth"), {"worth": FIRST})
    assert ours.score(X, Y, worth=SECOND) == theirs.score(X, Y, worth=SECOND) != ours.score(X, Y)


def test_a_search_inside_cross_validation():
    metadata = {"cost": FIRST, "worth": SECOND, "groups": GROUPS}
    ours, theirs = (
        cross_validate(
            kind(tree("cost", "worth"), GRID, cv=GroupKFold(2)),
            X,
            Y,
            cv=GroupKFold(3),
            params=metadata,
            error_score="raise",
        )["test_score"]
        for kind in (TreeSearchCV, GridSearchCV)
    )
    assert ours == pytest.approx(theirs)


def test_without_routing_a_score_that_takes_no_weights_warns_and_goes_without():
    y = random_table(2, 150, 0, missing=True, categories=True)[1]
    with config_context(enable_metadata_routing=False), pytest.warns(match="does not support"):
        forest = ForestRegressor(4, random_state=0)
        assert_same_search(forest, {"sample_weight": FIRST}, y, scoring="neg_max_error")
