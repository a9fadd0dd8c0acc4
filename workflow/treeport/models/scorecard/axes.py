"""The bins between which a scorecard may put a step. A number's bins end at round numbers."""

from typing import NamedTuple

import numpy as np

from treeport.limits import FEWEST_ROWS
from treeport.trees.compiled import Array, frozen

MISSING, RARE = 0, 1  # bins; the second is that of rare and unseen categories
_PRICE_OF_A_DIGIT = 0.12  # as a proportion of a line's price
_MANTISSAS = np.tile([10.0, 5.0, 2.0], 17)
_EXPONENTS = -np.repeat(np.arange(17), 3)


class Axis(NamedTuple):
    column: int
    bins: Array  # of each row
    prices: Array  # of a step that starts at each bin, relative to that at a very round number
    thresholds: Array | None = None  # of a number: the highest value of each bin but the last
    of_level: Array | None = None  # of a category: the bin of each level

    @property
    def n_bins(self) -> int:
        return len(self.prices)


def roundest(low: Array, high: Array) -> tuple[Array, Array]:
    """For each interval, the roundest number from `low` to below `high`, and its digits."""
    size = np.maximum(np.abs(low), np.abs(high))
    exponents = np.clip(np.floor(np.log10(size))[:, None] + _EXPONENTS, -300, 300)
    # Powers of ten are exact only as whole numbers, so a small one divides.
    up, down = 10.0 ** np.maximum(exponents, 0), 10.0 ** np.maximum(-exponents, 0)
    with np.errstate(over="ignore"):
        multiples = np.floor(low[:, None] * down / up / _MANTISSAS)
        below, above = ((multiples + more) * _MANTISSAS * up / down for more in (0, 1))
    numbers = np.where(below >= low[:, None], below, above)
    numbers = np.column_stack([numbers, low])  # which always fits
    first = ((low[:, None] <= numbers) & (numbers < high[:, None])).argmax(axis=1)
    return numbers[np.arange(len(low)), first] + 0.0, first / 3


def _of_numbers(column: int, values: Array, most: int) -> Axis:
    known = np.sort(values[~np.isnan(values)])
    marks = known[np.append(True, known[1:] != known[:-1])[: len(known)]]
    if len(marks) > most:
        # Closer together in the tails, where few rows can span much of the effect.
        even = np.linspace(0, 1, most)
        levels = (even + np.square(np.sin(even * np.pi / 2))) / 2
        marks = np.unique(known[np.round(levels * (len(known) - 1)).astype(np.intp)])
    thresholds, digits = roundest(marks[:-1], marks[1:])
    bins = np.where(np.isnan(values), MISSING, 1 + np.searchsorted(thresholds, values))
    extra = _PRICE_OF_A_DIGIT * np.minimum(digits - digits.min(initial=np.inf), 4)
    return Axis(column, frozen(bins, np.uint16), 1 + np.append([0, 0], extra), thresholds)


def _of_categories(column: int, values: Array, n_levels: int, most: int) -> Axis:
    codes = np.where(np.isnan(values), -1, np.minimum(values, n_levels)).astype(np.intp) + 1
    counts = np.bincount(codes, minlength=n_levels + 2)[1:-1]
    fewest = min(FEWEST_ROWS, counts.max())
    kept = np.argsort(-counts, kind="stable")[: min(np.sum(counts >= max(fewest, 1)), most)]
    of_level = np.full(n_levels, RARE)
    of_level[np.sort(kept)] = RARE + 1 + np.arange(len(kept))
    bins = np.concatenate([[MISSING], of_level, [RARE]])[codes]
    return Axis(column, frozen(bins, np.uint16), np.ones(2 + len(kept)), of_level=of_level)


def axis_of(X: Array, n_levels: Array, column: int, most: int, most_categories: int) -> Axis:
    values = np.ascontiguousarray(X[:, column])
    if n_levels[column]:
        return _of_categories(column, values, n_levels[column], most_categories)
    return _of_numbers(column, values, most)
