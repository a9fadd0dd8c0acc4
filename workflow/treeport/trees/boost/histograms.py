"""Builds a node's gradient histograms, or gets them by subtracting its sibling's."""

import numpy as np

from treeport.trees.boost.bins import Binned
from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.simd import add_pair, prefetch

_AHEAD = 16  # rows; those of a deep node lie far apart, and memory is slow to bring them
_COLUMNS_AT_ONCE = 64  # their bins stay in the cache while all rows pass


@inline
def _add_four(binned: Binned, cells: Array, rows: Array, columns: Array, counted: Array) -> None:
    """Four rows share the work of finding each column's bins."""
    a, b, c, d = rows[0], rows[1], rows[2], rows[3]
    in_a, in_b, in_c, in_d = binned.by_row[a], binned.by_row[b], binned.by_row[c], binned.by_row[d]
    g_a, h_a, g_b, h_b = cells[a << 1], cells[a << 1 | 1], cells[b << 1], cells[b << 1 | 1]
    g_c, h_c, g_d, h_d = cells[c << 1], cells[c << 1 | 1], cells[d << 1], cells[d << 1 | 1]
    for index in range(len(columns)):
        column = np.uint64(columns[index])
        start = binned.starts[column]
        add_pair(counted, 2 * (start + in_a[column]), g_a, h_a)
        add_pair(counted, 2 * (start + in_b[column]), g_b, h_b)
        add_pair(counted, 2 * (start + in_c[column]), g_c, h_c)
        add_pair(counted, 2 * (start + in_d[column]), g_d, h_d)


@subroutine
def add_rows(binned: Binned, cells: Array, rows: Array, columns: Array, counted: Array) -> None:
    n_fours = len(rows) // 4
    for first in range(0, len(columns), _COLUMNS_AT_ONCE):
        some = columns[first : first + _COLUMNS_AT_ONCE]
        for four in range(n_fours):
            if 4 * four + _AHEAD + 4 <= len(rows):
                for later in range(4):
                    row = rows[np.uint64(4 * four + _AHEAD + later)]
                    prefetch(binned.by_row[row], some[0])
                    prefetch(binned.by_row[row], some[len(some) - 1])
                    prefetch(cells, row << 1)
            _add_four(binned, cells, rows[4 * four :], some, counted)
    for row in rows[4 * n_fours :]:
        for column in columns:
            at = 2 * (binned.starts[column] + binned.by_row[row, column])
            add_pair(counted, at, cells[row << 1], cells[row << 1 | 1])


@inline
def gather_column(counted: Array, start: int, stop: int, histogram: Array) -> None:
    """Sum the threads' counts of one column into a cumulative histogram, and clear them."""
    first, sums = counted[0][start:stop], histogram[start:stop]
    for thread in range(1, len(counted)):
        other = counted[thread][start:stop]
        for i in range(len(first)):
            first[i] += other[i]
        other[:] = 0
    g = h = np.int64(0)
    for i in range(len(first) >> 1):
        g, h = g + first[2 * i], h + first[2 * i + 1]
        sums[2 * i], sums[2 * i + 1] = g, h
    first[:] = 0


@inline
def subtract_column(sibling: Array, start: int, stop: int, histogram: Array) -> None:
    part, sums = sibling[start:stop], histogram[start:stop]
    for i in range(len(sums)):
        sums[i] -= part[i]
