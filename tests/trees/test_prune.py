import numpy as np
import pytest
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from reference import nodes_with_rows, random_table
from treeport import TreeClassifier, TreeRegressor
from treeport.trees.summary import summarise

PAIRS = {
    "gini": (TreeClassifier, DecisionTreeClassifier, 3),
    "entropy": (TreeClassifier, DecisionTreeClassifier, 2),
    "squared_error": (TreeRegressor, DecisionTreeRegressor, 0),
}


def untied_table(seed, n_classes):
    """Random weights and leaves of several rows leave no two gains equal."""
    frame, y = random_table(seed, 300, n_classes)
    return frame.astype(np.float32), y, np.random.default_rng(seed).uniform(0.5, 2, 300)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("criterion", PAIRS)
def test_the_path_and_ccp_alpha_equal_scikit_learns(criterion, seed):
    X, y, weights = untied_table(seed, PAIRS[criterion][2])
    ours, theirs = (kind(criterion=criterion, min_samples_leaf=5) for kind in PAIRS[criterion][:2])
    path, expected = (model.cost_complexity_pruning_path(X, y, weights) for model in (ours, theirs))
    # With such weights scikit-learn splits some pure nodes, by rounding, at alphas near 1e-17.
    real = (expected.ccp_alphas == 0) | (expected.ccp_alphas > 1e-14)
    real[1:] &= expected.ccp_alphas[1:] > 0
    assert path.ccp_alphas == pytest.approx(expected.ccp_alphas[real])
    assert path.impurities == pytest.approx(expected.impurities[real])
    for alpha in expected.ccp_alphas[real][::3] + 1e-12:
        for model in (ours, theirs):
            model.set_params(ccp_alpha=alpha).fit(X, y, weights)
        assert ours.get_n_leaves() == theirs.get_n_leaves()
        assert ours.predict(X) == pytest.approx(theirs.predict(X))


@pytest.mark.parametrize(
    "limit",
    [
        {"max_leaf_nodes": 7},
        {"min_impurity_decrease": 0.008},
        {"min_samples_split": 0.2},
        {"min_weight_fraction_leaf": 0.07},
    ],
)
@pytest.mark.parametrize("criterion", PAIRS)
def test_limits_mean_what_they_do_in_scikit_learn(criterion, limit):
    X, y, weights = untied_table(1, PAIRS[criterion][2])
    models = (
        kind(criterion=criterion, min_samples_leaf=9, **limit) for kind in PAIRS[criterion][:2]
    )
    ours, theirs = (model.fit(X, y, weights) for model in models)
    assert ours.get_n_leaves() == theirs.get_n_leaves()
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_)


def prune_by_recursion(full, X_val, y_val, method):
    """The number of leaves and the validation error that the method's definition gives."""
    tree, summary = full.trees_, summarise(full.trees_)
    reaching = {node: rows for node, rows, _ in nodes_with_rows(tree, full._matrix(X_val))}

    def as_leaf(node):
        y, value = y_val[reaching[node]], summary.values_at(node)
        return ((y - value[0]) ** 2).sum() if len(value) == 1 else (y != value.argmax()).sum()

    def visit(node):
        first = int(tree.nodes["child"][node])
        children = range(first, first + summary.n_children[node])
        if not children or (method == "pre" and sum(map(as_leaf, children)) >= as_leaf(node)):
            return 1, as_leaf(node)
        leaves, error = np.sum([visit(child) for child in children], axis=0)
        return (
            (1, as_leaf(node)) if method == "post" and error >= as_leaf(node) else (leaves, error)
        )

    return visit(0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ["cart", "id3"])
@pytest.mark.parametrize("method", ["pre", "post"])
@pytest.mark.parametrize(("kind", "n_classes"), [(TreeClassifier, 3), (TreeRegressor, 0)])
def test_validation_pruning_follows_its_definition(kind, n_classes, method, algorithm, seed):
    frame, y = random_table(seed, 400, n_classes, missing=True, categories=True)
    X, X_val, y, y_val = frame[:250], frame[250:], y[:250], y[250:]
    model = kind(algorithm=algorithm, pruning=method).fit(X, y, X_val=X_val, y_val=y_val)
    miss = model.predict(X_val) - y_val
    error = (miss != 0).sum() if n_classes else (miss**2).sum()
    expected = prune_by_recursion(kind(algorithm=algorithm).fit(X, y), X_val, y_val, method)
    assert (model.get_n_leaves(), error) == pytest.approx(expected)
    assert model.pruning_curve_["chosen_error"] == pytest.approx(error / len(y_val))


def test_cost_complexity_chooses_the_alpha_that_refitting_on_each_fold_would():
    X, y = random_table(0, 150, 0)
    settings = {"min_samples_leaf": 6, "random_state": 3}
    model = TreeRegressor(pruning="cost_complexity", pruning_folds=4, **settings).fit(X, y)
    alphas = model.pruning_curve_["alphas"]
    folds = KFold(4, shuffle=True, random_state=3)
    errors = [
        -cross_val_score(
            TreeRegressor(ccp_alpha=alpha, **settings),
            X,
            y,
            cv=folds,
            scoring="neg_mean_squared_error",
        ).mean()
        for alpha in [*np.sqrt(alphas[:-1] * alphas[1:]), 1e9]
    ]
    assert model.pruning_curve_["held_out_error"] == pytest.approx(errors)
    assert errors[list(alphas).index(model.ccp_alpha_)] == pytest.approx(min(errors))
    same = TreeRegressor(ccp_alpha=model.ccp_alpha_, **settings).fit(X, y)
    assert (same.predict(X) == model.predict(X)).all()


def test_one_standard_error_gives_a_smaller_tree():
    X, y = random_table(3, 600, 2, categories=True)
    best, simple = (
        TreeClassifier(pruning="cost_complexity", one_standard_error=rule, random_state=0).fit(X, y)
        for rule in (False, True)
    )
    assert simple.get_n_leaves() < best.get_n_leaves()


def test_without_validation_rows_a_seeded_proportion_is_held_back():
    X, y = random_table(0, 200, 2)
    first, again = (TreeClassifier(pruning="post", random_state=1).fit(X, y) for _ in range(2))
    assert summarise(first.trees_).n_rows[0] == 150
    assert first.trees_.nodes.tobytes() == again.trees_.nodes.tobytes()
