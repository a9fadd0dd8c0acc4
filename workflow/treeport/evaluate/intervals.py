"""Scores on held-out rows, each with its 95% interval."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

from treeport.evaluate.resampling import TAILS, Units, t_quantile
from treeport.scores.decision import decide
from treeport.scores.metrics import metrics_for, score_once, unit_of
from treeport.scores.score import Score, Scores
from treeport.trees.compiled import Array

_DRAWS = 2000
_FEW_UNITS = 20  # of one class; so few cannot show how much that class varies
_Z = float(special.ndtri(TAILS[1]))


def wilson(proportion: float, n_rows: float) -> Score:
    """scipy's takes only whole counts, and grouped rows count for a fraction."""
    pull = _Z**2 / n_rows
    centre, half = (
        proportion + pull / 2,
        math.sqrt(pull * proportion * (1 - proportion) + pull**2 / 4),
    )
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return Score(proportion, min(max(low, 0), proportion), max(min(high, 1), proportion))


def _variance(influence: Array, units: Units) -> float:
    """Of a score that is the sum of its rows' influences: what drawing whole units would give."""
    if not units.are_enough:
        return math.nan
    widening = (t_quantile(units.n_units - 1) / _Z) ** 2 * units.n_units / (units.n_units - 1)
    return float(np.square(units.totals(influence)).sum() * widening)


def _as_proportion(value: float, influence: Array, units: Units, classes: list[Array]) -> Score:
    """Wilson's interval for as many independent rows as would give the same variance.

    The value is a mean over the `classes`, each a mask of its rows.
    """
    variance = _variance(influence, units)
    if math.isnan(variance) or math.isnan(value):
        return Score(value)
    n_rows = _combined([int(own.sum()) for own in classes])
    counts = [units.count(own) for own in classes]
    if variance < 1e-24 or not 0 < value < 1:  # all right or all wrong shows no spread at all
        return wilson(value, min(n_rows * units.n_units / len(influence), _combined(counts)))
    most = _combined(counts) if min(counts) < min(_FEW_UNITS, units.n_units / 2) else n_rows
    return wilson(value, min(value * (1 - value) / variance, most))


def _combined(counts: Sequence[float]) -> float:
    """The size of one sample that is as precise as the mean of samples of these sizes."""
    return len(counts) ** 2 / sum(1 / count for count in counts)


def proportion_of(right: Array, among: Array, units: Units) -> Score:
    """The proportion of the rows `among` that are `right`."""
    n_rows = int(among.sum())
    if not n_rows:
        return Score(math.nan)
    proportion = float(right[among].mean())
    if units.are_rows:
        return wilson(proportion, n_rows)
    return _as_proportion(proportion, (right - proportion) * among / n_rows, units, [among])


def _balanced_accuracy(target: Array, right: Array, units: Units) -> Score:
    labels = np.unique(target, return_inverse=True)[1]
    counts = np.bincount(labels)
    recalls = np.bincount(labels, right) / counts
    influence = (right - recalls[labels]) / counts[labels] / len(counts)
    return _as_proportion(
        recalls.mean(), influence, units, [labels == label for label in range(len(counts))]
    )


def _placements(scores: Array, positive: Array) -> Array:
    """Each row's influence on the AUC, as in DeLong's method."""
    overall, influence = stats.rankdata(scores), np.empty(len(scores))
    for own, sign in ((positive, 1), (~positive, -1)):
        beaten = (overall[own] - stats.rankdata(scores[own])) / np.count_nonzero(~own)
        influence[own] = sign * (beaten - beaten.mean()) / len(beaten)
    return influence


