"""The points of the diagnostic plots, from test rows."""

import numpy as np
from msgspec import Struct
from scipy import stats
from sklearn import metrics

from treeport.evaluate.intervals import auc_of
from treeport.evaluate.resampling import TAILS, Units
from treeport.scores.metrics import score_once
from treeport.scores.score import Score
from treeport.trees.compiled import Array

_MOST_POINTS = 400
_MOST_DOTS = 3000
_BAND_DRAWS = 400
_BAND_GRID = np.linspace(0, 1, 101)


class ClassCurves(Struct):
    """One class against the rest. Each curve is its x and its y."""

    auc: Score
    roc: tuple[Array, Array]
    band: tuple[Array, Array, Array]  # with a low and a high y
    precision_recall: list[Array]
    base_rate: float
    calibration: list[Array]


class Dots(Struct):
    actual: Array
    predicted: Array


def _thinned(*curves: Array) -> list[Array]:
    kept = np.unique(np.linspace(0, len(curves[0]) - 1, _MOST_POINTS).round().astype(int))
    return [curve[kept] for curve in curves]


def _band(scores: Array, positive: Array, units: Units, seed: int) -> tuple[Array, Array, Array]:
    """At each false positive rate, the range of the middle 95% of bootstrapped ROC curves."""
    units = units.pooled()
    (edges,) = _thinned(np.unique(-scores))
    cells = np.searchsorted(edges, -scores) * units.n_units + units.of_row
    draws = units.draws(_BAND_DRAWS, np.random.default_rng(seed))
    rates = []
    for own in (~positive, positive):
        counts = np.bincount(cells[own], minlength=len(edges) * units.n_units).reshape(
            len(edges), -1
        )
        passed = np.cumsum(counts @ draws, axis=0)  # whole numbers, so exact in any order
        rates.append(np.vstack([np.zeros(_BAND_DRAWS), passed]).T)
    curves = [
        np.interp(_BAND_GRID, false / false[-1], true / true[-1])
        for false, true in zip(*rates, strict=True)
        if false[-1] and true[-1]
    ]
    low, high = np.quantile(curves, TAILS, axis=0)
    return _BAND_GRID, low, high


def _calibration(scores: Array, positive: Array) -> list[Array]:
    """Mean probabilities and observed proportions, in even bins that never part a tie."""
    n_bins = int(np.clip(len(scores) // 25, 3, 10))
    bins = ((stats.rankdata(scores) - 0.5) * n_bins / len(scores)).astype(int)
    counts = np.bincount(bins)
    return [
        np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (scores, positive)
    ]


def class_curves(
    target: Array, outputs: Array, label: int, units: Units, seed: int
) -> ClassCurves | None:
    """None unless the test rows have both the class and others."""
    scores, positive = outputs[:, label], target == label
    if positive.all() or not positive.any():
        return None
    precision, recall, _ = metrics.precision_recall_curve(positive, scores)
    false_rates, true_rates = _thinned(*metrics.roc_curve(positive, scores)[:2])
    area = score_once("auc", positive, np.column_stack([1 - scores, scores]))
    return ClassCurves(
        auc=auc_of(area, target, outputs, [label], units, np.ones(len(target))),
        roc=(false_rates, true_rates),
        band=_band(scores, positive, units, seed),
        precision_recall=_thinned(recall, precision),
        base_rate=positive.mean(),
        calibration=_calibration(scores, positive),
    )


def residual_dots(target: Array, outputs: Array, seed: int) -> Dots:
    rows = np.random.default_rng(seed).permutation(len(target))[:_MOST_DOTS]
    return Dots(target[rows], outputs[rows, 0])
