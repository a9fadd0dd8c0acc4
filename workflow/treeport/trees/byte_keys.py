"""Turns a block of rows into keys: bytes that hold all that a model's tests ask of the values.

Every kind of test is then `key & mask > bar`, on signed bytes:

- A number's key is its rank among the model's thresholds for the column, and a test's bar is its
  threshold's rank. Each 255 thresholds get two keys: missing values are lowest in one and highest
  in the other.
- A category has a key for each 7 levels, with the bit of the row's level set. A test masks the
  levels that pass.
"""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, subroutine
from treeport.trees.encode import category_rank
from treeport.trees.simd import BYTE_STRIP_WIDTH, CACHE_LINE, empty_aligned, prefetch

BLOCK_ROWS = BYTE_STRIP_WIDTH
THRESHOLDS_PER_KEY = 255
LEVELS_PER_KEY = 7  # the eighth bit is the sign
LOWEST_KEY = -128
_COUNTED_LEVELS = 4
# A column that some node tests. `size` counts a number's thresholds, or the ranks of a category
# that the tests tell apart; the last of those stands for all higher ones.
COLUMN = np.dtype(
    [(name, "i8") for name in ("index", "is_category", "size", "heap", "depth", "first_key")],
    align=True,
)


class Cells(NamedTuple):
    """A matrix that is stored by rows or by columns, as a frame's is, for one compiled kernel."""

    values: Array
    row_step: int
    column_step: int

    @classmethod
    def of(cls, X: Array) -> "Cells":
        if X.strides[0] < X.strides[1]:
            return cls(frozen(X.T, np.float64).reshape(-1), 1, len(X))
        return cls(frozen(X, np.float64).reshape(-1), X.shape[1], 1)


class Block(NamedTuple):
    keys: Array  # BLOCK_ROWS of each key, end to end
    values: Array  # of the column that is being ranked
    ranks: Array

    @classmethod
    def of(cls, n_keys: int) -> "Block":
        keys = empty_aligned((n_keys * BLOCK_ROWS // 8,)).view(np.int8)
        return cls(keys, np.zeros(BLOCK_ROWS), np.zeros(BLOCK_ROWS, np.int32))


def count_keys(columns: Array) -> Array:
    of_number = 2 * -(-columns["size"] // THRESHOLDS_PER_KEY)
    return np.where(columns["is_category"], -(-columns["size"] // LEVELS_PER_KEY), of_number)


def search_heaps(columns: Array, tested: Array, ranks: Array, thresholds: Array) -> Array:
    """Each column's thresholds as a binary search tree, in which place i leads to 2i and 2i + 1.

    This notes in `columns` where each tree is. `tested` and `ranks` are those of the thresholds.
    """
    columns["depth"] = np.maximum(np.frexp(columns["size"])[1], 2)
    sizes = 1 << columns["depth"]
    columns["heap"] = np.cumsum(sizes) - sizes
    heaps, counted = np.full(sizes.sum(), np.inf), ranks + 1
    places = (sizes[tested] + counted) // (2 * (counted & -counted))
    heaps[columns["heap"][tested] + places] = thresholds
    return heaps


@inline
def _rank_numbers(heap: Array, depth: int, block: Block, n_rows: int) -> None:
    """Count the thresholds below each value. All rows take each step together, with no branch.

    The top of the heap is counted through, which vectorises, and the rest is searched.
    """
    values, ranks, counted = block.values, block.ranks, min(depth, _COUNTED_LEVELS)
    for row in range(n_rows):
        ranks[row] = 1 << counted
    for first in range(0, 1 << counted, 4):
        a, b, c, d = heap[first], heap[first + 1], heap[first + 2], heap[first + 3]
        for row in range(n_rows):
            value = values[row]
            ranks[row] += np.int64(a < value) + (b < value) + (c < value) + (d < value)
    for _ in range(depth - counted):
        for row in range(n_rows):
            at = np.uint32(ranks[row])
            ranks[row] = 2 * at + (heap[at] < values[row])
    for row in range(n_rows):
        ranks[row] -= 1 << depth


@inline
def _write_number_keys(size: int, block: Block, n_rows: int, keys: Array) -> None:
    for part in range(-(-size // THRESHOLDS_PER_KEY)):
        lowest, highest = keys[2 * part * BLOCK_ROWS :], keys[(2 * part + 1) * BLOCK_ROWS :]
        for row in range(n_rows):
            rank = np.int32(block.ranks[row] - part * THRESHOLDS_PER_KEY)
            rank = min(max(rank, np.int32(0)), np.int32(THRESHOLDS_PER_KEY))
            is_missing = block.values[row] != block.values[row]
            lowest[row] = rank + LOWEST_KEY
            highest[row] = (THRESHOLDS_PER_KEY if is_missing else rank) + LOWEST_KEY


@inline
def _write_category_keys(size: int, block: Block, n_rows: int, keys: Array) -> None:
    for index in range(-(-size // LEVELS_PER_KEY) * BLOCK_ROWS):
        keys[index] = 0
    for row in range(n_rows):
        rank = np.uint32(min(int(np.uint32(category_rank(block.values[row]))), size - 1))
        key = rank // np.uint32(LEVELS_PER_KEY)
        keys[np.uint32(key * BLOCK_ROWS + row)] = 1 << np.int64(rank - key * LEVELS_PER_KEY)


@subroutine
def write_keys(
    column: Any, heaps: Array, cells: Cells, start: int, n_rows: int, block: Block
) -> None:
    """One column's keys for the rows from `start` on. Those after `n_rows` mean nothing."""
    first = start * cells.row_step + column["index"] * cells.column_step
    ahead = BLOCK_ROWS if cells.row_step == 1 else CACHE_LINE  # the next block, or later columns
    for row in range(n_rows):
        at = first + row * cells.row_step
        block.values[row] = cells.values[np.uint64(at)]
        prefetch(cells.values, at + ahead)
    size, keys = column["size"], block.keys[column["first_key"] * BLOCK_ROWS :]
    if column["is_category"]:
        _write_category_keys(size, block, n_rows, keys)
    else:
        _rank_numbers(heaps[column["heap"] :], column["depth"], block, n_rows)
        _write_number_keys(size, block, n_rows, keys)