def auc_of(value: float, target: Array, outputs: Array, labels: list[int], units: Units) -> Score:
    """DeLong's interval for the mean AUC of these classes, taken on the logit scale."""
    if math.isnan(value):
        return Score(value)
    influence = np.mean(
        [_placements(outputs[:, label], target == label) for label in labels], axis=0
    )
    variance = _variance(influence, units)
    rarer = [min(target == label, target != label, key=np.count_nonzero) for label in labels]
    if not 0 < value < 1 or (variance < 1e-24 and np.ptp(outputs, axis=0).any()):
        return _as_proportion(value, influence, units, rarer)
    half = _Z * math.sqrt(variance) / (value * (1 - value))
    low, high = special.expit(special.logit(value) + np.array([-half, half]))
    counts = [units.count(own) for own in rarer]
    if half > 0 and min(counts) < min(_FEW_UNITS, units.n_units / 2):
        # A row's place among the other class varies about half as much as a yes or no does.
        at_least = wilson(value, 2 * _combined(counts))
        low, high = min(low, at_least.low), max(high, at_least.high)
    return Score(value, min(low, value), max(high, value))


def _ratio_bounds(top: Array, bottom: Array, units: Units, draws: Array) -> Array:
    """The studentised bootstrap for sum(top) / sum(bottom). It follows a skew in the errors."""
    top, bottom = units.totals(top), units.totals(bottom)
    terms = np.stack([top, bottom, top * top, top * bottom, bottom * bottom])
    sums = np.einsum("tu,ud->td", terms, np.column_stack([np.ones(units.n_units), draws]))
    with np.errstate(all="ignore"):
        ratio = sums[0] / sums[1]
        error = np.sqrt(sums[2] - 2 * ratio * sums[3] + ratio**2 * sums[4]) / sums[1]
        pivots = (ratio[1:] - ratio[0]) / error[1:]
    pivots = pivots[np.isfinite(pivots)]
    if len(pivots) < _DRAWS / 2 or not units.are_enough:
        return np.full(2, 0.0 if ratio[0] == 0 else math.nan)
    return np.maximum(ratio[0] - error[0] * np.quantile(pivots, TAILS[::-1]), 0.0)


def _number_scores(
    values: dict[str, float], target: Array, outputs: Array, units: Units, seed: int
) -> Scores:
    units, unit = units.pooled(), unit_of(target)
    draws, ones = units.draws(_DRAWS, np.random.default_rng(seed)), np.ones(len(target))
    errors, spread = (
        np.abs(outputs[:, 0] - target) / unit,
        np.square((target - target.mean()) / unit),
    )
    bounds = {
        "rmse": np.sqrt(_ratio_bounds(errors**2, ones, units, draws)) * unit,
        "mae": _ratio_bounds(errors, ones, units, draws) * unit,
        "r2": 1 - _ratio_bounds(errors**2, spread, units, draws)[::-1],
    }
    return {
        name: Score(value, np.minimum(bounds[name][0], value), np.maximum(bounds[name][1], value))
        for name, value in values.items()
    }


def scores_with_intervals(
    target: Array,
    outputs: Array,
    units: Units,
    seed: int,
    positive: int | None = None,
    answers: Array | None = None,
) -> Scores:
    """`answers` are the model's decisions. By default they are the most probable classes."""
    n_classes = outputs.shape[1]
    if n_classes == 1:
        values = {name: score_once(name, target, outputs) for name in metrics_for(0)}
        return _number_scores(values, target, outputs, units, seed)
    answers = decide(outputs) if answers is None else answers
    right = (answers == target).astype(float)
    labels = [1] if n_classes == 2 else np.unique(target).astype(int).tolist()
    scores = {
        "accuracy": proportion_of(right, np.ones(len(target), bool), units),
        "balanced_accuracy": _balanced_accuracy(target, right, units),
        "auc": auc_of(score_once("auc", target, outputs), target, outputs, labels, units),
    }
    if positive is not None:
        among = {
            "sensitivity": target == positive,
            "specificity": target != positive,
            "precision": answers == positive,
        }
        scores |= {name: proportion_of(right, rows, units) for name, rows in among.items()}
    return scores


def baseline_outputs(train_target: Array, n_classes: int, n_rows: int) -> Array:
    """Always the training rows' class proportions, and so their majority, or their mean."""
    if not n_classes:
        return np.full((n_rows, 1), train_target.mean())
    proportions = np.bincount(train_target.astype(np.intp), minlength=n_classes) / len(train_target)
    return np.tile(proportions, (n_rows, 1))
