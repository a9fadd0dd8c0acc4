"""Bins each column into bytes for the histograms, once for all of a table's boosters."""

from collections import deque
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.encode import category_rank
from treeport.trees.nodes import midpoint
from treeport.trees.threads import in_order, slices, useful_threads

MISSING_BIN, MOST_BINS = 0, 256
_RARE_BIN = 1  # of a category's byte column: all that have no bin of their own there
_MOST_PARTS = 16  # byte columns for one column of categories
_FEWEST_ROWS = 5  # of a category that is worth a further byte column
_WIDE_STEPS = 4
_CELLS_AT_ONCE = 1 << 19


class Binned(NamedTuple):
    """Each cell's bin. A column with more categories than a byte holds takes several bytes."""

    by_row: Array  # rows x byte columns, for histograms
    by_column: Array  # the same, transposed, for dividing rows
    starts: Array  # where each one's bins begin in a histogram, and the end
    source: Array  # its column in X
    is_category: Array
    # For a number, the highest value of each bin. A threshold is one of them.
    edges: Array


class Binning(NamedTuple):
    binned: Binned
    of_rank: dict[int, Array]  # by byte column of categories: the bin of each rank


@inline
def _width_to_beat(values: Array, widest: Array) -> float:
    """Of the steps between sorted values, the width that only the widest few exceed."""
    widest[:] = 0.0
    for i in range(1, len(values)):
        width, at = values[i] / 2 - values[i - 1] / 2, len(widest) - 1
        if width > widest[at]:
            while at and width > widest[at - 1]:
                widest[at] = widest[at - 1]
                at -= 1
            widest[at] = width
    return widest[-1] * (1 + 1e-6)  # even steps differ by rounding alone


@inline
def _find_edges(values: Array, most: int, widest: Array, edges: Array) -> int:
    """Bins of about equal size, or one for each value if they suffice. Returns their number.

    A common value gets a bin to itself, and so does a rare one that lies far from the others.
    """
    n_values = 1
    for i in range(1, len(values)):
        n_values += values[i] != values[i - 1]
    spare = _WIDE_STEPS if most > 8 * _WIDE_STEPS else 0
    wide = _width_to_beat(values, widest) if spare and n_values > most else np.inf
    n_bins, start, i = 1, 0, 0
    size = len(values) / (most - spare)
    while n_bins < most:
        stop = i + 1  # of the run of equal values that begins at i
        while stop < len(values) and values[stop] == values[i]:
            stop += 1
        is_wide = i > 0 and values[i] / 2 - values[i - 1] / 2 > wide
        has_room = n_values <= most - n_bins
        if i and (has_room or is_wide or (i - start) + (stop - i) / 2 >= size):
            edges[n_bins] = midpoint(values[i - 1], values[i])
            n_bins, start, spare = n_bins + 1, i, max(spare - is_wide, 0)
            size = (len(values) - i) / max(most - n_bins + 1 - spare, 1)
        i, n_values = stop, n_values - 1
        if i >= len(values):
            break
    edges[n_bins:] = np.inf
    return n_bins


@kernel
def _bin_numbers(
    values: Array, ordered: Array, most: int, widest: Array, edges: Array, bins: Array
) -> int:
    n_known = len(ordered)
    while n_known and ordered[n_known - 1] != ordered[n_known - 1]:
        n_known -= 1
    n_bins = _find_edges(ordered[:n_known], most, widest, edges)
    edges[MISSING_BIN] = -np.inf
    for row in range(len(values)):
        # A binary search without a branch. NaN is above no edge, and so stays in the first bin.
        at = np.uint64(0)
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            at += np.uint64(step * (values[row] > edges[at + np.uint64(step - 1)]))
        bins[row] = at
    return n_bins + 1


@kernel
def _ranks_of(values: Array, ranks: Array) -> None:
    for row in range(len(values)):
        ranks[row] = category_rank(values[row])


