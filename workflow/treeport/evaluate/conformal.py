"""Chooses a regression's range from its out-of-fold errors.

Tables of factors say how large a row's error tends to be. The errors, divided by those factors,
then give the range's ends as in split conformal prediction.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from treeport.dataset.dataset import Dataset
from treeport.evaluate.out_of_fold import Pool
from treeport.models.ranges import COVERAGE, Ranges, Widening, steps_of
from treeport.scores.metrics import unit_of
from treeport.trees.compiled import Array

_MOST_STEPS, _MOST_CATEGORIES, _MOST_COLUMNS = 10, 30, 3
_PRIOR_ROWS = 10  # a step's factor is pulled towards 1 as if by this many rows
_FALSE_ALARMS = 0.01  # the chance of taking a column that says nothing about the errors
_LEAST_EXPLAINED = 0.005  # of the errors' variance, by a column that is worth a table
_PARTS = 5
_ROWS_TO_LEAN = 300  # fewer cannot show that a range should reach further to one side
_LOW_TAILS = (0.01, 0.02, 0.035, 0.05, 0.065, 0.08, 0.09)


def _quantiles(values: Array, levels: Array | float, weights: Array) -> Array:
    return np.quantile(values, np.clip(levels, 0, 1), weights=weights, method="inverted_cdf")


class _Steps(NamedTuple):
    column: int | None
    edges: list[float]
    of_row: Array

    def totals(self, values: Array) -> Array:
        return np.bincount(self.of_row, values, len(self.edges) + 2)


def _number_steps(column: int | None, values: Array, n_rows: float) -> _Steps:
    """Of about equal size, and more of them with more rows."""
    n_steps = int(np.clip(math.sqrt(n_rows) / 4, 2, _MOST_STEPS))
    known, edges = values[np.isfinite(values)], list[float]()
    if len(known):
        levels = np.arange(1, n_steps) / n_steps
        edges = np.unique(np.quantile(known, levels, method="lower")).tolist()
    return _Steps(column, edges, steps_of(edges, values).astype(np.uint8))


def _column_steps(pool: Pool, dataset: Dataset) -> list[_Steps]:
    found, n_rows = [], pool.n_effective
    for place in dataset.cleaning.used:
        column, values = dataset.cleaning.columns[place], dataset.values[pool.rows, place]
        if not column.has_levels:
            found.append(_number_steps(place, values, n_rows))
        elif len(column.levels) <= _MOST_CATEGORIES:
            edges = [code + 0.5 for code in range(len(column.levels))]
            found.append(_Steps(place, edges, steps_of(edges, values).astype(np.uint8)))
    return found


def _relative(sizes: Array, weights: Array) -> Array:
    """With a mean of 1, and capped so that a few wild errors do not set a factor."""
    capped = np.minimum(sizes, np.quantile(sizes, 0.99))
    mean = np.average(capped, weights=weights)
    return capped / mean if mean > 0 else np.ones(len(sizes))


def _factors(steps: _Steps, sizes: Array, counts: Array) -> Array:
    """`counts` says how much of an independent row each entry is."""
    return (steps.totals(sizes * counts) + _PRIOR_ROWS) / (steps.totals(counts) + _PRIOR_ROWS)


def _most_telling(candidates: list[_Steps], sizes: Array, counts: Array) -> _Steps | None:
    """The column whose steps differ most in their errors, if chance does not explain that."""
    variance, best, most = np.average(np.square(sizes - 1), weights=counts), None, 0.0
    deviations = (sizes - 1) * counts
    for steps in candidates if variance > 0 else []:
        in_step = steps.totals(counts)
        degrees = np.count_nonzero(in_step) - 1
        between = (np.square(steps.totals(deviations)) / (in_step + _PRIOR_ROWS)).sum() / variance
        is_clear = degrees and special.chdtrc(degrees, between) < _FALSE_ALARMS / len(candidates)
        if is_clear and between - degrees > max(most, _LEAST_EXPLAINED * counts.sum()):
            best, most = steps, between - degrees
    return best


def _widenings(pool: Pool, dataset: Dataset, errors: Array) -> tuple[list[Widening], Array]:
    """Also each row's scale by factors that other rows set, so that no error shrinks itself."""
    counts = pool.weights * (pool.n_effective / pool.weights.sum())
    candidates, part = _column_steps(pool, dataset), pool.units % _PARTS
    steps: _Steps | None = _number_steps(None, pool.outputs[:, 0], pool.n_effective)
    widenings, scale = list[Widening](), np.ones(len(errors))
    sizes = _relative(np.abs(errors), counts)
    while steps and len(widenings) <= _MOST_COLUMNS:
        factors = _factors(steps, sizes, counts)
        widenings.append(Widening(steps.column, steps.edges, factors.tolist()))
        by_part = [_factors(steps, sizes, counts * (part != one)) for one in range(_PARTS)]
        scale *= np.array(by_part)[part, steps.of_row]
        sizes = _relative(np.abs(errors) / scale, counts)
        candidates = [other for other in candidates if other is not steps]
        steps = _most_telling(candidates, sizes, counts)
    return widenings, scale


def choose_ranges(pool: Pool | None, dataset: Dataset) -> Ranges | None:
    if pool is None:
        return None
    predictions, unit, n_rows = pool.outputs[:, 0], unit_of(pool.target), pool.n_effective
    errors = pool.target / unit - predictions / unit
    widenings, scale = _widenings(pool, dataset, errors)
    scores, level = errors / scale, COVERAGE * (n_rows + 1) / n_rows
    stops_at_zero = bool(dataset.target[: dataset.n_train].min() >= 0)

    def reaching(below: float, above: float) -> Ranges:
        ends = (float(min(max(end, 0.0) * unit, np.finfo(float).max)) for end in (below, above))
        return Ranges(next(ends), next(ends), widenings, stops_at_zero)

    def mean_width(ranges: Ranges) -> float:
        low, high = ranges.scaled(scale, predictions)
        return float(np.average(high / unit - low / unit, weights=pool.weights))

    half = float(_quantiles(np.abs(scores), level, pool.weights))
    options = [reaching(half, half)]
    if n_rows >= _ROWS_TO_LEAN:
        tails = np.array(_LOW_TAILS)
        lows, highs = _quantiles(scores, np.stack([tails, tails + level]), pool.weights)
        options += map(reaching, -lows, highs)
    return min(options, key=mean_width)
