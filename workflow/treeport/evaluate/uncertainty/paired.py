"""The 95% interval of the difference between two models' scores on the same rows.

A score varies as the sum of its rows' influences does. So a difference varies as the sum of the
differences in influence, in which whatever is hard for both models cancels out.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treeport.evaluate.uncertainty.influence import UNBOUNDED, skewed_ends
from treeport.evaluate.uncertainty.intervals import (
    effective_units,
    placements,
    precision_influence,
)
from treeport.evaluate.uncertainty.number_intervals import gini_influence, left_and_whole
from treeport.evaluate.uncertainty.resampling import Units, t_quantile
from treeport.scores.metrics import (
    brier_losses,
    log_losses,
    ranked_classes,
    unit_of,
)
from treeport.scores.row_losses import row_losses
from treeport.scores.score import Score
from treeport.scores.scoring import PROPORTION_BELOW, Scoring
from treeport.trees.compiled import Array

FEWEST_ROWS = 10


class Influence(NamedTuple):
    """How far each row moves a score."""

    of_row: Array
    classes: Sequence[Array] = ()  # masks, if the score rests on these rows above all
    step: float = 0.0  # what one more right answer adds, if the score counts them


def on_mean(values: Array, weights: Array) -> Influence:
    return Influence((values - np.average(values, weights=weights)) * (weights / weights.sum()))


def on_proportion(right: Array, weights: Array, among: Array | None = None) -> Influence:
    parts = weights if among is None else weights * among
    step = float(np.square(parts / parts.sum()).sum())
    return Influence(on_mean(right, parts).of_row, [] if among is None else [among], step)


def _on_explained(left: Array, whole: Array, weights: Array) -> Influence:
    total = (whole * weights).sum()
    return Influence(((left * weights).sum() / total * whole - left) * weights / total)


def on_number_score(
    metric: str, target: Array, predicted: Array, weights: Array, scoring: Scoring
) -> Influence:
    if metric == "rmse":
        unit = unit_of(target)
        squares = np.square((predicted - target) / unit)
        root = math.sqrt(np.average(squares, weights=weights))
        return Influence(on_mean(squares, weights).of_row / (2 * root or 1) * unit)
    if metric in ("r2", "deviance_explained"):
        return _on_explained(*left_and_whole(metric, target, predicted, weights, scoring), weights)
    if metric == "gini":
        return Influence(gini_influence(target, predicted, weights), [target > target.min()])
    if metric == PROPORTION_BELOW:
        return on_proportion((target <= predicted) * 1.0, weights)
    return on_mean(row_losses(metric, scoring, target, predicted), weights)


def on_class_score(
    metric: str, target: Array, outputs: Array, answers: Array, weights: Array, positive: int | None
) -> Influence:
    right = (answers == target).astype(float)
    if losses := {"log_loss": log_losses, "brier": brier_losses}.get(metric):
        return on_mean(losses(target, outputs), weights)
    if of_ranking := {"auc": placements, "average_precision": precision_influence}.get(metric):
        labels = ranked_classes(target, outputs.shape[1], positive)
        parts = (of_ranking(outputs[:, label], target == label, weights) for label in labels)
        rarer = [min(target == label, target != label, key=np.count_nonzero) for label in labels]
        return Influence(sum(parts, np.zeros(len(target))) / len(labels), rarer)
    if metric == "balanced_accuracy":
        classes = [target == label for label in np.unique(target)]
        recalls = [on_proportion(right, weights, rows) for rows in classes]
        of_row = np.mean([recall.of_row for recall in recalls], axis=0)
        return Influence(of_row, classes, max(recall.step for recall in recalls) / len(classes))
    among = {
        "accuracy": None,
        "sensitivity": target == positive,
        "specificity": target != positive,
        "precision": answers == positive,
    }
    return on_proportion(right, weights, among[metric])


def _sample_size(classes: Sequence[Array], units: Units, weights: Array) -> float:
    """The number of units behind the variance of a mean over classes, after Satterthwaite."""
    if not classes:
        return units.n_units
    variances = 1 / np.array(effective_units(list(classes), units, weights))
    return float(variances.sum() ** 2 / np.power(variances, 3).sum())


def paired_difference(
    difference: float, old: Influence, new: Influence, units: Units, weights: Array
) -> Score:
    """`difference` is the new score less the old."""
    n_units = min(_sample_size(side.classes, units, weights) for side in (old, new))
    if len(weights) < FEWEST_ROWS or not units.are_enough or n_units < 2:
        return Score(difference)
    unit = unit_of(influence := new.of_row - old.of_row)
    influence, step = influence / unit, max(old.step, new.step) / unit
    low, high = skewed_ends(0.0, influence, units, weights, UNBOUNDED)
    # Where the models part on only a few rows, those may all favour one of them by chance. So one
    # more such row counts on each side, as in Bonett and Price's interval for paired proportions.
    squares = np.square(units.totals(influence))
    variance = float(squares.sum())
    typical = max(float(np.square(squares).sum()) / (variance or 1), step**2)
    margin = max(
        t_quantile(math.inf) * math.sqrt(variance + 2 * typical),
        t_quantile(n_units - 1) * math.sqrt(variance * n_units / (n_units - 1)),
    )
    below, above = np.maximum([-low, high], margin) * unit
    return Score(difference, float(difference - below), float(difference + above))
