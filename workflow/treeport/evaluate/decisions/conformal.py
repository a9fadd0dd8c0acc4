"""Chooses a regression's range from its out-of-fold errors.

Tables of factors say how large a row's error tends to be. The errors, divided by those factors,
then give the range's ends as in split conformal prediction.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs
from scipy import special

from treeport.dataset.dataset import Dataset
from treeport.evaluate.folds.out_of_fold import PooledFolds
from treeport.models.fitted.ranges import COVERAGE, Ranges, Widening, steps_of
from treeport.scores.metrics import unit_of, weighted_quantile
from treeport.trees.compiled import Array

_MOST_STEPS, _MOST_CATEGORIES, _MOST_COLUMNS = 10, 30, 3
_PRIOR_ROWS = 10  # a step's factor is pulled towards 1 as if by this many rows
# The chance of a table for something that says nothing about the errors.
_FALSE_BY_PREDICTION, _FALSE_BY_COLUMN = 0.1, 0.01
_LEAST_EXPLAINED = 0.005  # of the errors' variance, by a column that is worth a table
_PARTS = 5
_ROWS_TO_LEAN = 300  # fewer cannot show that a range should reach further to one side
_FAIR = 0.87  # the coverage that each third of the predictions should have
_POWERS = (1, 0.75, 0.5, 0.25, 0)
_AS_WIDE = 1.01  # the rows cannot show a smaller difference
_OF_TIME = 0.6  # of the variance of the rows' ranks in time
_IF_TREND_TURNS = 0.75  # of an even range's reach, which each side keeps with a split in time
_LOW_TAILS = (0.01, 0.02, 0.035, 0.05, 0.065, 0.08, 0.09)


def _quantiles(values: Array, levels: Array | float, weights: Array) -> Array:
    return weighted_quantile(values, np.clip(levels, 0, 1), weights)


class _Steps(NamedTuple):
    column: int | None
    edges: list[float]
    of_row: Array

    def totals(self, values: Array) -> Array:
        return np.bincount(self.of_row, values, len(self.edges) + 2)


class Ahead(NamedTuple):
    """What more is known of each prediction with a split in time."""

    factors: Array  # on its range, for how far ahead it was made
    ranks: list[Array]  # in time: of its row, and of the last row that its fold learned from

    def tells_the_time(self, steps: _Steps) -> bool:
        """Whether each bin is one stretch of the past, whose errors say nothing of later rows."""
        counts = np.maximum(steps.totals(np.ones(len(steps.of_row))), 1)
        return any(
            np.var((steps.totals(ranks) / counts)[steps.of_row]) > _OF_TIME * np.var(ranks)
            for ranks in self.ranks
        )


def _number_steps(column: int | None, values: Array, n_rows: float) -> _Steps:
    """Quantile bins of a number. More rows get more bins."""
    n_steps = int(np.clip(math.sqrt(n_rows) / 4, 2, _MOST_STEPS))
    known, edges = values[np.isfinite(values)], list[float]()
    if len(known):
        levels = np.arange(1, n_steps) / n_steps
        found = np.unique(np.quantile(known, levels, method="lower"))
        # Predictions recur, and a query or the page may round one otherwise in its last digit.
        edges = (found + 1e-13 * np.abs(found) * (column is None)).tolist()
    return _Steps(column, edges, steps_of(edges, values).astype(np.uint8))


def _column_steps(pool: PooledFolds, dataset: Dataset, n_rows: float) -> list[_Steps]:
    by_column = []
    for index in dataset.cleaning.used:
        column, values = dataset.cleaning.columns[index], dataset.values[pool.rows, index]
        if not column.has_levels:
            by_column.append(_number_steps(index, values, n_rows))
        elif len(column.levels) <= _MOST_CATEGORIES:
            edges = [code + 0.5 for code in range(len(column.levels))]
            by_column.append(_Steps(index, edges, steps_of(edges, values).astype(np.uint8)))
    return by_column


def _relative(sizes: Array, weights: Array) -> Array:
    """The errors' sizes scaled to a mean of 1, and capped so that outliers set no factor."""
    capped = np.minimum(sizes, np.quantile(sizes, 0.99))
    mean = np.average(capped, weights=weights)
    return capped / mean if mean > 0 else np.ones(len(sizes))


def _factors(steps: _Steps, sizes: Array, counts: Array) -> Array:
    """Each bin's mean error, shrunk towards 1. `counts` are the rows' effective sizes."""
    return (steps.totals(sizes * counts) + _PRIOR_ROWS) / (steps.totals(counts) + _PRIOR_ROWS)


def _most_telling(
    candidates: list[_Steps], sizes: Array, counts: Array, false_alarms: float
) -> _Steps | None:
    """The binning whose errors differ most, if a chi-squared test finds that significant."""
    variance, best, most = np.average(np.square(sizes - 1), weights=counts), None, 0.0
    deviations = (sizes - 1) * counts
    for steps in candidates if variance > 0 else []:
        in_step = steps.totals(counts)
        degrees = np.count_nonzero(in_step) - 1
        between = (np.square(steps.totals(deviations)) / (in_step + _PRIOR_ROWS)).sum() / variance
        is_clear = degrees and special.chdtrc(degrees, between) < false_alarms / len(candidates)
        if is_clear and between - degrees > max(most, _LEAST_EXPLAINED * counts.sum()):
            best, most = steps, between - degrees
    return best


