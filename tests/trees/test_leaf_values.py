"""Leaves hold only the classes that they have, or one score for one output."""

import pickle
import tracemalloc

import numpy as np
import pytest

from reference import shapley_values
from treeport import ForestClassifier
from treeport.models.ensemble import Ensemble
from treeport.trees.nodes import LEAF, MISSING_LEFT, NODE, Trees
from treeport.trees.summary import summarise
from treeport.trees.walk import add_chosen


def many_classes(n_rows, n_classes):
    return np.random.default_rng(0).normal(size=(n_rows, 3)), np.arange(n_rows) % n_classes


def peak_bytes(work):
    work()  # compiling takes memory too
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("limit", [{}, {"min_samples_leaf": 2}, {"max_leaf_nodes": 300}])
def test_size_and_memory_do_not_grow_as_leaves_times_classes(limit):
    X, y = many_classes(2000, 1000)
    model = ForestClassifier(2, random_state=0, **limit).fit(X, y)
    one_dense_table = 8 * model.trees_.n_leaves * 1000
    assert len(pickle.dumps(model.trees_)) < one_dense_table / 20
    assert peak_bytes(lambda: model.feature_importances_) < one_dense_table / 2
    assert peak_bytes(lambda: model.shap_values(X[:1])) < one_dense_table


@pytest.mark.parametrize("n_classes", [2, 5, 60])
def test_a_leaf_predicts_the_proportions_of_its_rows(n_classes):
    X, y = many_classes(240, n_classes)
    model = ForestClassifier(2, min_samples_leaf=3, bootstrap=False, random_state=0).fit(X, y)
    one_hot, expected, added = np.eye(n_classes)[y], 0, np.zeros((240, n_classes))
    for leaves in model.apply(X).T:
        expected += np.array([one_hot[leaves == leaf].mean(axis=0) for leaf in leaves])
    add_chosen(model.trees_, X, np.tile(np.arange(240) % 2 == 0, (2, 1)), added)
    assert (model.predict_proba(X) == expected / 2).all()
    assert (added[::2] == expected[::2]).all()
    assert not added[1::2].any()
    by_definition = np.mean([shapley_values(tree, X[0]) for tree in model.trees_.each()], axis=0)
    assert model.shap_values(X[:1])[0] == pytest.approx(by_definition, abs=1e-12)


# The output, the columns of the two tests, and the three leaves' scores. Output 2 has no tree.
# The last tree's mean is 0, and so is that of its second test.
SCORE_TREES = [
    (0, (0, 1), (-1.5, 0.25, 4.0)),
    (3, (1, 2), (2.0, -3.0, 0.0)),
    (0, (2, 2), (1.0, 1.0, -7.0)),
    (1, (2, 0), (0.0, -3.0, 2.0)),
]
ROWS = np.random.default_rng(1).normal(0.5, 1, (30, 3))


def score_tree(output, columns, scores, n_outputs=4):
    tests = [(0.0, 1, columns[0], MISSING_LEFT), (1.0, 3, columns[1], MISSING_LEFT)]
    leaves = [(weight, place, weight, LEAF) for place, weight in enumerate([5, 2, 3])]
    nodes = np.array([tests[0], leaves[0], tests[1], *leaves[1:]], NODE)
    return Trees.of_scores(nodes, np.array(scores), np.empty(0), output, n_outputs)


def summed_scores(X):
    sums = np.zeros((len(X), 4))
    for output, (first, second), scores in SCORE_TREES:
        sums[:, output] += np.select([X[:, first] <= 0, X[:, second] <= 1], scores[:2], scores[2])
    return sums


@pytest.fixture
def summed():
    return Ensemble(Trees.join(score_tree(*one) for one in SCORE_TREES), "sum")


def test_scores_add_to_their_own_output(summed):
    assert (summed.outputs(ROWS) == summed_scores(ROWS)).all()
    assert (pickle.loads(pickle.dumps(summed)).outputs(ROWS) == summed_scores(ROWS)).all()


def test_scores_with_replaced_columns(summed):
    groups = [np.array([0]), np.array([1, 2])]
    found = summed.outputs_replaced(ROWS, ROWS[None, ::-1], groups)
    for columns, outputs in zip(groups, found, strict=True):
        changed = ROWS.copy()
        changed[:, columns] = ROWS[::-1, columns]
        assert (outputs[0] == summed_scores(changed)).all()


def test_shap_values_of_scores(summed):
    expected = [sum(shapley_values(tree, row) for tree in summed.trees.each()) for row in ROWS]
    found = summed.shap_values(ROWS)
    assert found == pytest.approx(np.array(expected), abs=1e-12)
    assert summed.expected_value() == pytest.approx([0.5 - 1.4, 0, 0, 0.4])
    assert found.sum(axis=1) + summed.expected_value() == pytest.approx(summed_scores(ROWS))


def test_a_tree_of_scores_holds_one_value_for_a_node_however_many_outputs_there_are():
    summary = summarise(score_tree(*SCORE_TREES[1], n_outputs=1000))
    assert summary.outputs.tolist() == [3] * 5
