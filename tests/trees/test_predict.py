"""Rows reach the same leaves, and get the same bytes, whichever way takes them there."""

import pickle

import numba
import numpy as np
import pandas as pd
import pytest

from treeport import (
    BoostClassifier,
    BoostRegressor,
    ForestClassifier,
    ForestRegressor,
    TreeClassifier,
    TreeRegressor,
)
from treeport.models.ensemble import Ensemble
from treeport.trees import packed
from treeport.trees.compiled import frozen
from treeport.trees.nodes import LEAF, LISTED, MISSING_LEFT, MISSING_RIGHT, SUBSET, UNSEEN, Trees
from treeport.trees.predict import Predictor, predict
from treeport.trees.summary import summarise
from treeport.trees.sweep import swept_sums
from treeport.trees.sweep_plan import plan_sweep
from treeport.trees.walk import branches, find_leaves, walked_sums


def one_at_a_time(tree, X):
    at = np.zeros(len(X), int)
    for index in np.flatnonzero(tree.nodes["kind"] != LEAF):
        node, rows = tree.nodes[index], at == index
        at[rows] = node["child"] + branches(tree, index, X[rows, node["column"]])
    return at


def mixed_trees(n_classes, n_levels, most_leaves=None):
    """Lone leaves, small trees and large ones, and rows that training has not seen."""
    rng = np.random.default_rng(n_levels)
    numbers = np.where(rng.random((900, 2)) < 0.1, np.nan, rng.normal(size=(900, 2)))
    town = pd.Categorical.from_codes(np.arange(900) % (n_levels + 1) - 1, range(n_levels))
    frame = pd.DataFrame({"a": numbers[:, 0], "b": numbers[:, 1], "town": town})
    y = rng.integers(n_classes, size=900) if n_classes else rng.normal(size=900)
    kind = ForestClassifier if n_classes else ForestRegressor
    limits = [{"max_depth": 4}, {"min_samples_split": 1000}]
    limits += [{"max_leaf_nodes": most_leaves}, {"max_leaf_nodes": 31}]
    models = [kind(6, category_guard=None, random_state=0, **one) for one in limits]
    if n_classes:
        models.append(TreeClassifier(algorithm="id3", max_depth=2, category_guard=None))
    trees = Trees.join(model.fit(frame, y).trees_ for model in models)
    X = models[0]._matrix(frame)[rng.permutation(900)[:600]]
    X[::17, 2] = UNSEEN
    tests = trees.nodes[(trees.nodes["kind"] != LEAF) & (trees.nodes["column"] == 0)]
    X[:40, 0] = tests["threshold"][:40]
    X[40:44, 1] = -np.inf, np.inf, -0.0, 0.0
    return trees, X


@pytest.mark.parametrize(
    ("n_classes", "n_levels"),
    [(0, 3), (3, 5), (0, 30), (0, 31), (2, 62), (0, 63), (0, 64), (0, 100), (0, 200), (0, 600)],
)
def test_any_number_of_rows_gets_the_trees_added_in_order(n_classes, n_levels):
    trees, X = mixed_trees(n_classes, n_levels)
    assert (LISTED if n_classes or n_levels > 500 else SUBSET) in trees.nodes["kind"]
    leaves = np.array([one_at_a_time(tree, X) for tree in trees.each()])
    sums = np.zeros((len(X), trees.n_outputs))
    for tree, reached in zip(trees.each(), leaves, strict=True):
        sums += summarise(tree).values_at(reached)
    for n_rows in (1, 5, 12, 33, 513, 600):
        assert (find_leaves(trees, X[:n_rows]) == leaves[:, :n_rows]).all()
        assert (predict(trees, X[:n_rows], divisor=1) == sums[:n_rows]).all()


def assert_swept_as_walked(trees, X):
    plan = plan_sweep(trees, X.shape[1])
    for rows in (X[:1], X[:255], X[:257], np.asfortranarray(X), X[::-2], X.astype(np.float32)):
        found = swept_sums(plan, rows, trees.n_outputs, 1)
        assert found.tobytes() == walked_sums(trees, rows, 1).tobytes()
    return plan


@pytest.mark.parametrize(
    ("n_classes", "n_levels"), [(0, 3), (3, 5), (2, 6), (0, 7), (4, 30), (0, 64), (0, 600)]
)
def test_a_sweep_gives_the_sums_of_a_walk(n_classes, n_levels):
    trees, X = mixed_trees(n_classes, n_levels, most_leaves=40)
    assert_swept_as_walked(trees.part(0, 24) if n_levels > 100 else trees, X)


