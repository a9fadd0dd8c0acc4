"""Scores on held-out rows, each with its 95% interval."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from treeport.evaluate.uncertainty.influence import mean_of, skewed_ends
from treeport.evaluate.uncertainty.number_intervals import number_scores
from treeport.evaluate.uncertainty.resampling import TAILS, Units, efficiency, t_quantile
from treeport.scores.decision import decide
from treeport.scores.metrics import (
    LEAST_PROBABILITY,
    METRICS,
    bounds_of,
    brier_losses,
    log_losses,
    ranked_classes,
    score_once,
)
from treeport.scores.score import Score, Scores
from treeport.scores.scoring import PROPORTION_BELOW, SQUARED_ERROR, Scoring
from treeport.trees.compiled import Array

_FEW_UNITS = 20  # of one class; so few cannot show how much that class varies
# The most independent pairs that the rarer class counts for in an AUC, on related or weighted rows.
_PAIRS_OF_A_UNIT, _PAIRS_OF_A_ROW = 10, 4
_UNSURE_AT_THE_TOP = 4  # units; the first few in a ranking sway precision more than they show
_Z = float(special.ndtri(TAILS[1]))


def wilson(proportion: float, n_rows: float) -> Score:
    """Wilson's interval. scipy's takes only whole counts, and effective sizes are fractions."""
    pull = _Z**2 / n_rows
    centre = proportion + pull / 2
    half = math.sqrt(pull * proportion * (1 - proportion) + pull**2 / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    return Score(proportion, min(max(low, 0), proportion), max(min(high, 1), proportion))


def _variance(influence: Array, units: Units) -> float:
    """The cluster-robust variance of a score that is the sum of its rows' influences."""
    if not units.are_enough:
        return math.nan
    widening = (t_quantile(units.n_units - 1) / _Z) ** 2 * units.n_units / (units.n_units - 1)
    return float(np.square(units.totals(influence)).sum() * widening)


def _as_proportion(
    value: float, influence: Array, units: Units, classes: list[Array], weights: Array
) -> Score:
    """Wilson's interval for as many independent rows as would give the same variance.

    The value is a mean over the `classes`, each a mask of its rows.
    """
    variance = _variance(influence, units)
    if math.isnan(variance) or math.isnan(value):
        return Score(value)
    n_rows = _effective_rows(classes, weights)
    counts = effective_units(classes, units, weights)
    if variance < 1e-24 or not 0 < value < 1:  # all right or all wrong shows no spread at all
        return wilson(value, min(n_rows * units.n_units / len(influence), _combined(counts)))
    most = _combined(counts) if min(counts) < min(_FEW_UNITS, units.n_units / 2) else n_rows
    return wilson(value, min(value * (1 - value) / variance, most))


def _effective_rows(classes: list[Array], weights: Array) -> float:
    return _combined([rows.sum() * efficiency(weights[rows]) for rows in classes])


def effective_units(classes: list[Array], units: Units, weights: Array) -> list[float]:
    return [units.count(rows) * efficiency(weights[rows]) for rows in classes]


def _combined(counts: Sequence[float]) -> float:
    """The size of one sample that is as precise as the mean of samples of these sizes."""
    return len(counts) ** 2 / sum(1 / count for count in counts)


def proportion_of(right: Array, units: Units, weights: Array, among: Array | bool = True) -> Score:
    """The proportion of the rows `among` that are `right`."""
    among = among & (weights > 0)
    if not among.any():
        return Score(math.nan)
    proportion = float(np.average(right[among], weights=weights[among]))
    if units.are_rows and np.ptp(weights[among]) == 0:
        return wilson(proportion, int(among.sum()))
    influence = (right - proportion) * among * weights / weights[among].sum()
    return _as_proportion(proportion, influence, units, [among], weights)


def _balanced_accuracy(target: Array, right: Array, units: Units, weights: Array) -> Score:
    labels = np.unique(target, return_inverse=True)[1]
    totals = np.bincount(labels, weights)
    recalls = np.bincount(labels, right * weights) / totals
    influence = (right - recalls[labels]) * weights / totals[labels] / len(totals)
    classes = [labels == label for label in range(len(totals))]
    return _as_proportion(recalls.mean(), influence, units, classes, weights)


def placements(scores: Array, positive: Array, weights: Array) -> Array:
    """Each row's influence on the AUC, as in DeLong's method."""
    ranks, influence = np.unique(scores, return_inverse=True)[1], np.empty(len(scores))
    for rows, sign in ((positive, 1), (~positive, -1)):
        others = np.bincount(ranks, weights * ~rows)
        beaten = ((np.cumsum(others) - others / 2) / others.sum())[ranks[rows]]
        parts = weights[rows] / weights[rows].sum()
        influence[rows] = sign * (beaten - np.average(beaten, weights=weights[rows])) * parts
    return influence


