"""What acting on a model comes to on the test rows: value, gains, cut-offs and ranges."""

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


def row_values(values: Array | list[list[float]], target: Array, answers: Array) -> Array:
    return np.asarray(values)[target.astype(np.intp), answers]


def value_score(
    values: Array | list[list[float]], target: Array, answers: Array, units: Units, weights: Array
) -> Score:
    """The mean value of a row, by a table of actual class x predicted class."""
    bounds = (np.min(values), np.max(values))
    return mean_of(row_values(values, target, answers), units, weights, bounds)


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 0 else math.nan


def cutoff_table(sweep: GainsCurve, decision: Decision) -> list[CutoffRow]:
    """From flagging no one to flagging everyone, with the model's own cut-off among them."""
    assert decision.cutoff
    positive, chosen = decision.cutoff.positive, sweep.place_of(decision.cutoff)
    places, n_rows = np.arange(len(sweep.flagged)), sweep.flagged[-1]
    if len(places) > _MOST_CUTOFFS:
        evenly = np.searchsorted(sweep.flagged, np.linspace(0, n_rows, _MOST_CUTOFFS + 1))
        places = np.union1d(evenly, [chosen, places[-1]])
    values = np.full((2, 2), math.nan) if decision.values is None else np.array(decision.values)
    totals, missed = sweep.value(values, positive), sweep.missed

    def row(place: int, cutoff: Cutoff) -> CutoffRow:
        flagged, caught = float(sweep.flagged[place]), float(sweep.caught[place])
        recall = _ratio(caught, sweep.caught[-1])
        return CutoffRow(
            threshold=cutoff.threshold if place or place == chosen else math.nan,
            flagged=flagged,
            caught=caught,
            missed=float(missed[place]),
            false_alarms=flagged - caught,
            proportion_flagged=_ratio(flagged, n_rows),
            recall=recall,
            precision=_ratio(caught, flagged),
            lift=_ratio(recall * n_rows, flagged),
            value=float(totals[place]),
            value_per_row=_ratio(totals[place], n_rows),
            chosen=place == chosen,
        )

    return [
        row(place, decision.cutoff if place == chosen else sweep.cutoff_at(place, positive))
        for place in places.tolist()
    ]


def caught_in_top(sweep: GainsCurve) -> float:
    """The proportion of the positives in the top rows. Tied rows are taken as if at random."""
    return _ratio(np.interp(TOP * sweep.flagged[-1], sweep.flagged, sweep.caught), sweep.caught[-1])


def threshold_of_top(sweep: GainsCurve) -> float:
    """The lowest probability among the top rows."""
    return float(sweep.lowest[np.searchsorted(sweep.flagged, TOP * sweep.flagged[-1])])


def caught_when_flagging_as(own: list[CutoffRow], other: list[CutoffRow]) -> float:
    """The proportion of the positives that one model catches in as many rows as another flags."""
    flagged = next(row.flagged for row in other if row.chosen)
    return float(np.interp(flagged, [row.flagged for row in own], [row.recall for row in own]))


def range_scores(
    target: Array, low: Array, high: Array, units: Units, weights: Array
) -> RangeScores:
    is_inside = ((low <= target) & (target <= high)).astype(float)
    return RangeScores(
        coverage=proportion_of(is_inside, np.ones(len(target), bool), units, weights),
        width=float(weighted_quantile(high - low, 0.5, weights)),
        mean_width=float(np.average(high - low, weights=weights)),
    )