@kernel
def _transpose(source: Array, target: Array) -> None:
    for start in range(0, len(target), 256):
        for column in range(len(source)):
            part = source[column, start : start + 256]
            for row in range(len(part)):
                target[np.uint64(start + row), column] = part[row]


def _category_tables(ranks: Array, n_levels: int, most: int) -> list[Array]:
    """For each of the column's byte columns, the bin of each rank. The commonest come first."""
    counts = np.bincount(ranks, minlength=n_levels + 2)
    order = 1 + np.argsort(-counts[1:], kind="stable")[: np.count_nonzero(counts[1:])]
    n_kept = max(most - 1, np.count_nonzero(counts[1:] >= _FEWEST_ROWS))
    order, tables = order[: min(n_kept, (most - 1) * _MOST_PARTS)], []
    for start in range(0, max(len(order), 1), most - 1):
        kept, table = order[start : start + most - 1], np.full(len(counts), _RARE_BIN, np.uint8)
        table[0], table[kept] = MISSING_BIN, _RARE_BIN + 1 + np.arange(len(kept))
        tables.append(table)
    return tables


class _ByteColumn(NamedTuple):
    bins: Array
    n_bins: int
    edges: Array
    of_rank: Array | None = None


def _byte_columns(
    values: Array, n_levels: int, most: int, bins: Array, spare: Array
) -> list[_ByteColumn]:
    """The first is written to `bins`."""
    edges = np.zeros(MOST_BINS)
    if not n_levels:
        widest = np.empty(_WIDE_STEPS + 1)
        spare[:] = values
        spare.sort()
        n_bins = _bin_numbers(values, spare, most, widest, edges, bins)
        return [_ByteColumn(bins, n_bins, edges)]
    ranks = spare.view(np.int64)
    _ranks_of(values, ranks)
    tables = _category_tables(ranks, n_levels, MOST_BINS - 1)
    parts = [tables[0].take(ranks, out=bins), *(table[ranks] for table in tables[1:])]
    return [
        _ByteColumn(part, int(table.max()) + 1, edges, table)
        for part, table in zip(parts, tables, strict=True)
    ]


def bin_columns(X: Array, n_levels: Array, most: int, threads: int = 1) -> Binning:
    """A number gets at most `most` bins, besides that for missing values."""
    by_source: list[list[_ByteColumn]] = [[] for _ in n_levels]
    by_column = np.empty(X.shape[::-1], np.uint8)

    at_once = min(max(1, _CELLS_AT_ONCE // len(X)), X.shape[1])
    parts = slices(X.shape[1], useful_threads(threads, X.size))
    # Made here, since memory that another thread has freed stays with that thread.
    rooms = list(np.empty((len(parts), at_once + 1, len(X))))

    def bin_some(part: slice) -> None:
        room = rooms.pop()
        for start in range(part.start, part.stop, at_once):
            block = room[: min(at_once, part.stop - start)]
            block[:] = X[:, start : start + len(block)].T
            for index, values in enumerate(block, start):
                bins = by_column[index]
                by_source[index] = _byte_columns(values, n_levels[index], most, bins, room[-1])

    deque(in_order(bin_some, parts, len(parts)), maxlen=0)
    columns = [column for parts in by_source for column in parts]
    if len(columns) > len(by_column):
        by_column = np.array([column.bins for column in columns])
    by_row = np.empty(by_column.shape[::-1], np.uint8)
    _transpose(by_column, by_row)
    binned = Binned(
        by_row=frozen(by_row, np.uint8),
        by_column=frozen(by_column, np.uint8),
        starts=frozen(np.cumsum([0, *(column.n_bins for column in columns)]), np.int64),
        source=frozen(np.repeat(np.arange(len(by_source)), list(map(len, by_source))), np.int64),
        is_category=frozen([column.of_rank is not None for column in columns], np.bool_),
        edges=frozen([column.edges for column in columns], np.float64),
    )
    tables = enumerate(column.of_rank for column in columns)
    return Binning(binned, {index: table for index, table in tables if table is not None})
