"""The results of acting on a model, on the test rows: value, gains, cut-offs and ranges."""

import math

import numpy as np
from msgspec import Struct

from treeport.evaluate.decisions.cutoffs import GainsCurve
from treeport.evaluate.uncertainty.influence import mean_of
from treeport.evaluate.uncertainty.intervals import proportion_of
from treeport.evaluate.uncertainty.resampling import Units
from treeport.scores.decision import Cutoff, Decision
from treeport.scores.metrics import weighted_quantile
from treeport.scores.score import Score
from treeport.trees.compiled import Array

TOP = 0.1  # the proportion of the rows that the gains chart's sentence speaks of
_MOST_CUTOFFS = 200
ValueTable = Array | list[list[float]]  # actual class x predicted class


class CutoffRow(Struct):
    """A row of cutoffs.csv. Rows are counted by their weight."""

    threshold: float
    flagged: float
    caught: float
    missed: float
    false_alarms: float
    proportion_flagged: float
    recall: float
    precision: float
    lift: float
    value: float
    value_per_row: float
    chosen: bool


class RangeScores(Struct):
    coverage: Score
    width: float  # the median
    mean_width: float
    growth: float | None = None  # the factor on the latest test row's range, for its distance


def row_values(values: ValueTable, target: Array, answers: Array) -> Array:
    return np.asarray(values)[target.astype(np.intp), answers]


def value_score(
    values: ValueTable, target: Array, answers: Array, units: Units, weights: Array
) -> Score:
    """The mean value of a row, by a table of actual class x predicted class."""
    bounds = (np.min(values), np.max(values))
    return mean_of(row_values(values, target, answers), units, weights, bounds)


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 0 else math.nan


def cutoff_table(gains: GainsCurve, decision: Decision) -> list[CutoffRow]:
    """The rows of cutoffs.csv, from flagging no one to everyone, with the model's own cut-off."""
    assert decision.cutoff
    positive, chosen = decision.cutoff.positive, gains.index_of(decision.cutoff)
    indexes, n_rows = np.arange(len(gains.flagged)), gains.flagged[-1]
    if len(indexes) > _MOST_CUTOFFS:
        evenly = np.searchsorted(gains.flagged, np.linspace(0, n_rows, _MOST_CUTOFFS + 1))
        indexes = np.union1d(evenly, [chosen, indexes[-1]])
    values = np.full((2, 2), math.nan) if decision.values is None else np.array(decision.values)
    totals, missed = gains.value(values, positive), gains.missed

    def row(index: int, cutoff: Cutoff) -> CutoffRow:
        flagged, caught = float(gains.flagged[index]), float(gains.caught[index])
        recall = _ratio(caught, gains.caught[-1])
        return CutoffRow(
            threshold=cutoff.threshold if index or index == chosen else math.nan,
            flagged=flagged,
            caught=caught,
            missed=float(missed[index]),
            false_alarms=flagged - caught,
            proportion_flagged=_ratio(flagged, n_rows),
            recall=recall,
            precision=_ratio(caught, flagged),
            lift=_ratio(recall * n_rows, flagged),
            value=float(totals[index]),
            value_per_row=_ratio(totals[index], n_rows),
            chosen=index == chosen,
        )

    return [
        row(index, decision.cutoff if index == chosen else gains.cutoff_at(index, positive))
        for index in indexes.tolist()
    ]


def top_rows(gains: GainsCurve) -> tuple[float, float]:
    """The proportion of the positives in the top rows, and the lowest probability among those.

    Tied rows are taken as if at random.
    """
    top = TOP * gains.flagged[-1]
    recall = _ratio(np.interp(top, gains.flagged, gains.caught), gains.caught[-1])
    return recall, float(gains.lowest[np.searchsorted(gains.flagged, top)])


def caught_when_flagging_as(model: list[CutoffRow], other: list[CutoffRow]) -> float:
    """The proportion of the positives that one model catches in as many rows as another flags."""
    flagged = next(row.flagged for row in other if row.chosen)
    return float(np.interp(flagged, [row.flagged for row in model], [row.recall for row in model]))


def range_scores(target: Array, ends: Array, units: Units, weights: Array) -> RangeScores:
    low, high = ends
    return RangeScores(
        coverage=proportion_of(((low <= target) & (target <= high)) * 1.0, units, weights),
        width=float(weighted_quantile(high - low, 0.5, weights)),
        mean_width=float(np.average(high - low, weights=weights)),
    )
