"""How large a regression's errors are on the test rows, and where they are largest."""

import math
from typing import NamedTuple

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.dataset.subgroups import Subgrouping, find_subgroups
from treeport.evaluate.scoring.model_scores import Predictions
from treeport.limits import FEWEST_ROWS
from treeport.models.fitted.model import Model
from treeport.scores.metrics import weighted_quantile
from treeport.table.columns.column import NUMBER, Column
from treeport.trees.compiled import Array

_ROWS_TO_STAND_OUT, _MOST_PLACES = 20, 5
_WORTH_NAMING = 1.25  # times the mean error


class ErrorSlice(NamedTuple):
    """The errors on some of the test rows. With too few rows, only their count is given."""

    column: str
    value: str
    rows: int
    error: float = math.nan  # the mean size
    bias: float = math.nan  # the mean of the prediction less the actual value
    width: float | None = None  # of the median range
    coverage: float | None = None


class ErrorSpread(NamedTuple):
    half: float  # of the errors are no larger than this
    nine_tenths: float
    bias: float
    by_prediction: list[ErrorSlice]
    worst: list[ErrorSlice]  # for each column, the value with the largest errors, if they stand out


def _parts(
    groups: Subgrouping, predicted: Predictions, target: Array, weights: Array
) -> list[ErrorSlice]:
    parts = []
    for index, label in enumerate(groups.labels):
        rows = groups.of_row == index
        if rows.sum() < FEWEST_ROWS:
            parts.append(ErrorSlice(groups.column, label, int(rows.sum())))
            continue
        in_slice, actual, weight = predicted.take(rows), target[rows], weights[rows]
        errors, width, coverage = in_slice.outputs[:, 0] - actual, None, None
        if in_slice.ends is not None:
            low, high = in_slice.ends
            width = float(weighted_quantile(high - low, 0.5, weight))
            coverage = float(np.average((low <= actual) & (actual <= high), weights=weight))
        size = float(np.average(np.abs(errors), weights=weight))
        bias = float(np.average(errors, weights=weight))
        parts.append(ErrorSlice(groups.column, label, int(rows.sum()), size, bias, width, coverage))
    return parts


def error_spread(model: Model, dataset: Dataset, columns: list[str]) -> ErrorSpread:
    """Summarise the test errors, and look in `columns` for the values where they are largest."""
    test = dataset.test
    values, target, weights = dataset.values[test], dataset.target[test], dataset.weights[test]
    predicted = Predictions.by(model, values, threads=1)
    errors = predicted.outputs[:, 0] - target
    usual, worst = np.average(np.abs(errors), weights=weights), []
    for index, column in enumerate(dataset.cleaning.columns):
        if column.name in columns:
            groups = find_subgroups(column, dataset.later_levels[index], values[:, index])
            parts = _parts(groups, predicted, target, weights)
            large = [part for part in parts if part.rows >= _ROWS_TO_STAND_OUT]
            worst += sorted(large, key=lambda part: part.error)[-1:]
    worst = [part for part in worst if part.error > _WORTH_NAMING * usual]
    bands = find_subgroups(Column("prediction", NUMBER), [], predicted.outputs[:, 0], digits=4)
    return ErrorSpread(
        half=float(weighted_quantile(np.abs(errors), 0.5, weights)),
        nine_tenths=float(weighted_quantile(np.abs(errors), 0.9, weights)),
        bias=float(np.average(errors, weights=weights)),
        by_prediction=_parts(bands, predicted, target, weights),
        worst=sorted(worst, key=lambda part: -part.error)[:_MOST_PLACES],
    )