def _widenings(
    pool: PooledFolds, dataset: Dataset, errors: Array, n_rows: float, ahead: Ahead | None
) -> tuple[list[Widening], Array]:
    """The tables of factors, and each row's scale, cross-fitted so that no error sets its own."""
    counts, part = pool.weights * (n_rows / pool.weights.sum()), pool.units % _PARTS
    widenings, scale = list[Widening](), np.ones(len(errors))

    def add_one_of(candidates: list[_Steps], false_alarms: float) -> _Steps | None:
        candidates = [steps for steps in candidates if not (ahead and ahead.tells_the_time(steps))]
        sizes = _relative(np.abs(errors) / scale, counts)
        if steps := _most_telling(candidates, sizes, counts, false_alarms):
            factors = _factors(steps, sizes, counts)
            widenings.append(Widening(steps.column, steps.edges, factors.tolist()))
            by_part = [_factors(steps, sizes, counts * (part != out)) for out in range(_PARTS)]
            scale[:] *= np.array(by_part)[part, steps.of_row]
        return steps

    add_one_of([_number_steps(None, pool.outputs[:, 0], n_rows)], _FALSE_BY_PREDICTION)
    columns = _column_steps(pool, dataset, n_rows)
    for _ in range(_MOST_COLUMNS):
        if not (taken := add_one_of(columns, _FALSE_BY_COLUMN)):
            break
        columns = [steps for steps in columns if steps is not taken]
    return widenings, scale


class _Trial(NamedTuple):
    """A range, and how it does on the out-of-fold predictions."""

    ranges: Ranges
    mean_width: float
    worst_third: float  # its coverage, of the thirds of the predictions


class _Conformal:
    def __init__(self, pool: PooledFolds, dataset: Dataset, ahead: Ahead | None) -> None:
        self._pool, self._predictions, self._unit = pool, pool.outputs[:, 0], unit_of(pool.target)
        self._is_in_time = ahead is not None
        self._by_distance = by_distance = ahead.factors if ahead else np.ones(len(pool.rows))
        self._errors = (pool.target / self._unit - self._predictions / self._unit) / by_distance
        self._n_rows = pool.n_effective_for(_relative(np.abs(self._errors), pool.weights))
        self._widenings, self._scale = _widenings(pool, dataset, self._errors, self._n_rows, ahead)
        self._stops_at_zero = bool(dataset.target[: dataset.n_train].min() >= 0)
        order = np.argsort(self._predictions, kind="stable")
        self._thirds = np.array_split(order, min(3, len(order)))
        self._level = COVERAGE * (1 + 1 / self._n_rows)

    def _half(self, scores: Array) -> float:
        return float(_quantiles(np.abs(scores), self._level, self._pool.weights))

    @cached_property
    def constant_width(self) -> float:
        by_distance = np.average(self._by_distance, weights=self._pool.weights)
        return 2 * self._half(self._errors) * float(by_distance)

    def _trial(self, ranges: Ranges, scale: Array) -> _Trial:
        target, weights = self._pool.target, self._pool.weights
        low, high = ranges.scaled(scale * self._by_distance, self._predictions)
        inside = (low <= target) & (target <= high)
        width = np.average(high / self._unit - low / self._unit, weights=weights)
        coverages = [np.average(inside[rows], weights=weights[rows]) for rows in self._thirds]
        return _Trial(ranges, float(width), min(coverages))

    def narrowest(self, power: float) -> _Trial:
        """The best range with every factor raised to `power`. It may be asymmetric."""
        scale = self._scale**power
        scores = self._errors / scale
        ends = np.full((1, 2), self._half(scores))
        if self._n_rows >= _ROWS_TO_LEAN:
            levels = np.add.outer(_LOW_TAILS, [0, self._level])
            ends = np.vstack([ends, _quantiles(scores, levels, self._pool.weights) * [-1, 1]])
            if self._is_in_time:
                ends = np.maximum(ends, _IF_TREND_TURNS * ends[0])
        widenings = [
            structs.replace(widening, factors=[factor**power for factor in widening.factors])
            for widening in self._widenings
            if power
        ]
        trials = [
            self._trial(Ranges(below, above, widenings, self._stops_at_zero), scale)
            for below, above in np.clip(ends * self._unit, 0, np.finfo(float).max).tolist()
        ]
        return min(trials, key=lambda trial: (max(_FAIR - trial.worst_third, 0), trial.mean_width))


def choose_ranges(
    pool: PooledFolds | None, dataset: Dataset, ahead: Ahead | None = None
) -> Ranges | None:
    """The most adaptive range that is on average no wider than a constant one.

    A constant range can give up on a few very noisy rows, so full factors may cost width.
    """
    if pool is None:
        return None
    conformal, trials = _Conformal(pool, dataset, ahead), list[_Trial]()
    for power in _POWERS:
        trial = conformal.narrowest(power)
        if trials and trial.worst_third < min(_FAIR, trials[0].worst_third):
            continue
        trials.append(trial)
        if trial.mean_width <= conformal.constant_width * _AS_WIDE:
            break
    return min(trials, key=lambda trial: trial.mean_width).ranges
