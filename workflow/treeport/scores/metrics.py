"""Scores for many sets of predictions and many weightings of the rows in one call.

Searches, shuffles and bootstraps score thousands of times, and scikit-learn's input checks would
cost far more than the trees. The tests hold these to scikit-learn's values.

Each takes the target (rows), predictions (sets x rows x outputs) and weights (rows x weightings),
and returns sets x weightings, with NaN where the score is undefined.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treeport.scores.decision import decide
from treeport.trees.auc import areas_under_roc
from treeport.trees.compiled import Array

Scorer = Callable[[Array, Array, Array], Array]


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.nan)


def weighted_means(values: Array, weights: Array) -> Array:
    # einsum, unlike BLAS, adds in the same order whatever the number of threads.
    return _ratio(np.einsum("sr,rw->sw", values, weights), weights.sum(axis=0))


def mean_of_defined(values: Array, axis: int = 0) -> Array:
    return _ratio(np.nansum(values, axis=axis), np.count_nonzero(~np.isnan(values), axis=axis))


def accuracy(target: Array, predictions: Array, weights: Array) -> Array:
    return weighted_means((decide(predictions) == target).astype(float), weights)


def balanced_accuracy(target: Array, predictions: Array, weights: Array) -> Array:
    classes = (target == label for label in np.unique(target))
    recalls = [accuracy(target[own], predictions[:, own], weights[own]) for own in classes]
    return mean_of_defined(np.array(recalls))


def auc(target: Array, predictions: Array, weights: Array) -> Array:
    """With more than two classes: the mean, one against the rest, over those that occur."""
    labels = [1] if predictions.shape[2] == 2 else np.unique(target).astype(int)
    areas = [areas_under_roc(predictions[..., label], target == label, weights) for label in labels]
    return areas[0] if len(areas) == 1 else mean_of_defined(np.array(areas))


def unit_of(target: Array) -> float:
    """A power of two near the target's size, so that squares neither overflow nor vanish."""
    return float(np.ldexp(0.5, np.frexp(np.abs(target).max())[1]))


def rmse(target: Array, predictions: Array, weights: Array) -> Array:
    unit = unit_of(target)
    return np.sqrt(weighted_means(np.square((predictions[..., 0] - target) / unit), weights)) * unit


def mae(target: Array, predictions: Array, weights: Array) -> Array:
    return weighted_means(np.abs(predictions[..., 0] - target), weights)


def r2(target: Array, predictions: Array, weights: Array) -> Array:
    unit = unit_of(target)
    centred = (target - np.median(target)) / unit
    mean, square = weighted_means(np.stack([centred, np.square(centred)]), weights)
    variance = np.where(square - mean**2 > 1e-14 * square, square - mean**2, 0.0)
    return 1 - _ratio(np.square(rmse(target, predictions, weights) / unit), variance)


class Metric(NamedTuple):
    score: Scorer
    sign: int  # 1 if higher is better


CLASS_METRICS = {
    "accuracy": Metric(accuracy, 1),
    "balanced_accuracy": Metric(balanced_accuracy, 1),
    "auc": Metric(auc, 1),
}
NUMBER_METRICS = {
    "rmse": Metric(rmse, -1),
    "mae": Metric(mae, -1),
    "r2": Metric(r2, 1),
}
METRICS = CLASS_METRICS | NUMBER_METRICS


def metrics_for(n_classes: int) -> list[str]:
    return list(CLASS_METRICS if n_classes else NUMBER_METRICS)


def score_once(
    metric: str, target: Array, predictions: Array, weights: Array | None = None
) -> float:
    weights = np.ones(len(target)) if weights is None else weights
    return float(METRICS[metric].score(target, predictions[None], weights[:, None])[0, 0])
