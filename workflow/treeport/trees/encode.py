"""Training rows as the grower reads them: each column turned once into ranks."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.threads import over_slices, useful_threads

MISSING = 0  # the rank of a missing value
_FEW_RANKS = 256
_CELLS_AT_ONCE = 1 << 19


class Encoded(NamedTuple):
    X: Array  # rows x columns; a category is its code and a missing value is NaN
    ranks: Array  # columns x rows; equal values share a rank, and the order is kept
    n_levels: Array  # categories in each column, 0 for a number
    few_ranks: Array  # a column's highest rank if that is low and no value is missing, or else 0
    target: Array  # a class's index, or the number to predict
    n_classes: int  # 0 for regression

    def take(self, rows: Array) -> "Encoded":
        """Some of the rows. Their ranks are no longer dense, which the grower does not need."""
        return self._replace(
            X=frozen(self.X.take(rows, axis=0), np.float64),
            ranks=frozen(self.ranks.take(rows, axis=1), np.uint32),
            target=frozen(self.target[rows], np.float64),
        )


@inline
def category_rank(code: float) -> int:
    return int(code if code > -1.0 else -1.0) + 1  # NaN compares false, and so becomes MISSING


@kernel
def _rank(columns: Array, orders: Array, n_levels: Array, ranks: Array) -> None:
    for column in range(len(columns)):
        values, rank, previous = columns[column], MISSING, -np.inf
        for row in orders[column]:
            value = values[row]
            rank += value != previous
            previous = value
            ranks[column, row] = category_rank(value) if n_levels[column] else rank


def encode(X: Array, n_levels: Array, target: Array, n_classes: int, threads: int = 1) -> Encoded:
    X, n_levels = frozen(X, np.float64), frozen(n_levels, np.int64)
    ranks = np.empty(X.shape[::-1], np.uint32)

    def rank_columns(part: slice) -> None:
        # As minus infinity, missing values sort first and keep numpy on its vectorised sort.
        columns = np.fmax(X.T[part], -np.inf, order="C")
        _rank(columns, np.argsort(columns, axis=1), n_levels[part], ranks[part])

    threads = useful_threads(threads, X.size)
    over_slices(rank_columns, X.shape[1], threads, max(1, _CELLS_AT_ONCE // len(X)))
    highest = ranks.max(axis=1)
    if np.any((highest > n_levels) & (n_levels > 0)):  # the grower indexes by rank, unchecked
        raise ValueError("X has a category that the model was not fitted on.")
    few_ranks = frozen(
        highest * ((highest < _FEW_RANKS) & (ranks.min(axis=1) != MISSING)), np.int64
    )
    return Encoded(
        X, frozen(ranks, np.uint32), n_levels, few_ranks, frozen(target, np.float64), n_classes
    )
