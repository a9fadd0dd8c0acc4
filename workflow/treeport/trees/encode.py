"""Encodes the training rows for the exact grower: each column's values become ranks."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.simd import load_word, store_word
from treeport.trees.threads import over_slices, useful_threads

MISSING = 0  # the rank of a missing value
WORD = 4  # bytes
_CELLS_AT_ONCE = 1 << 19
# A column's ranks take as few bytes each as the highest needs, so that more stay in the cache.
_EXTENT = np.dtype([("lowest", "i8"), ("highest", "i8"), ("n_bytes", "i8")], align=True)


class Encoded(NamedTuple):
    X: Array  # rows x columns; a category is its code and a missing value is NaN
    ranks: Array  # columns x bytes; equal values share a rank, and the order is kept
    extents: Array  # of each column's ranks
    n_levels: Array  # categories in each column, 0 for a number
    target: Array  # a class's index, or the number to predict
    n_classes: int  # 0 for regression

    def take(self, rows: Array) -> "Encoded":
        """Some of the rows. Their ranks are no longer dense, which the grower does not need."""
        return self._replace(
            X=frozen(self.X.take(rows, axis=0), np.float64),
            ranks=self.ranks_of_rows(rows),
            target=frozen(self.target[rows], np.float64),
        )

    def ranks_of_rows(self, rows: Array) -> Array:
        ranks = room_for_ranks(self.extents, len(rows))
        _take_ranks(self, frozen(rows, np.uint32), ranks)
        return frozen(ranks, np.uint8)


class Ranks(NamedTuple):
    """One column's ranks, packed into `n_bytes` each."""

    cells: Array
    n_bytes: int
    mask: int


def room_for_ranks(extents: Array, n_rows: int) -> Array:
    """A rank is read and written as a whole word, so the last needs spare bytes."""
    return np.empty((len(extents), extents["n_bytes"].max() * n_rows + WORD), np.uint8)


@inline
def column_ranks(data: Encoded, column: int) -> Ranks:
    n_bytes = data.extents[column]["n_bytes"]
    return Ranks(data.ranks[column], n_bytes, (1 << 8 * n_bytes) - 1)


@inline
def rank_at(ranks: Ranks, row: int) -> int:
    return load_word(ranks.cells, ranks.n_bytes * row) & ranks.mask


@inline
def copy_ranks(data: Encoded, rows: Array, copies: Array, start: int) -> None:
    """Write these rows' ranks to the rows of `copies` from `start` on."""
    for column in range(len(copies)):
        ranks, cells = column_ranks(data, column), copies[column]
        for i in range(len(rows)):
            store_word(cells, ranks.n_bytes * (start + i), rank_at(ranks, rows[i]))


@kernel
def _take_ranks(data: Encoded, rows: Array, copies: Array) -> None:
    copy_ranks(data, rows, copies, 0)


@inline
def category_rank(code: float) -> int:
    return int(code if code > -1.0 else -1.0) + 1  # NaN compares false, and so becomes MISSING


@kernel
def _rank(columns: Array, orders: Array, n_levels: Array, ranks: Array, extents: Array) -> None:
    for column in range(len(columns)):
        values, order, cells = columns[column], orders[column], ranks[column]
        rank, previous = MISSING, -np.inf
        for row in order:
            value = values[row]
            rank = category_rank(value) if n_levels[column] else rank + (value != previous)
            previous = value
            store_word(cells, WORD * row, rank)
        extent, n_bytes = extents[column], 1
        while rank >> 8 * n_bytes and n_bytes < WORD:
            n_bytes += 1
        extent["lowest"], extent["highest"] = load_word(cells, WORD * order[0]), rank
        extent["n_bytes"] = n_bytes
        for row in range(len(values)):
            store_word(cells, n_bytes * row, load_word(cells, WORD * row))


def encode(X: Array, n_levels: Array, target: Array, n_classes: int, threads: int = 1) -> Encoded:
    X, n_levels = frozen(X, np.float64), frozen(n_levels, np.int64)
    ranks, extents = np.empty((X.shape[1], WORD * len(X)), np.uint8), np.empty(X.shape[1], _EXTENT)

    def rank_columns(part: slice) -> None:
        # As minus infinity, missing values sort first and keep numpy on its vectorised sort.
        columns = np.fmax(X.T[part], -np.inf, order="C")
        _rank(columns, np.argsort(columns, axis=1), n_levels[part], ranks[part], extents[part])

    threads = useful_threads(threads, X.size)
    over_slices(rank_columns, X.shape[1], threads, max(1, _CELLS_AT_ONCE // len(X)))
    # The grower indexes by a category's rank, unchecked.
    if np.any((extents["highest"] > n_levels) & (n_levels > 0)):
        raise ValueError("X has a category that the model was not fitted on.")
    target = frozen(target, np.float64)
    return Encoded(X, frozen(ranks, np.uint8), extents, n_levels, target, n_classes)
