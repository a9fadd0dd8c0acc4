"""Takes a block of rows through a small tree a node at a time.

Each node tests its column for all the rows, and moves on those that stand on it. That is more
tests than a walk makes, but they read memory in order, and the processor does several at once.
"""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.encode import category_rank
from treeport.trees.nodes import LEAF, LISTED, MISSING_LEFT, MISSING_RIGHT, Trees
from treeport.trees.simd import empty_aligned

_MOST_STEPS = 256  # nodes, and words of their categories' bits
_STEPS_PER_ROW = 5  # a step costs the same for any few rows, and a walk does not
_LANES = 32  # spare rows fill a block to a multiple of this, which leaves none to a slow loop


class ColumnCache(NamedTuple):
    """A block's columns, each copied when it is first tested."""

    values: Array
    is_copied: Array

    @classmethod
    def of(cls, n_rows: int, n_columns: int) -> "ColumnCache":
        width = n_rows + -n_rows % _LANES
        return cls(empty_aligned((n_columns, width)), np.empty(n_columns, bool))


@inline
def is_small(tree: Trees, n_rows: int) -> bool:
    if len(tree.nodes) + len(tree.routes) // 2 > min(_MOST_STEPS, _STEPS_PER_ROW * n_rows):
        return False
    has_list = False
    for index in range(len(tree.nodes) if len(tree.routes) else 0):
        has_list |= tree.nodes[index]["kind"] == LISTED
    return not has_list


@subroutine
def pass_node(node: Any, index: int, routes: Array, values: Array, at: Array) -> None:
    """`at` holds the node where each row stands, and `values` the column that this node tests."""
    threshold, child, tested = node["threshold"], np.int64(node["child"]), np.uint32(index)
    if node["kind"] == MISSING_LEFT:
        for row in range(len(at)):
            here, following = at[row], np.uint32(child + (values[row] > threshold))
            at[row] = following if here == tested else here
    elif node["kind"] == MISSING_RIGHT:
        for row in range(len(at)):
            here, following = at[row], np.uint32(child + 1 - (values[row] <= threshold))
            at[row] = following if here == tested else here
    else:  # a SUBSET, 64 ranks at a time
        start = np.int64(threshold)
        last = int(np.int64(routes[start]))
        for first in range(0, last + 1, 64):
            position = start + 1 + (first >> 5)
            high = np.int64(routes[position + 1]) if first + 32 <= last else np.int64(0)
            bits = high << 32 | np.int64(routes[position]) & 0xFFFFFFFF
            for row in range(len(at)):
                here, bit = at[row], min(category_rank(values[row]), last) - first
                following = np.uint32(child + (bits >> (bit & 63) & 1))
                at[row] = following if (here == tested) & (bit >> 6 == 0) else here


@inline
def sweep_down(tree: Trees, block: Array, columns: ColumnCache, reached: Array) -> None:
    """Note each row's leaf in `reached`, which needs room for the spare rows too."""
    at = reached[: len(block) + -len(block) % _LANES]
    for row in range(len(at)):
        at[row] = 0
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        if node["kind"] != LEAF:
            column, values = node["column"], columns.values[node["column"]]
            if not columns.is_copied[column]:
                columns.is_copied[column] = True
                for row in range(len(at)):
                    values[row] = block[np.uint32(min(row, len(block) - 1)), column]
            pass_node(node, index, tree.routes, values, at)
