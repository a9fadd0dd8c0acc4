"""At every node, the grower must choose what trying every split would choose."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from reference import best_split, gain, nodes_with_rows, random_table
from treeport import ForestClassifier, ForestRegressor, TreeClassifier, TreeRegressor
from treeport.models.exact.settings import ExactParams
from treeport.trees.encode import encode
from treeport.trees.exact import grower, workspace
from treeport.trees.sampling import Sampler
from treeport.trees.summary import summarise

TARGETS = [("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 3), ("squared_error", 0)]


def assert_equals_brute_force(frame, y, weights, criterion, **settings):
    kind = TreeRegressor if criterion == "squared_error" else TreeClassifier
    model = kind(criterion=criterion, category_guard=None, **settings).fit(frame, y, weights)
    X, tree = model._matrix(frame), model.trees_
    summary, categorical = summarise(tree), [known is not None for known in model.categories_]
    for node, rows, branch in nodes_with_rows(tree, X):
        own_y, own_weights = y[rows], weights[rows]
        assert summary.n_rows[node] == len(rows)
        assert summary.weight[node] == pytest.approx(own_weights.sum())
        outcomes = own_y[:, None] if kind is TreeRegressor else np.eye(tree.n_outputs)[own_y]
        assert summary.values_at(node) == pytest.approx(np.average(outcomes, 0, own_weights))
        if len(set(own_y)) == 1 or summary.depth[node] == model.max_depth:
            assert branch is None
            continue
        best = best_split(
            X[rows],
            categorical,
            own_y,
            own_weights,
            criterion,
            model.algorithm,
            model.min_samples_leaf,
        )
        assert (branch is None) == (best is None)
        if best:
            assert gain(own_y, own_weights, branch, criterion) == pytest.approx(best[1], abs=1e-8)
            assert tree.nodes["column"][node] == best[0]
            assert categorical[best[0]] or (branch == best[2]).all()


def some_weights(seed, n_rows):
    rng = np.random.default_rng(seed)
    return [np.ones(n_rows), rng.integers(1, 4, n_rows) * 1.0, rng.lognormal(size=n_rows)][seed % 3]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("criterion", "n_classes"), TARGETS)
def test_full_trees_on_numbers(criterion, n_classes, seed):
    frame, y = random_table(seed, 60, n_classes, missing=seed > 2)
    leaf = 1 + 3 * (seed % 2)
    assert_equals_brute_force(frame, y, some_weights(seed, 60), criterion, min_samples_leaf=leaf)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("criterion", "n_classes"), TARGETS)
def test_nodes_large_enough_to_be_binned(criterion, n_classes, seed):
    frame, y = random_table(seed, 700, n_classes, missing=seed > 0)
    if seed == 1:  # without signal, the bounds have the least room
        y = np.random.default_rng(0).permutation(y)
    weights = some_weights(seed, 700)
    assert_equals_brute_force(
        frame, y, weights, criterion, max_depth=2, min_samples_leaf=1 + 9 * seed
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("criterion", "n_classes"), [t for t in TARGETS if t[1] <= 2])
def test_two_sets_of_categories(criterion, n_classes, seed):
    frame, y = random_table(seed, 60, n_classes, missing=seed > 2, categories=True)
    assert_equals_brute_force(frame, y, some_weights(seed, 60), criterion)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("algorithm", ["id3", "c45"])
@pytest.mark.parametrize(("criterion", "n_classes"), TARGETS)
def test_many_way_trees(criterion, n_classes, algorithm, seed):
    frame, y = random_table(seed, 60, n_classes, missing=seed > 1, categories=True)
    settings = {"algorithm": algorithm, "min_samples_leaf": 1 + 2 * (seed % 2)}
    assert_equals_brute_force(frame, y, some_weights(seed, 60), criterion, **settings)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("criterion", "n_classes"), TARGETS)
def test_large_tables_reach_scikit_learns_impurity(criterion, n_classes, seed):
    """Large enough for bins to be refined twice; noise makes every column a close call."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2**23, (30_000, 3)).astype(float)  # whole numbers survive its float32
    y = rng.integers(0, n_classes, len(X)) if n_classes else rng.standard_t(3, len(X))
    weights = some_weights(seed, len(X))
    kinds = (
        (TreeClassifier, DecisionTreeClassifier)
        if n_classes
        else (TreeRegressor, DecisionTreeRegressor)
    )
    for leaf in (1, 500):
        models = (kind(criterion=criterion, max_depth=1, min_samples_leaf=leaf) for kind in kinds)
        ours, theirs = (gain(y, weights, m.fit(X, y, weights).apply(X), criterion) for m in models)
        assert ours == pytest.approx(theirs, rel=1e-7)


