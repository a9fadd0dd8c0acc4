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
from treeport.trees.prune import cut
from treeport.trees.sampling import Sampler
from treeport.trees.summary import summarise
from treeport.trees.threads import slices
from treeport.trees.walk import add_chosen

_DRAWS_AT_ONCE = 1 << 23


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

    batches = slices(trees.n_trees, 1 + trees.n_trees * len(X) // _DRAWS_AT_ONCE)
    for some in counted(batches, len(batches)):
        unseen = sampler.out_of_bag(range(some.start, some.stop))
        add_chosen(trees.part(some.start, some.stop), X, unseen, sums, threads)
        votes += unseen.sum(axis=0)
    sums /= np.where(votes > 0, votes, np.nan)[:, None]
    return sums
