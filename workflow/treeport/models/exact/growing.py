"""The trees that settings grow, before any pruning by validation."""

import math

import numpy as np

from treeport.errors import TooFewRows
from treeport.models.exact.settings import ExactParams
from treeport.models.exact.tree_limits import GrowthLimits
from treeport.models.trainer import OutOfBag, TrainingSet
from treeport.progress import counted
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import add_predictions, find_leaves
from treeport.trees.prune import cut
from treeport.trees.sampling import Sampler, balanced
from treeport.trees.summary import summarise
from treeport.trees.threads import in_order, useful_threads

_CELLS_AT_ONCE = 1 << 18  # their copy stays in the cache


def class_weights(settings: ExactParams, training: TrainingSet) -> Array:
    """A weight for each class, or the single weight 1."""
    if isinstance(settings.class_weight, tuple):
        return np.array(settings.class_weight)
    per_tree = settings.class_weight == "balanced_subsample" and settings.bootstrap
    if settings.class_weight and not per_tree:
        return balanced(training.target, training.n_classes, training.weights)
    return np.ones(1)


def weighted(weights: Array, target: Array, by_class: Array) -> Array:
    if len(by_class) == 1:
        return weights
    return weights * np.append(by_class, 1.0)[target.astype(np.intp)]  # -1 is a new class


def row_weights(settings: ExactParams, training: TrainingSet) -> Array:
    return with_class_weights(training, class_weights(settings, training))


def with_class_weights(training: TrainingSet, by_class: Array) -> Array:
    """Sample weight times class weight."""
    weights = weighted(training.weights, training.target, by_class)
    if not weights.any():
        raise TooFewRows("Every row's weight is zero. Give some rows or classes a weight.")
    return weights


def sampler_for(settings: ExactParams, training: TrainingSet) -> Sampler:
    weights = row_weights(settings, training)
    # Gains multiply three weights together, so absurd ones are brought near 1, exactly.
    exponent = math.frexp(weights.max())[1]
    weights = np.ldexp(weights, -exponent) if abs(exponent) > 60 else weights
    rebalance = settings.class_weight == "balanced_subsample" and settings.bootstrap
    return Sampler.of(weights, settings.seed, settings.n_draws(weights), rebalance)


def grow_trees(
    settings: ExactParams, training: TrainingSet, threads: int = 1, indexes: range | None = None
) -> Trees:
    """The settings' trees, or only those with the given indexes."""
    data, sampler = training.data, sampler_for(settings, training)
    n_rows, n_columns = data.X.shape
    rules = settings.rules(n_rows, n_columns, data.n_classes, sampler.total_weight)
    indexes = range(settings.n_estimators) if indexes is None else indexes
    trees = training.grower.grow(sampler, rules, indexes, threads)
    if not (settings.ccp_alpha or settings.max_leaf_nodes):
        return trees
    limits = GrowthLimits([settings], n_rows, data.n_classes)

    def limited(tree: Trees) -> Trees:
        summary = summarise(tree)
        return cut(tree, summary, limits.stops(tree, summary)[0])

    return Trees.join(map(limited, trees.each()))


def out_of_bag(
    settings: ExactParams, training: TrainingSet, trees: Trees, threads: int = 1
) -> OutOfBag:
    sampler, X = sampler_for(settings, training), training.X
    sums, votes = np.zeros((len(X), trees.n_outputs)), np.zeros(len(X))

    def walk(index: int) -> tuple[Trees, Array, Array]:
        tree, unseen = trees.part(index, index + 1), sampler.out_of_bag(index)
        blocks = np.array_split(unseen, 1 + len(unseen) * X.shape[1] // _CELLS_AT_ONCE)
        leaves = [find_leaves(tree, X.take(rows, axis=0))[0] for rows in blocks]
        return tree, unseen, np.concatenate(leaves)

    walked = in_order(walk, range(trees.n_trees), useful_threads(threads, 10 * len(X)))
    for tree, unseen, leaves in counted(walked, trees.n_trees):
        add_predictions(tree, leaves, unseen, sums)
        votes[unseen] += 1
    sums /= np.where(votes > 0, votes, np.nan)[:, None]
    scored = (votes > 0) & (training.weights > 0)
    return OutOfBag(sums, training.target[scored], sums[scored], training.weights[scored])