def test_with_more_classes_the_split_is_the_best_cut_by_some_class_proportion():
    for seed in range(10):
        frame, y = random_table(seed, 200, 4, categories=True)
        column, weights = frame["more"], np.ones(200)
        proportions = pd.crosstab(column, y, normalize="index")
        cuts = [
            column.map(proportions[c]) > proportion
            for c in proportions
            for proportion in proportions[c]
        ]
        best = max(gain(y, weights, cut.to_numpy(), "gini") for cut in cuts)
        leaves = TreeClassifier(max_depth=1).fit(frame[["more"]], y).apply(frame[["more"]])
        assert gain(y, weights, leaves, "gini") >= best - 1e-9


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
@pytest.mark.parametrize("n_levels", [30, 31, 300, 700])
def test_many_categories_are_all_routed(algorithm, n_levels):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, n_levels, 6000)
    frame, y = (
        pd.DataFrame({"town": [f"t{code}" for code in codes]}),
        rng.normal(size=n_levels)[codes],
    )
    assert TreeRegressor(algorithm=algorithm).fit(frame, y).predict(frame) == pytest.approx(y)


def test_a_tree_that_outgrows_the_room_for_routes():
    frame = pd.DataFrame({"level": [f"{code:03}" for code in range(600)]})
    y = 1.5 ** np.arange(600)  # each split peels off a few levels and lists all the rest
    model = TreeRegressor(category_guard=None).fit(frame, y)
    assert len(model.trees_.routes) > 8 * len(y)
    assert (model.predict(frame) == y).all()


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_copying_a_nodes_rows_changes_no_byte(monkeypatch, n_classes):
    frame, y = random_table(1, 6000, n_classes, missing=True, categories=True)
    kind, rooms = ForestClassifier if n_classes else ForestRegressor, []

    def allocate(data):
        rooms.append(workspace.allocate(data))
        rooms[-1].copies.weights[:] = 0
        return rooms[-1]

    def grown(cache_bytes):
        monkeypatch.setattr(workspace, "_CACHE_BYTES", cache_bytes)
        trees = kind(3, max_features=3, random_state=0).fit(frame, y).trees_
        return [part.tobytes() for part in (trees.nodes, trees.values, trees.routes)]

    monkeypatch.setattr(grower, "allocate", allocate)
    assert grown(1) == grown(1 << 30)
    assert rooms[0].copies.weights.any()
    assert not rooms[1].copies.weights.any()


@pytest.mark.parametrize("n_values", [255, 256, 65_535, 65_536])
def test_the_highest_rank_fits_its_bytes(n_values):
    x = np.random.default_rng(0).permutation(n_values).astype(float)
    X = np.column_stack([x % 2, x, x % 3])
    data = encode(X, np.zeros(3), x == x.max(), 2).take(np.arange(n_values)[::-1])
    rules = ExactParams().rules(n_values, 3, 2, n_values)
    root = grower.Grower(data).grow(Sampler.of(np.ones(n_values)), rules).nodes[0]
    assert (root["column"], root["threshold"]) == (1, n_values - 1.5)
