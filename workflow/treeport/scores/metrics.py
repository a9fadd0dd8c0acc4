"""Scores for many sets of predictions and many weightings of the rows in one call.

Searches, shuffles and bootstraps score thousands of times, and scikit-learn's input checks would
cost far more than the trees. The tests hold these to scikit-learn's values.

Each takes the target (rows), predictions (sets x rows x outputs) and weights (rows x weightings),
and returns sets x weightings, with NaN where the score is undefined.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from treeport.scores.decision import decide
from treeport.scores.row_losses import concordances, row_losses
from treeport.scores.scoring import METRIC_OF_LOSS, SQUARED_ERROR, Scoring
from treeport.trees.auc import areas_under_roc
from treeport.trees.compiled import Array

Scorer = Callable[[Array, Array, Array], Array]
# A tree can give a probability of exactly 0. As in scikit-learn, it counts as this: a loss of 36.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, np.nan)


def weighted_means(values: Array, weights: Array) -> Array:
    # einsum, unlike BLAS, adds in the same order whatever the number of threads.
    return _ratio(np.einsum("sr,rw->sw", values, weights), weights.sum(axis=0))


def weighted_quantile(values: Array, levels: Array | float, weights: Array) -> Array:
    return np.quantile(values, levels, weights=weights, method="inverted_cdf")


def mean_of_defined(values: Array, axis: int = 0) -> Array:
    return _ratio(np.nansum(values, axis=axis), np.count_nonzero(~np.isnan(values), axis=axis))


def accuracy(target: Array, predictions: Array, weights: Array) -> Array:
    return weighted_means((decide(predictions) == target).astype(float), weights)


def balanced_accuracy(target: Array, predictions: Array, weights: Array) -> Array:
    classes = (target == label for label in np.unique(target))
    recalls = [accuracy(target[rows], predictions[:, rows], weights[rows]) for rows in classes]
    return mean_of_defined(np.array(recalls))


def auc(target: Array, predictions: Array, weights: Array) -> Array:
    """ROC AUC. With more than two classes, the mean one-vs-rest AUC of those that occur."""
    labels = ranked_classes(target, predictions.shape[2])
    areas = [areas_under_roc(predictions[..., label], target == label, weights) for label in labels]
    return areas[0] if len(areas) == 1 else mean_of_defined(np.array(areas))


def _of_actual_class(target: Array, predictions: Array) -> Array:
    return predictions[..., np.arange(len(target)), target.astype(np.intp)]


def log_losses(target: Array, predictions: Array) -> Array:
    """Each row's log loss."""
    return 0.0 - np.log(np.clip(_of_actual_class(target, predictions), LEAST_PROBABILITY, 1))


def brier_losses(target: Array, predictions: Array) -> Array:
    """Each row's squared error, summed over the classes, or one class's if there are two."""
    n_classes = predictions.shape[-1]
    squares = np.square(predictions - (target[:, None] == np.arange(n_classes))).sum(axis=-1)
    return squares / 2 if n_classes == 2 else squares


def log_loss(target: Array, predictions: Array, weights: Array) -> Array:
    return weighted_means(log_losses(target, predictions), weights)


def brier(target: Array, predictions: Array, weights: Array) -> Array:
    return weighted_means(brier_losses(target, predictions), weights)


def _mean_precision(scores: Array, positive: Array, weights: Array) -> Array:
    """For each weighting: the mean, over the positive rows, of the precision down to that row."""
    order = np.argsort(-scores, kind="stable")
    last_of_ties = np.append(np.flatnonzero(np.diff(scores[order])), len(order) - 1)
    flagged = np.cumsum(weights[order], axis=0)[last_of_ties]
    hits = np.cumsum(weights[order] * positive[order, None], axis=0)[last_of_ties]
    areas = np.nansum(np.diff(hits, axis=0, prepend=0) * _ratio(hits, flagged), axis=0)
    return np.where(hits[-1] < flagged[-1], np.minimum(_ratio(areas, hits[-1]), 1), np.nan)


def ranked_classes(target: Array, n_classes: int, positive: int | None = None) -> list[int]:
    """The classes that are scored one-vs-rest: the positive of two, or all that occur."""
    if n_classes == 2:
        return [1 if positive is None else positive]
    return np.unique(target).astype(int).tolist()


def average_precision(
    target: Array, predictions: Array, weights: Array, positive: int | None = None
) -> Array:
    areas = [
        [_mean_precision(outputs[:, label], target == label, weights) for outputs in predictions]
        for label in ranked_classes(target, predictions.shape[2], positive)
    ]
    return mean_of_defined(np.array(areas))


def unit_of(target: Array) -> float:
    """A power of two near the target's size, so that squares neither overflow nor vanish."""
    return float(np.ldexp(0.5, np.frexp(np.abs(target).max())[1]))


