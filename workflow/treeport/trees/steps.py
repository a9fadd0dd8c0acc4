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
def _score(cumulative: Array, start: int, stop: int, fewest: float) -> float:
    n_outputs, score = cumulative.shape[1] // 2, 0.0
    for output in range(n_outputs):
        total = cumulative[stop, output] - cumulative[start, output]
        hessian = cumulative[stop, n_outputs + output] - cumulative[start, n_outputs + output]
        score += total * total / hessian if hessian > 0 else 0.0
    n_rows = cumulative[stop, 2 * n_outputs] - cumulative[start, 2 * n_outputs]
    is_whole = stop - start == len(cumulative) - 1
    return score if n_rows >= fewest or is_whole else -np.inf


@subroutine
def _best_steps(
    cumulative: Array, prices: Array, fewest: float, best: Array, starts: Array
) -> float:
    best[0] = 0.0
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
