"""Each row's part in the scores of a regression, as scikit-learn defines them."""

import numpy as np
from scipy import special

from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array

# A deviance has no value where 0 or less is predicted for a target above 0. Such a prediction
# counts as this proportion of the mean target.
LEAST_PREDICTION = 1e-3


def _deviances(target: Array, predicted: Array, power: float) -> Array:
    if target.min() < 0 or (power == 2 and target.min() == 0):
        return np.full(np.broadcast_shapes(target.shape, predicted.shape), np.nan)
    least = np.where(target > 0, LEAST_PREDICTION * target.mean(), 0.0)
    predicted = np.where(predicted > 0, predicted, least)
    ratio = target / np.where(predicted > 0, predicted, 1.0)
    if power == 1:
        halves = special.xlogy(ratio, ratio) - ratio + 1
    elif power == 2:
        halves = ratio - np.log(ratio) - 1
    else:
        halves = (ratio ** (2 - power) / (2 - power) - ratio) / (1 - power) + 1 / (2 - power)
    return 2 * np.maximum(halves, 0) * predicted ** (2 - power)


def row_losses(loss: str, scoring: Scoring, target: Array, predicted: Array) -> Array:
    """For one of `scoring.losses`. They are all NaN if the loss does not take such a target."""
    if power := scoring.deviance_power(loss):
        return _deviances(target, predicted, power)
    under = target - predicted
    if loss == "mae":
        return np.abs(under)
    return np.maximum(scoring.quantile * under, (scoring.quantile - 1) * under)


def concordances(target: Array, ranking: Array, weights: Array) -> Array:
    """For each row: by how much its target exceeds those ranked lower, and falls short of the rest.

    That is the weighted mean, over all other rows, of the difference in target times the sign of
    the difference in `ranking`. Tied rows add nothing.
    """
    ranks = np.unique(ranking, return_inverse=True)[1]

    def lower_less_higher(values: Array) -> Array:
        totals = np.bincount(ranks, values)
        return (2 * np.cumsum(totals) - totals - totals.sum())[ranks]

    centred, parts = target - np.median(target), weights / weights.sum()
    return centred * lower_less_higher(parts) - lower_less_higher(parts * centred)