def auc_of(
    value: float, target: Array, outputs: Array, labels: list[int], units: Units, weights: Array
) -> Score:
    """DeLong's interval for the mean AUC of these classes, taken on the logit scale."""
    if math.isnan(value):
        return Score(value)
    influence = np.mean(
        [placements(outputs[:, label], target == label, weights) for label in labels], axis=0
    )
    variance = _variance(influence, units)
    rarer = [min(target == label, target != label, key=np.count_nonzero) for label in labels]
    if not 0 < value < 1 or (variance < 1e-24 and np.ptp(outputs, axis=0).any()):
        return _as_proportion(value, influence, units, rarer, weights)
    half = _Z * math.sqrt(variance) / (value * (1 - value))
    low, high = special.expit(special.logit(value) + np.array([-half, half]))
    counts = effective_units(rarer, units, weights)
    if variance >= 1e-24 and min(counts) < min(_FEW_UNITS, units.n_units / 2):
        # A row's place among the other class varies about half as much as a yes or no does.
        at_least = wilson(value, 2 * _combined(counts))
        low, high = min(low, at_least.low), max(high, at_least.high)
    if not units.are_rows or np.ptp(weights) > 0:
        # Near 1, a few groups or heavy rows hold nearly all the pairs that are ranked wrongly.
        skewed = skewed_ends(value, influence, units, weights, (0, 1))
        low, high = min(low, skewed[0]), max(high, skewed[1])
        if variance >= 1e-24:  # and the test rows may have none of those
            n_rows = _effective_rows(rarer, weights)
            n_pairs = max(_PAIRS_OF_A_UNIT * _combined(counts), _PAIRS_OF_A_ROW * n_rows)
            low = min(low, wilson(value, n_pairs).low)
    return Score(value, min(low, value), max(high, value))


def precision_influence(scores: Array, positive: Array, weights: Array) -> Array:
    """Each row's influence on the average precision: its own precision, and that of those below."""
    ranks = np.unique(-scores, return_inverse=True)[1]
    hits, flagged = np.bincount(ranks, weights * positive), np.cumsum(np.bincount(ranks, weights))
    precision = np.cumsum(hits) / flagged
    gain, cost = (np.cumsum((terms / flagged)[::-1])[::-1] for terms in (hits, hits * precision))
    excess = precision - np.average(precision, weights=hits)
    return (positive * (excess + gain)[ranks] - cost[ranks]) * weights / hits.sum()


def _average_precision(
    target: Array, outputs: Array, positive: int | None, units: Units, weights: Array
) -> Score:
    """Wilson's interval for as many rows as would give the same variance."""
    value = score_once("average_precision", target, outputs, weights, positive)
    if math.isnan(value) or not units.are_enough:
        return Score(value)
    labels = ranked_classes(target, outputs.shape[1], positive)
    classes = [target == label for label in labels]
    influences = [
        precision_influence(outputs[:, label], target == label, weights) for label in labels
    ]
    influence = np.mean(influences, axis=0)
    variance = _variance(influence, units)
    if value > 1 - 1e-12 or variance < 1e-24:
        return _as_proportion(value, np.zeros(len(target)), units, classes, weights)
    # It cannot rest on more successes than there are positive rows.
    most = _effective_rows(classes, weights) / value
    n_units = _combined(effective_units(classes, units, weights))
    variance *= 1 + _UNSURE_AT_THE_TOP / n_units
    return wilson(value, min(value * (1 - value) / variance, most))


def _log_loss(target: Array, outputs: Array, units: Units, weights: Array) -> Score:
    losses, most = log_losses(target, outputs), METRICS["log_loss"].bounds[1]
    score = mean_of(losses, units, weights, (0, most))
    high = score.high
    # A row whose class was ruled out costs dearly, and other test rows may have more than these.
    if (rules_out := outputs.min(axis=1) <= LEAST_PROBABILITY).any():
        misses = proportion_of((losses >= most) * 1.0, units, weights, rules_out)
        unseen = (misses.high - misses.value) * np.average(rules_out, weights=weights) * most
        high = np.maximum(high, score.value + unseen)
    return Score.within(score.value, *np.clip([score.low, high], 0, most))


def _brier(target: Array, outputs: Array, units: Units, weights: Array) -> Score:
    most = bounds_of("brier", outputs.shape[1])[1]
    score = mean_of(brier_losses(target, outputs), units, weights, (0, most))
    # However small the losses that were seen, a sure answer may be wrong in other rows.
    n_tried = len(target) if score.value else units.n_units
    high = np.maximum(score.high, wilson(0, n_tried * efficiency(weights)).high)
    return Score.within(score.value, *np.clip([score.low, high], 0, most))


def scores_with_intervals(
    target: Array,
    outputs: Array,
    units: Units,
    seed: int,
    positive: int | None = None,
    answers: Array | None = None,
    weights: Array | None = None,
    scoring: Scoring = SQUARED_ERROR,
) -> Scores:
    """All of a task's scores. `answers` are the predicted classes, by default the most probable.

    Only the ratios of the rows' `weights` matter: a heavy row is still one observation.
    """
    n_classes = outputs.shape[1]
    answers = decide(outputs) if answers is None else answers
    weights = np.ones(len(target)) if weights is None else weights / weights.max()
    if not (kept := weights > 0).all():
        target, outputs, answers = target[kept], outputs[kept], answers[kept]
        weights, units = weights[kept], units.take(kept)
    if n_classes == 1:
        scores = number_scores(target, outputs, units, seed, weights, scoring)
        if "pinball" in scores:
            scores[PROPORTION_BELOW] = proportion_of((target <= answers) * 1.0, units, weights)
        return scores
    right = (answers == target).astype(float)
    labels = ranked_classes(target, n_classes)
    area = score_once("auc", target, outputs, weights)
    scores = {
        "accuracy": proportion_of(right, units, weights),
        "balanced_accuracy": _balanced_accuracy(target, right, units, weights),
        "auc": auc_of(area, target, outputs, labels, units, weights),
        "log_loss": _log_loss(target, outputs, units, weights),
        "brier": _brier(target, outputs, units, weights),
        "average_precision": _average_precision(target, outputs, positive, units, weights),
    }
    if positive is not None:
        among = {
            "sensitivity": target == positive,
            "specificity": target != positive,
            "precision": answers == positive,
        }
        scores |= {name: proportion_of(right, units, weights, rows) for name, rows in among.items()}
    return scores
