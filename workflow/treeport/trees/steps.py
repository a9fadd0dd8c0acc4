"""The best step function for binned rows, by dynamic programming.

A bin's sums are its residuals and its hessians for each output, and then its number of rows. A
step scores the squared residuals over the hessians, as a leaf does, and each has a price.
"""

import numpy as np

from treeport.trees.compiled import Array, inline, kernel, subroutine


@kernel
def add_up(bins: Array, residuals: Array, hessians: Array, sums: Array) -> None:
    n_outputs = residuals.shape[1]
    for row in range(len(bins)):
        of_bin = sums[bins[row]]
        for output in range(n_outputs):
            of_bin[output] += residuals[row, output]
            of_bin[n_outputs + output] += hessians[row, output]
        of_bin[2 * n_outputs] += 1


@kernel
def subtract(bins: Array, changes: Array, hessians: Array, residuals: Array) -> None:
    """Updates the residuals for a change in each bin's points."""
    for row in range(len(bins)):
        for output in range(residuals.shape[1]):
            residuals[row, output] -= hessians[row, output] * changes[bins[row], output]


@inline
def _mean(cumulative: Array, start: int, stop: int, output: int) -> float:
    at = cumulative.shape[1] // 2 + output
    hessian = cumulative[stop, at] - cumulative[start, at]
    return (cumulative[stop, output] - cumulative[start, output]) / hessian if hessian > 0 else 0.0


@inline
def _score(cumulative: Array, start: int, stop: int, fewest: float) -> float:
    n_outputs, score = cumulative.shape[1] // 2, 0.0
    for output in range(n_outputs):
        total = cumulative[stop, output] - cumulative[start, output]
        score += total * _mean(cumulative, start, stop, output)
    n_rows = cumulative[stop, 2 * n_outputs] - cumulative[start, 2 * n_outputs]
    is_whole = stop - start == len(cumulative) - 1
    return score if n_rows >= fewest or is_whole else -np.inf


@kernel
def gain_of(sums: Array) -> float:
    """What these bins or lines score, beyond what they would as one."""
    n_outputs, gain = sums.shape[1] // 2, 0.0
    for output in range(n_outputs):
        total = weight = 0.0
        for line in range(len(sums)):
            residual, hessian = sums[line, output], sums[line, n_outputs + output]
            gain += residual * residual / hessian if hessian > 0 else 0.0
            total, weight = total + residual, weight + hessian
        gain -= total * total / weight if weight > 0 else 0.0
    return gain


@inline
def _is_turn(cumulative: Array, starts: Array, stop: int) -> bool:
    """Whether the last but one of the steps before `stop` is a peak or a dip."""
    end = starts[stop]
    start = starts[end]
    agreement = 0.0
    for output in range(cumulative.shape[1] // 2 if start else 0):
        middle = _mean(cumulative, start, end, output)
        before = _mean(cumulative, starts[start], start, output)
        agreement += (middle - before) * (_mean(cumulative, end, stop, output) - middle)
    return bool(agreement < 0)


@subroutine
def _cheapest_wiggle(cumulative: Array, price: float, starts: Array) -> int:
    """Where the later of the two steps ends that cost least to merge, or 0 if none is so cheap."""
    least, at, stop, was_turn = price, 0, len(cumulative) - 1, False
    while starts[stop] > 0:
        cut = starts[stop]
        is_turn, start = _is_turn(cumulative, starts, stop), starts[cut]
        loss = _score(cumulative, start, cut, 0.0) + _score(cumulative, cut, stop, 0.0)
        loss -= _score(cumulative, start, stop, 0.0)
        if (is_turn or was_turn) and loss < least:
            least, at = loss, stop
        stop, was_turn = cut, is_turn
    return at


@kernel
def merge_wiggles(cumulative: Array, price: float, starts: Array) -> None:
    """Merges a peak or a dip with a neighbour, for as long as one is not worth the price."""
    at = _cheapest_wiggle(cumulative, price, starts)
    while at:
        starts[at] = starts[starts[at]]
        at = _cheapest_wiggle(cumulative, price, starts)


@subroutine
def _best_steps(
    cumulative: Array, prices: Array, fewest: float, best: Array, starts: Array
) -> float:
    best[0], starts[0] = 0.0, 0
    for stop in range(1, len(cumulative)):
        top, at = -np.inf, 0
        for start in range(stop):
            score = best[start] - prices[start] + _score(cumulative, start, stop, fewest)
            if score > top:
                top, at = score, start
        best[stop], starts[stop] = top, at
    return best[len(cumulative) - 1]


@kernel
def best_steps(
    cumulative: Array, prices: Array, fewest: float, best: Array, starts: Array
) -> float:
    """The best score of steps with at least `fewest` rows, less the price of each one's first bin.

    `cumulative` starts with a row of zeros. `starts[stop]` becomes the first bin of the step that
    ends before `stop`, and `best` is scratch memory.
    """
    return _best_steps(cumulative, prices, fewest, best, starts)


@kernel
def best_bands(
    cumulative: Array,
    prices: Array,
    inner_prices: Array,
    fewest: float,
    band: Array,
    best: Array,
    starts: Array,
) -> float:
    """The same for two columns: bands of the first, each with its own best steps of the second.

    `cumulative` is so along both. A band's price comes on top of those of its steps. `best` and
    `starts` have a line for the bands, and one of scratch memory like `band`.
    """
    best[0, 0] = 0.0
    for stop in range(1, len(cumulative)):
        top, at = -np.inf, 0
        for start in range(stop):
            for inner in range(len(band)):
                for part in range(band.shape[1]):
                    band[inner, part] = (
                        cumulative[stop, inner, part] - cumulative[start, inner, part]
                    )
            if band[len(band) - 1, band.shape[1] - 1] >= fewest:
                score = best[0, start] - prices[start]
                score += _best_steps(band, inner_prices, fewest, best[1], starts[1])
                if score > top:
                    top, at = score, start
        best[0, stop], starts[0, stop] = top, at
    return best[0, len(cumulative) - 1]
