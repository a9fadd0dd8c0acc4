"""Grows a single tree or a forest from its hyperparameters, and predicts out of bag."""

import math

import numpy as np

from treeport.models.class_weights import row_weights
from treeport.models.exact.settings import ExactParams
from treeport.models.exact.tree_limits import GrowthLimits
from treeport.models.trainer import TrainingSet
from treeport.progress import counted
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import add_predictions, find_leaves
from treeport.trees.prune import cut
from treeport.trees.sampling import Sampler
from treeport.trees.summary import summarise
from treeport.trees.threads import in_order, useful_threads

_CELLS_AT_ONCE = 1 << 18  # their copy stays in the cache


def sampler_for(settings: ExactParams, training: TrainingSet) -> Sampler:
    rebalance = settings.class_weight == "balanced_subsample" and settings.bootstrap
    weights = row_weights(None if rebalance else settings.class_weight, training)
    # Gains multiply three weights together, so absurd ones are brought near 1, exactly.
    exponent = math.frexp(weights.max())[1]
    weights = np.ldexp(weights, -exponent) if abs(exponent) > 60 else weights
    return Sampler.of(weights, settings.seed, settings.n_draws(weights), rebalance)


def grow_trees(
    settings: ExactParams, training: TrainingSet, threads: int = 1, indexes: range | None = None
) -> Trees:
    """Grow all `n_estimators` trees, or only those with the given indexes."""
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


def out_of_bag(settings: ExactParams, training: TrainingSet, trees: Trees, threads: int) -> Array:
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
    return sums
