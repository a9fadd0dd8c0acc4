"""Merges a term's bins into the lines that are worth their price."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from treeport.models.scorecard.axes import MISSING, Axis
from treeport.trees.compiled import Array
from treeport.trees.steps import best_bands, best_steps, merge_wiggles

_POWER_STEPS = 4


class Prices(NamedTuple):
    """What a line must gain, in the units of the scores."""

    line: float
    category_set: float
    turn: float  # for a step at which a curve changes direction
    fewest_rows: float


def parts_of(sums: Array) -> tuple[Array, Array, Array]:
    """The residuals, the hessians and the numbers of rows in these sums."""
    n_outputs = sums.shape[-1] // 2
    return sums[..., :n_outputs], sums[..., n_outputs:-1], sums[..., -1]


def means_of(sums: Array) -> Array:
    residuals, hessians, _ = parts_of(sums)
    return residuals / np.where(hessians > 0, hessians, np.inf)


def scores_of(sums: Array) -> Array:
    return (parts_of(sums)[0] * means_of(sums)).sum(axis=-1)


def by_line(lines: Array, sums: Array) -> Array:
    totals = np.zeros((lines.max() + 1, sums.shape[-1]))
    np.add.at(totals, lines, sums)
    return totals


def _cumulative(sums: Array) -> Array:
    totals = np.zeros((len(sums) + 1, *sums.shape[1:]))
    np.cumsum(sums, axis=0, out=totals[1:])
    return totals


def _numbered(starts: Array, n_bins: int) -> Array:
    """Each bin's step, from the kernels' trail of first bins."""
    is_first, stop = np.zeros(n_bins, np.intp), n_bins
    while stop := starts[stop]:
        is_first[stop] = 1
    return np.cumsum(is_first)


def _steps(sums: Array, prices: Array, fewest: float, turn: float = 0.0) -> Array:
    cumulative, starts = _cumulative(sums), np.empty(len(sums) + 1, np.int64)
    best_steps(cumulative, prices, fewest, np.empty(len(starts)), starts)
    merge_wiggles(cumulative, turn, starts)
    return _numbered(starts, len(sums))


def _order_of_categories(residuals: Array, hessians: Array) -> Array:
    """Along the direction in which they differ most. Both arrays are categories x anything."""
    weights = hessians.sum(axis=1, keepdims=True)
    means = residuals / np.where(hessians > 0, hessians, np.inf)
    if means.shape[1] > 1:
        overall = residuals.sum(axis=0) / np.maximum(hessians.sum(axis=0), 1e-300)
        means = (means - overall) * hessians / np.maximum(weights, 1e-300)
        scaled = means * np.sqrt(weights)
        direction = scaled[np.square(scaled).sum(axis=1).argmax()]
        for _ in range(_POWER_STEPS):
            direction = np.einsum("cv,c->v", scaled, np.einsum("cv,v->c", scaled, direction))
            direction /= np.abs(direction).max() or 1
        means = np.einsum("cv,v->c", means, direction)[:, None]
    return np.argsort(means[:, 0], kind="stable")


def monotone(sums: Array, direction: float) -> Array:
    """The sums, with residuals whose means never go against the direction. One output only."""
    means, hessians = means_of(sums)[:, 0], np.maximum(sums[:, 1], 1e-300)
    fitted = isotonic_regression(means, weights=hessians, increasing=direction > 0).x
    return np.column_stack([fitted * sums[:, 1], sums[:, 1:]])


def _with_the_rest(lines: Array, placed: Array, sums: Array, least_gain: float) -> Array:
    """Gives a line to the bins that are not `placed`: missing values, and bins without rows."""
    totals, all_lines = by_line(lines, sums[placed]), np.empty(len(sums), np.intp)
    all_lines[:], all_lines[placed] = totals[:, -1].argmax(), lines
    if sums[MISSING, -1] and placed[0] != MISSING:
        alone = scores_of(totals) + scores_of(sums[MISSING]) - scores_of(totals + sums[MISSING])
        all_lines[MISSING] = len(totals) if alone.min() >= least_gain else alone.argmin()
    return all_lines


def lines_of_column(
    axis: Axis, sums: Array, prices: Prices, direction: float = 0, keeps_missing: bool = True
) -> Array:
    """Each bin's line. With `keeps_missing`, enough missing values get a line of their own."""
    if axis.thresholds is None:
        placed = 1 + np.flatnonzero(sums[1:, -1])
        if not len(placed):
            return np.zeros(len(sums), np.intp)
        placed = placed[_order_of_categories(*parts_of(sums[placed])[:2])]
        lines = _steps(sums[placed], np.full(len(placed), prices.category_set), prices.fewest_rows)
    else:
        placed, known = np.arange(1, len(sums)), sums[1:]
        if not known[:, -1].any():
            return np.zeros(len(sums), np.intp)
        known = monotone(known, direction) if direction else known
        turn = 0.0 if direction else prices.turn
        lines = _steps(known, axis.prices[1:] * prices.line, prices.fewest_rows, turn)
    is_enough = sums[MISSING, -1] >= prices.fewest_rows
    least_gain = np.inf if not is_enough else -np.inf if keeps_missing else prices.line
    return _with_the_rest(lines, placed, sums, least_gain)


def _in_order(axis: Axis, sums: Array) -> Array:
    """The bins of a pair's axis that have rows, in the order in which they may be merged."""
    present = np.flatnonzero(sums[..., -1].any(axis=1))
    if axis.thresholds is not None:
        return present
    residuals, hessians, _ = (part.reshape(len(present), -1) for part in parts_of(sums[present]))
    return present[_order_of_categories(residuals, hessians)]


def bands_of_pair(outer: Axis, inner: Axis, sums: Array, prices: Prices) -> tuple[Array, float]:
    """Each outer bin's band, and about how much the bands' cells score beyond their price.

    `sums` are outer x inner bins.
    """
    across, down = _in_order(outer, sums), _in_order(inner, sums.swapaxes(0, 1))
    cumulative = _cumulative(_cumulative(sums[across][:, down].swapaxes(0, 1)).swapaxes(0, 1))
    longest = max(len(across), len(down)) + 1
    best, starts = np.empty((2, longest)), np.zeros((2, longest), np.int64)
    band_prices, step_prices = outer.prices[across] - 1, inner.prices[down]
    score = best_bands(
        cumulative,
        band_prices * prices.line,
        step_prices * prices.line,
        prices.fewest_rows,
        np.empty(cumulative.shape[1:]),
        best,
        starts,
    )
    numbered, bands = _numbered(starts[0], len(across)), np.zeros(outer.n_bins, np.intp)
    bands[:] = np.bincount(numbered, sums[across, :, -1].sum(axis=1)).argmax()
    bands[across] = numbered
    return bands, score - float(scores_of(cumulative[-1, -1]))


def lines_of_pair(inner: Axis, bands: Array, sums: Array, prices: Prices) -> Array:
    """Each cell's line, numbered band by band."""
    in_bands = by_line(bands, sums.reshape(len(bands), -1)).reshape(-1, *sums.shape[1:])
    lines = np.array([lines_of_column(inner, one, prices, keeps_missing=False) for one in in_bands])
    counts = lines.max(axis=1) + 1
    return (lines + (np.cumsum(counts) - counts)[:, None])[bands]