def rmse(target: Array, predictions: Array, weights: Array) -> Array:
    unit = unit_of(target)
    return np.sqrt(weighted_means(np.square((predictions[..., 0] - target) / unit), weights)) * unit


def r2(target: Array, predictions: Array, weights: Array) -> Array:
    unit = unit_of(target)
    centred = (target - np.median(target)) / unit
    mean, square = weighted_means(np.stack([centred, np.square(centred)]), weights)
    variance = np.where(square - mean**2 > 1e-14 * square, square - mean**2, 0.0)
    return 1 - _ratio(np.square(rmse(target, predictions, weights) / unit), variance)


def mean_loss(
    loss: str, target: Array, predictions: Array, weights: Array, scoring: Scoring = SQUARED_ERROR
) -> Array:
    return weighted_means(row_losses(loss, scoring, target, predictions[..., 0]), weights)


def best_constant(target: Array, weights: Array, level: float | None) -> float:
    """The quantile at this level, or without one the mean."""
    if level is None:
        return float(np.average(target, weights=weights))
    return float(weighted_quantile(target, level, weights))


def losses_of_constant(scoring: Scoring, target: Array, weights: Array) -> Array:
    """Each row's part in the deviance that `deviance_explained` takes as the whole."""
    loss = scoring.losses[0]
    constant = best_constant(target, weights, scoring.level_for(loss))
    return row_losses(loss, scoring, target, np.full(len(target), constant)) * bool(np.ptp(target))


def deviance_explained(
    target: Array, predictions: Array, weights: Array, scoring: Scoring
) -> Array:
    """Scikit-learn's D²."""
    wholes = [
        np.average(losses_of_constant(scoring, target, one), weights=one) if one.any() else 0
        for one in weights.T
    ]
    left = mean_loss(scoring.losses[0], target, predictions, weights, scoring)
    return 1 - _ratio(left, np.array(wholes))


def gini(target: Array, predictions: Array, weights: Array) -> Array:
    """The Gini coefficient of the rows in their predicted order, over that of their true order."""
    target = target / unit_of(target)

    def total(ranking: Array) -> list[float]:
        return [(concordances(target, ranking, one) * one).sum() for one in weights.T]

    totals = np.array(list(map(total, predictions[..., 0])))
    return np.clip(_ratio(totals, np.array(total(target))), -1, 1)


class Metric(NamedTuple):
    score: Callable[..., Array]  # a Scorer, once it has its `setting`
    sign: int  # 1 if higher is better
    bounds: tuple[float, float] = (0, 1)
    setting: str | None = None  # the further argument that it takes


CLASS_METRICS = {
    "accuracy": Metric(accuracy, 1),
    "balanced_accuracy": Metric(balanced_accuracy, 1),
    "auc": Metric(auc, 1),
    "log_loss": Metric(log_loss, -1, (0, -math.log(LEAST_PROBABILITY))),
    "brier": Metric(brier, -1, (0, 2)),
    "average_precision": Metric(average_precision, 1, setting="positive"),
}
NUMBER_METRICS = {
    "rmse": Metric(rmse, -1, (0, math.inf)),
    "r2": Metric(r2, 1, (-math.inf, 1)),
    **{
        str(loss): Metric(partial(mean_loss, loss), -1, (0, math.inf), "scoring")
        for loss in METRIC_OF_LOSS.values()
    },
    "deviance_explained": Metric(deviance_explained, 1, (-math.inf, 1), "scoring"),
    "gini": Metric(gini, 1, (-1, 1)),
}
METRICS = CLASS_METRICS | NUMBER_METRICS


def metrics_for(n_classes: int, scoring: Scoring = SQUARED_ERROR) -> list[str]:
    return list(CLASS_METRICS) if n_classes else scoring.metrics


def loss_metric(n_classes: int, scoring: Scoring) -> str:
    """The loss by which two models count as about equally good."""
    return "log_loss" if n_classes else scoring.loss


def bounds_of(metric: str, n_classes: int) -> tuple[float, float]:
    return (0, 1) if metric == "brier" and n_classes == 2 else METRICS[metric].bounds


def scorer_of(metric: str, positive: int | None, scoring: Scoring = SQUARED_ERROR) -> Scorer:
    score, _, _, setting = METRICS[metric]
    given = {"positive": positive, "scoring": scoring}
    return partial(score, **{setting: given[setting]}) if setting else score


def score_once(
    metric: str,
    target: Array,
    predictions: Array,
    weights: Array | None = None,
    positive: int | None = None,
    scoring: Scoring = SQUARED_ERROR,
) -> float:
    weights = np.ones(len(target)) if weights is None else weights
    scorer = scorer_of(metric, positive, scoring)
    return float(scorer(target, predictions[None], weights[:, None])[0, 0])
