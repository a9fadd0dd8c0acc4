"""Tunes a forest's hyperparameters on small forests, at a fraction of a grid search's cost."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from treeport.dataset.splitter import FoldRows
from treeport.models.ensemble import Ensemble
from treeport.models.exact.growing import grow_trees, out_of_bag
from treeport.models.exact.settings import ExactParams
from treeport.models.trainer import TrainingSet
from treeport.scores.metrics import unit_of
from treeport.trees.compiled import Array

_MOST_ROWS = 12_000  # a larger table is sampled
# A small forest has enough trees for this many rows in all, unless their cells would be too many.
_ROWS_IN_ALL, _CELLS_IN_ALL = 20_000, 600_000
_FEWEST_TREES, _MOST_TREES = 9, 30
_FOLDS = 3


def _unseen_outputs(
    settings: ExactParams, training: TrainingSet, folds: list[FoldRows], threads: int
) -> Array:
    """Each row's out-of-bag outputs, or out-of-fold ones if there are folds; NaN if none."""
    if not folds:
        trees = grow_trees(settings, training, threads)
        return out_of_bag(settings, training, trees, threads)
    outputs = np.full((len(training.X), training.n_classes or 1), np.nan)
    settings = settings._replace(n_estimators=settings.n_estimators // len(folds))
    for kept, held in folds:
        trees = grow_trees(settings, training.take(kept), threads)
        outputs[held] = Ensemble(trees).outputs(training.X[held], threads)
    return outputs


def large_forests_error(
    settings: ExactParams, training: TrainingSet, folds: list[FoldRows], threads: int = 1
) -> float:
    """The squared error that a forest of very many trees would have, in a unit of the target.

    A small forest's own error would favour large leaves, whose trees vary less. The errors of two
    independent small forests are multiplied instead, so that their noise averages out.
    """
    truth, unit = training.target[:, None], 1.0
    if training.n_classes:
        truth = truth == np.arange(training.n_classes)
    else:
        unit = unit_of(truth)
    n_trees = min(_ROWS_IN_ALL // len(truth), _CELLS_IN_ALL // training.X.size, _MOST_TREES)
    n_trees = max(n_trees, _FEWEST_TREES)
    products = np.ones(truth.shape)
    for half in (1, 2):
        small = settings._replace(seed=(settings.seed + half) % 2**32, n_estimators=n_trees)
        products *= (_unseen_outputs(small, training, folds, threads) - truth) / unit
    return float(np.nansum(products.sum(axis=1) * training.weights))


def quick_search(candidates: Sequence[ExactParams], training: TrainingSet, threads: int) -> int:
    """Hill climbing from the first candidate, one hyperparameter's step at a time.

    The candidates are a grid of `min_samples_leaf` by `max_features`.
    """
    seed = candidates[0].seed
    if len(training.X) > _MOST_ROWS:
        rows = np.random.default_rng(seed).choice(len(training.X), _MOST_ROWS, replace=False)
        training = training.take(np.sort(rows))
    folds = training.splitter.folds(_FOLDS, seed) if training.splitter.are_related else []
    leaf_sizes = sorted({params.min_samples_leaf for params in candidates})

    @cache
    def error(index: int) -> float:
        return large_forests_error(candidates[index], training, folds, threads)

    def neighbours(of: ExactParams) -> Iterator[int]:
        position = leaf_sizes.index(of.min_samples_leaf)
        for index, other in enumerate(candidates):
            steps = abs(leaf_sizes.index(other.min_samples_leaf) - position)
            if steps + (other.max_features != of.max_features) == 1:
                yield index

    best = 0
    while (better := min([best, *neighbours(candidates[best])], key=error)) != best:
        best = better
    return best
