"""Out-of-fold predictions: those for training rows by models that never saw them.

They are made once. The calibration, the cut-off and the range are all chosen from them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from treeport.dataset.dataset import Dataset
from treeport.dataset.splitter import FoldRows
from treeport.evaluate.uncertainty.resampling import efficiency
from treeport.models.class_weights import by_class_index, class_weights, in_class_order
from treeport.models.hyperparameters import Params
from treeport.models.kinds import Kind
from treeport.models.shape import MOST_CV_ROWS
from treeport.trees.compiled import Array


class LeafOutputs(Struct):
    """The distinct outputs of a single tree, and the weight of its training rows with each."""

    outputs: Array
    weights: Array


class OutputTraits(Struct):
    """What calibration and the choice of a cut-off must know about the trees' raw outputs."""

    has_leaf_probabilities: bool
    class_weights: Array  # that the trees were grown with; the largest is 1
    leaves: LeafOutputs | None  # for a single tree of two classes


class Forecast(Struct):
    """A forward fold's predictions for training rows that are later than its held rows."""

    rows: Array
    outputs: Array


class PredictedFold(Struct):
    learned: Array  # rows of the dataset
    held: Array
    outputs: Array  # for the held rows, as the trees gave them
    traits: OutputTraits
    beyond: Forecast | None = None  # in a regression, to show how errors grow with the distance


class CvPlan(Struct):
    """`cv` in metrics.json."""

    folds: int  # in one repeat
    repeats: int
    rows: int


class OutOfFold(Struct):
    plan: CvPlan
    held_ratio: float  # of the rows scored to the rows learned from
    folds: list[PredictedFold | None]  # None where the rows were too few to fit on

    @classmethod
    def join(cls, parts: Sequence["OutOfFold"]) -> "OutOfFold":
        folds = [fold for part in parts for fold in part.folds]
        return cls(parts[0].plan, parts[0].held_ratio, folds)


def rows_beyond(dataset: Dataset, fold: FoldRows) -> Array:
    """The rows for a fold's `Forecast`: a sample, with none of a group that it learned from."""
    times, groups = dataset.splitter.times, dataset.splitter.groups
    if times is None or dataset.n_classes:
        return dataset.train[:0]
    rows = dataset.train[times[dataset.train] > times[fold[1]].max()]
    if groups is not None:
        rows = rows[~np.isin(groups[rows], groups[fold[0]])]
    # The held rows may be a sample too, and these must not lie more densely.
    n_sampled = round(len(rows) * min(1, MOST_CV_ROWS / dataset.n_train))
    return np.sort(np.random.default_rng(0).choice(rows, n_sampled, replace=False))


def _weights_to_undo(params: Params, dataset: Dataset, rows: Array) -> Array:
    given = by_class_index(params.get("class_weight"), dataset.outcome.levels)
    given = in_class_order(given, np.arange(dataset.n_classes))
    weights = class_weights(given, dataset.target[rows], dataset.n_classes, dataset.weights[rows])
    # The trees never predict a class without weight, so there is nothing to undo for it.
    weights = np.where(weights > 0, weights, weights.max(initial=0))
    return np.maximum(weights / weights.max(initial=0), 1e-12)


def traits_of(
    kind: Kind, params: Params, dataset: Dataset, rows: Array, predict: Callable[[], Array]
) -> OutputTraits:
    """Describe trees that learned from `rows`. `predict` gives their outputs for those rows."""
    leaves = None
    if kind.has_leaf_probabilities and dataset.n_classes == 2:
        outputs = predict()
        _, first, leaf = np.unique(outputs[:, 1], return_index=True, return_inverse=True)
        leaves = LeafOutputs(outputs[first], np.bincount(leaf, dataset.weights[rows]))
    weights = _weights_to_undo(params, dataset, rows)
    return OutputTraits(kind.has_leaf_probabilities, weights, leaves)


class PooledFolds(NamedTuple):
    """The predictions of several folds together. A row comes once for each repeat."""

    rows: Array
    outputs: Array
    target: Array
    weights: Array
    units: Array  # independent of each other: each row's group, or the row; numbered from 0

    @property
    def n_effective(self) -> float:
        """The effective sample size, if all the rows of a group count as one."""
        totals = np.bincount(self.units, self.weights)
        return len(totals) * efficiency(totals)

    def n_effective_for(self, values: Array) -> float:
        """The effective sample size by Kish's design effect, given how alike groups' values are."""
        _, first, row = np.unique(self.rows, return_index=True, return_inverse=True)
        units, weights = self.units[first], np.bincount(row, self.weights)
        by_row = np.bincount(row, values * self.weights) / weights
        deviations = by_row - np.average(by_row, weights=weights)
        variance = np.average(np.square(deviations), weights=weights)

        def over_pairs(terms: Array) -> float:
            """Products within groups. A group counts by its size, not by its number of pairs."""
            products = np.square(np.bincount(units, terms)) - np.bincount(units, np.square(terms))
            return float((products / np.bincount(units, weights)).sum())

        if_equal = over_pairs(weights) * variance
        alike = np.clip(over_pairs(weights * deviations) / if_equal, 0, 1) if if_equal > 0 else 1
        n_rows = len(weights) * efficiency(weights)
        return float(1 / (alike / self.n_effective + (1 - alike) / n_rows))

    def mean_and_error(self, values: Array) -> tuple[float, float]:
        """The weighted mean, with its standard error."""
        mean = np.average(values, weights=self.weights)
        by_unit = np.bincount(self.units, (values - mean) * self.weights) / self.weights.sum()
        return float(mean), float(np.sqrt(np.square(by_unit).sum()))


def _reweighted(fold: PredictedFold, traits: OutputTraits) -> Array:
    """A fold's outputs under the final class weights, since its search may have chosen others."""
    if np.array_equal(fold.traits.class_weights, traits.class_weights):
        return fold.outputs
    scaled = fold.outputs * (traits.class_weights / fold.traits.class_weights)
    return scaled / scaled.sum(axis=1, keepdims=True)


def pool_for(
    folds: Sequence[PredictedFold | None], dataset: Dataset, learned: Array, traits: OutputTraits
) -> PooledFolds | None:
    """Pool the out-of-fold predictions of the `learned` rows, leaving out all other rows."""
    is_learned = np.zeros(len(dataset.target), bool)
    is_learned[learned] = True
    used = [fold for fold in folds if fold and is_learned[fold.held].any()]
    if not used:
        return None
    rows = np.concatenate([fold.held for fold in used])
    outputs = np.concatenate([_reweighted(fold, traits) for fold in used])[is_learned[rows]]
    rows, groups = rows[is_learned[rows]], dataset.splitter.groups
    units = pd.factorize(rows if groups is None else groups[rows])[0]
    return PooledFolds(rows, outputs, dataset.target[rows], dataset.weights[rows], units)
