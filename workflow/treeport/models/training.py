"""Training rows, and the trees that settings grow on them before any pruning by validation."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treeport.errors import TooFewRows
from treeport.models.tree_limits import Limits
from treeport.dataset.layout import Layout
from treeport.models.settings import Settings
from treeport.trees.compiled import Array
from treeport.trees.encode import Encoded
from treeport.trees.grow import Grower, Sampler, balanced
from treeport.trees.nodes import Trees
from treeport.trees.predict import find_leaves
from treeport.trees.prune import cut
from treeport.trees.summary import summarise


class HeldOut(NamedTuple):
    X: Array
    target: Array
    weights: Array


@dataclass(frozen=True)
class Training:
    data: Encoded
    weights: Array
    layout: Layout

    @classmethod
    def of(cls, data: Encoded, weights: Array) -> "Training":
        classes = data.target.astype(np.intp) if data.n_classes else None
        return cls(data, weights, Layout(len(weights), classes))

    @cached_property
    def grower(self) -> Grower:
        return Grower(self.data)

    def take(self, rows: Array) -> "Training":
        return Training(self.data.take(rows), self.weights[rows], self.layout.take(rows))

    def held_out(self, rows: Array | slice) -> HeldOut:
        return HeldOut(self.data.X[rows], self.data.target[rows], self.weights[rows])


def class_weights(settings: Settings, training: Training) -> Array:
    """A weight for each class, or the single weight 1."""
    if isinstance(settings.class_weight, tuple):
        return np.array(settings.class_weight)
    per_tree = settings.class_weight == "balanced_subsample" and settings.bootstrap
    if settings.class_weight and not per_tree:
        return balanced(training.data, training.weights)
    return np.ones(1)


def weighted(weights: Array, target: Array, by_class: Array) -> Array:
    if len(by_class) == 1:
        return weights
    return weights * np.append(by_class, 1.0)[target.astype(np.intp)]  # -1 is a new class


def row_weights(settings: Settings, training: Training) -> Array:
    """Sample weight times class weight."""
    weights = weighted(training.weights, training.data.target, class_weights(settings, training))
    if not weights.any():
        raise TooFewRows("Every row's weight is zero. Give some rows or classes a weight.")
    return weights


def sampler_for(settings: Settings, training: Training) -> Sampler:
    weights = row_weights(settings, training)
    # Gains multiply three weights together, so absurd ones are brought near 1, exactly.
    exponent = math.frexp(weights.max())[1]
    weights = np.ldexp(weights, -exponent) if abs(exponent) > 60 else weights
    rebalance = settings.class_weight == "balanced_subsample" and settings.bootstrap
    return Sampler.of(weights, settings.seed, settings.n_draws(weights), rebalance)


def grow_trees(
    settings: Settings, training: Training, threads: int = 1, indexes: range | None = None
) -> Trees:
    """The settings' trees, or only those with the given indexes."""
    data, sampler = training.data, sampler_for(settings, training)
    n_rows, n_columns = data.X.shape
    rules = settings.rules(n_rows, n_columns, data.n_classes, sampler.total_weight)
    indexes = range(settings.n_estimators) if indexes is None else indexes
    trees = training.grower.grow(sampler, rules, indexes, threads)
    if not (settings.ccp_alpha or settings.max_leaf_nodes):
        return trees
    limits = Limits([settings], n_rows, data.n_classes)

    def limited(tree: Trees) -> Trees:
        summary = summarise(tree)
        return cut(tree, summary, limits.stops(tree, summary)[0])

    return Trees.join(map(limited, trees.each()))


class OutOfBag(NamedTuple):
    by_row: Array  # each row's prediction by the trees that did not draw it; NaN if every tree did
    # The rows to score, which are those with a prediction and a sample weight above zero:
    target: Array
    outputs: Array


def out_of_bag(settings: Settings, training: Training, trees: Trees, threads: int = 1) -> OutOfBag:
    sampler, X = sampler_for(settings, training), training.data.X
    sums, votes = np.zeros((len(X), trees.n_outputs)), np.zeros(len(X))
    for index, tree in enumerate(trees.each()):
        unseen = sampler.out_of_bag(index)
        leaves = find_leaves(tree, X.take(unseen, axis=0), threads)[0]
        sums[unseen] += tree.outputs.take(tree.leaves["output"].take(leaves), axis=0)
        votes[unseen] += 1
    sums /= np.where(votes > 0, votes, np.nan)[:, None]
    scored = (votes > 0) & (training.weights > 0)
    return OutOfBag(sums, training.data.target[scored], sums[scored])