@pytest.mark.parametrize("n_thresholds", [1, 15, 16, 254, 255, 256, 510, 511, 700])
def test_a_sweep_tells_all_of_a_columns_thresholds_apart(n_thresholds):
    stump = TreeRegressor().fit([[0.0, 0.0], [0.0, 1.0]], [0, 1]).trees_
    nodes, rng = np.tile(stump.nodes, (2 * n_thresholds, 1)), np.random.default_rng(0)
    nodes["threshold"][:, 0] = np.tile(np.append(np.inf, np.arange(n_thresholds - 1) - 3.0), 2)
    nodes["kind"][:, 0] = np.repeat([MISSING_LEFT, MISSING_RIGHT], n_thresholds)
    trees = Trees.join(Trees.of_scores(tree, rng.normal(size=2), stump.routes) for tree in nodes)
    values = np.append([np.nan, -np.inf, np.inf, -0.0], np.arange(-4, n_thresholds, 0.5))
    plan = assert_swept_as_walked(trees, np.column_stack([-values, values]))
    assert plan.columns[["index", "size"]].tolist() == [(1, n_thresholds)]


def test_trees_that_test_nothing_are_swept():
    X = np.zeros((300, 2))
    assert_swept_as_walked(ForestRegressor(3).fit(X, np.arange(300)).trees_, X)


def test_trees_are_swept_up_to_256_leaves():
    X = np.arange(600.0)[:, None]
    swept, walked = (TreeRegressor(max_leaf_nodes=n).fit(X, X[:, 0]).trees_ for n in (256, 257))
    assert_swept_as_walked(swept, X)
    assert plan_sweep(walked, 1) is None


def test_a_sweep_adds_each_tree_to_its_own_output_on_any_threads(threaded):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30_000, 4))
    trees = BoostClassifier(10).fit(X[:600], rng.integers(15, size=600)).trees_
    assert predict(trees, X, 2, 1).tobytes() == walked_sums(trees, X, 1).tobytes()
    assert "trees.sweep" in threaded


def test_a_model_is_planned_once_enough_rows_have_come_and_is_pickled_without_its_plan():
    X = np.random.default_rng(0).normal(size=(300, 3))
    trees = BoostRegressor(50).fit(X, X[:, 0]).trees_
    predictor = Predictor(trees)
    plans = [predictor.plan_for(50, 3) for _ in range(20)]
    assert plans[0] is None and plans[-1] is plans[-2] is not None
    assert predictor.plan_for(1, 3) is None
    ensemble = Ensemble(trees, "sum")
    before, outputs = pickle.dumps(ensemble), ensemble.outputs(X)
    assert pickle.dumps(ensemble) == before
    doubled = ensemble._replace(trees=trees._replace(values=frozen(2 * trees.values, float)))
    assert (doubled.outputs(X) == 2 * outputs).all()


@pytest.mark.parametrize("table", ["complete", "missing values", "categories"])
def test_a_large_tree_is_packed_only_for_missing_values_or_categories(monkeypatch, table):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)), columns=["a", "b"])
    if table == "missing values":
        frame = frame.mask(rng.random(frame.shape) < 0.1)
    if table == "categories":
        frame["b"] = rng.choice(list("pqrstu"), 400)
    model = ForestRegressor(1, category_guard=None, random_state=0).fit(frame, rng.normal(size=400))
    tree, X = model.trees_, model._matrix(frame)
    memory = packed.Packed.of(*X.shape)
    monkeypatch.setattr(packed.Packed, "of", lambda *_: memory)
    assert (find_leaves(tree, X)[0] == one_at_a_time(tree, X)).all()
    assert memory.starts.any() == (table != "complete")


@numba.njit
def walk_if_packed(tree, X, room, reached):
    is_packed = packed.pack(tree, X, room)
    if is_packed:
        packed.walk_packed(room, 0, len(X), reached)
    return is_packed


@pytest.mark.parametrize("n_levels", [3, 30, 31, 62, 63, 64, 200, 500])
def test_a_packed_tree_takes_rows_to_the_same_leaves(n_levels):
    trees, X = mixed_trees(0, n_levels)
    X = frozen(np.tile(X, (6, 1)), np.float64)
    room, reached = packed.Packed.of(*X.shape), np.empty(len(X), np.uint32)
    for tree in trees.each():
        assert walk_if_packed(tree, X, room, reached)
        assert (reached == one_at_a_time(tree, X)).all()


def test_minus_zero_goes_where_zero_does_in_a_packed_tree():
    tree = ForestRegressor(1, bootstrap=False).fit([[-1.0], [1.0]], [0, 1]).trees_
    X, reached = frozen([[-0.0], [0.0], [5e-324]], np.float64), np.empty(3, np.uint32)
    for threshold in (0.0, -0.0):
        nodes = tree.nodes.copy()
        nodes["threshold"][0] = threshold
        tree = Trees.of_scores(nodes, tree.values, tree.routes)
        assert walk_if_packed(tree, X, packed.Packed.of(*X.shape), reached)
        assert list(reached) == [1, 1, 2]


def test_a_category_of_thousands_of_levels_is_walked():
    frame = pd.DataFrame({"town": pd.Categorical(np.arange(3000))})
    model = TreeRegressor(max_depth=2, category_guard=None).fit(frame, np.arange(3000) % 4)
    assert plan_sweep(model.trees_, 1) is None
