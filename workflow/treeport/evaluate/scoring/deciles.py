"""Actual against predicted values, in ten parts of the test rows that the predictions rank."""

import math

import numpy as np
from msgspec import Struct

from treeport.evaluate.uncertainty.influence import UNBOUNDED, mean_of
from treeport.evaluate.uncertainty.intervals import wilson
from treeport.evaluate.uncertainty.resampling import Units, efficiency
from treeport.limits import FEWEST_ROWS
from treeport.scores.metrics import best_constant, weighted_quantile
from treeport.scores.score import Score
from treeport.trees.compiled import Array

N_DECILES = 10


class Decile(Struct):
    predicted: float  # the mean
    actual: Score  # the mean, or the quantile that the model predicts


def _quantile_of(values: Array, level: float, units: Units, weights: Array) -> Score:
    levels = wilson(level, units.n_units * efficiency(units.totals(weights)))
    ends = weighted_quantile(values, np.array([level, levels.low, levels.high]), weights)
    return Score(*map(float, ends))


def _mean_of(values: Array, units: Units, weights: Array, least: float) -> Score:
    if not np.ptp(values):  # rows without a claim do not show that there can be none
        return Score(float(values[0]))
    return mean_of(values, units, weights, (0, math.inf) if least >= 0 else UNBOUNDED)


def deciles(
    target: Array, predicted: Array, units: Units, weights: Array, level: float | None
) -> list[Decile]:
    """From the lowest predictions up, each a tenth of the weight. Too few rows give none.

    Tied rows are shared among their tenths, so that the rows' order in the file plays no part.
    """
    if len(target) < N_DECILES * FEWEST_ROWS:
        return []
    ranks = np.unique(predicted, return_inverse=True)[1]
    sizes = np.bincount(ranks, weights) * (N_DECILES / weights.sum())
    ends, found = np.cumsum(sizes), []
    for decile in range(N_DECILES):
        inside = np.minimum(ends, decile + 1) - np.maximum(ends - sizes, decile)
        parts = np.where(inside > 1e-9 * sizes, inside / sizes, 0.0)[ranks]
        rows = np.flatnonzero(parts)
        among = units.take(rows), (weights * parts)[rows]
        if level is None:
            actual = _mean_of(target[rows], *among, target.min())
        else:
            actual = _quantile_of(target[rows], level, *among)
        found.append(Decile(best_constant(predicted[rows], among[1], None), actual))
    return found
