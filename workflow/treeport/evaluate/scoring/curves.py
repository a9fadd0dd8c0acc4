"""The points of the diagnostic plots, from test rows."""

import numpy as np
from msgspec import Struct
from scipy import sparse, stats
from sklearn import metrics

from treeport.evaluate.uncertainty.intervals import auc_of
from treeport.evaluate.uncertainty.resampling import TAILS, Units
from treeport.scores.metrics import score_once
from treeport.scores.score import Score
from treeport.trees.compiled import Array

_MOST_POINTS = 400
_MOST_DOTS = 3000
_BAND_DRAWS = 400
_WEIGHT_STEPS = 2**20
_BAND_GRID = np.linspace(0, 1, 101)


class ClassCurves(Struct):
    """One class against the rest. Each curve is its x and its y."""

    auc: Score
    roc: tuple[Array, Array]
    band: tuple[Array, Array, Array]  # with a low and a high y
    precision_recall: list[Array]
    base_rate: float
    calibration: list[Array]


class ResidualSample(Struct):
    actual: Array
    predicted: Array

    @classmethod
    def of(cls, target: Array, outputs: Array, seed: int) -> "ResidualSample":
        rows = np.random.default_rng(seed).permutation(len(target))[:_MOST_DOTS]
        return cls(target[rows], outputs[rows, 0])


def _thinned(*curves: Array) -> list[Array]:
    kept = np.unique(np.linspace(0, len(curves[0]) - 1, _MOST_POINTS).round().astype(int))
    return [curve[kept] for curve in curves]


def _band(
    scores: Array, positive: Array, units: Units, seed: int, weights: Array
) -> tuple[Array, Array, Array]:
    """At each false positive rate, the range of the middle 95% of bootstrapped ROC curves."""
    units = units.pooled()
    (edges,) = _thinned(np.unique(-scores))
    steps, shape = np.searchsorted(edges, -scores), (len(edges), units.n_units)
    draws = units.draws(_BAND_DRAWS, np.random.default_rng(seed))
    rates = []
    for rows in (~positive, positive):
        whole = np.round(weights[rows] / weights[rows].max() * _WEIGHT_STEPS)
        counts = sparse.csr_array((whole, (steps[rows], units.of_row[rows])), shape)
        passed = np.cumsum(counts @ draws, axis=0)  # whole numbers, so exact in any order
        rates.append(np.vstack([np.zeros(_BAND_DRAWS), passed]).T)
    curves = [
        np.interp(_BAND_GRID, false / false[-1], true / true[-1])
        for false, true in zip(*rates, strict=True)
        if false[-1] and true[-1]
    ]
    low, high = np.quantile(curves, TAILS, axis=0)
    return _BAND_GRID, low, high


def _calibration(scores: Array, positive: Array, weights: Array) -> list[Array]:
    """Mean probabilities and observed proportions, in even bins that never part a tie."""
    n_bins = int(np.clip(len(scores) // 25, 3, 10))
    bins = ((stats.rankdata(scores) - 0.5) * n_bins / len(scores)).astype(int)
    totals = np.bincount(bins, weights)
    return [
        np.bincount(bins, values * weights)[totals > 0] / totals[totals > 0]
        for values in (scores, positive)
    ]


def class_curves(
    target: Array, outputs: Array, label: int, units: Units, seed: int, weights: Array | None = None
) -> ClassCurves | None:
    """One class's curves, or None unless the test rows have both that class and others."""
    scores, positive = outputs[:, label], target == label
    if positive.all() or not positive.any():
        return None
    weights = np.ones(len(target)) if weights is None else weights
    precision, recall, _ = metrics.precision_recall_curve(positive, scores, sample_weight=weights)
    roc = metrics.roc_curve(positive, scores, sample_weight=weights)
    false_rates, true_rates = _thinned(*roc[:2])
    area = score_once("auc", positive, np.column_stack([1 - scores, scores]), weights)
    return ClassCurves(
        auc=auc_of(area, target, outputs, [label], units, weights),
        roc=(false_rates, true_rates),
        band=_band(scores, positive, units, seed, weights),
        precision_recall=_thinned(recall, precision),
        base_rate=float(np.average(positive, weights=weights)),
        calibration=_calibration(scores, positive, weights),
    )
