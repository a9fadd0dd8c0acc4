"""Rows reach the same leaves, and get the same bytes, whichever way takes them there."""

import numpy as np
import pandas as pd
import pytest

from treeport import ForestClassifier, ForestRegressor, TreeClassifier
from treeport.trees.nodes import LEAF, LISTED, SUBSET, UNSEEN, Trees
from treeport.trees.predict import branches, find_leaves, predict
from treeport.trees.summary import summarise


def one_at_a_time(tree, X):
    at = np.zeros(len(X), int)
    for index in np.flatnonzero(tree.nodes["kind"] != LEAF):
        node, rows = tree.nodes[index], at == index
        at[rows] = node["child"] + branches(tree, index, X[rows, node["column"]])
    return at


def mixed_trees(n_classes, n_levels):
    """Lone leaves, small trees and large ones, and rows that training has not seen."""
    rng = np.random.default_rng(n_levels)
    numbers = np.where(rng.random((900, 2)) < 0.1, np.nan, rng.normal(size=(900, 2)))
    town = pd.Categorical.from_codes(np.arange(900) % (n_levels + 1) - 1, range(n_levels))
    frame = pd.DataFrame({"a": numbers[:, 0], "b": numbers[:, 1], "town": town})
    y = rng.integers(n_classes, size=900) if n_classes else rng.normal(size=900)
    kind = ForestClassifier if n_classes else ForestRegressor
    limits = [{"max_depth": 4}, {"min_samples_split": 1000}, {}, {"max_leaf_nodes": 31}]
    models = [kind(6, category_guard=None, random_state=0, **one) for one in limits]
    if n_classes:
        models.append(TreeClassifier(algorithm="id3", max_depth=2, category_guard=None))
    trees = Trees.join(model.fit(frame, y).trees_ for model in models)
    X = models[0]._matrix(frame)[rng.permutation(900)[:600]]
    X[::17, 2] = UNSEEN
    tests = trees.nodes[(trees.nodes["kind"] != LEAF) & (trees.nodes["column"] == 0)]
    X[:40, 0] = tests["threshold"][:40]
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
