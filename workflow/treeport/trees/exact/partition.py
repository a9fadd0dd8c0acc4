"""Applies a chosen split: writes the node's test, and partitions its rows among the children.

Rows keep their order, and so stay cheap to read.
"""

import numpy as np

from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.encode import Encoded, column_ranks, rank_at
from treeport.trees.exact.best_split import NodeSplit
from treeport.trees.exact.categories import chosen_ranks
from treeport.trees.exact.workspace import LevelScratch, Workspace
from treeport.trees.nodes import LISTED, MISSING_LEFT, MISSING_RIGHT, ROUTE_HEADER, SUBSET, midpoint


@inline
def set_thresholds(data: Encoded, nodes: Array, neighbours: Array) -> None:
    """Set each numeric test's threshold. This comes last, when the reads of X can overlap."""
    for index in range(len(nodes)):
        node, rows = nodes[index], neighbours[index]
        if MISSING_LEFT <= node["kind"] <= MISSING_RIGHT and rows[0] != rows[1]:
            low, high = data.X[rows[0], node["column"]], data.X[rows[1], node["column"]]
            node["threshold"] = midpoint(low, high)


@inline
def _note_neighbours(keys: Array, n_keys: int, beyond: np.uint64, neighbours: Array) -> None:
    # Counted from the cut without a sign, the key just above it is least and that just below most.
    above = below = np.uint64(keys[0]) - beyond
    for i in range(n_keys):
        distance = np.uint64(keys[i]) - beyond
        above, below = min(above, distance), max(below, distance)
    # If only missing values go right, one row is both neighbours, and the threshold stays infinite.
    neighbours[0] = np.uint32(below)
    neighbours[1] = np.uint32(below if np.int64(above) < 0 else above)


@inline
def _in_two(work: Workspace, members: Array, beyond: np.uint64, missing_left: int) -> None:
    # Less one rank, a missing value's key wraps round to the largest, and so goes right.
    shift, n_left = np.uint64(0 if missing_left else 1 << 32), np.int64(0)
    for i in range(len(members)):
        # Written to both sides and kept by one, because a branch here would be a coin toss.
        key = work.bins.keys[i]
        members[np.uint32(n_left)] = np.uint32(key)
        work.bins.spare[np.uint32(i - n_left)] = key
        n_left += np.uint64(key) - shift < beyond - shift
    right = members[n_left:]
    for j in range(len(right)):
        right[j] = np.uint32(work.bins.spare[j])
    work.edges[0], work.edges[1], work.edges[2] = 0, n_left, len(members)


@subroutine
def _in_many(keys: Array, members: Array, edges: Array) -> None:
    edges[:] = 0
    for i in range(len(members)):
        edges[keys[i] >> 32] += 1
    for child in range(1, len(edges)):
        edges[child] += edges[child - 1]
    for i in range(len(members) - 1, -1, -1):
        edges[keys[i] >> 32] -= 1
        members[edges[keys[i] >> 32]] = np.uint32(keys[i])


@inline
def partition(data: Encoded, work: Workspace, members: Array, split: NodeSplit, index: int) -> None:
    """Group the node's rows by child, and say in `work.edges` where each child's begin."""
    ranks, keys = column_ranks(data, split.column), work.bins.keys
    if data.n_levels[split.column]:
        for i in range(len(members)):
            keys[i] = work.levels.branch[rank_at(ranks, members[i])] << 32 | members[i]
        beyond, missing_left = np.uint64(1 << 32), 1
    else:
        for i in range(len(members)):
            keys[i] = rank_at(ranks, members[i]) << 32 | np.int64(members[i])
        beyond, missing_left = np.uint64(split.rank + 1 << 32), int(split.default == 0)
        _note_neighbours(keys, len(members), beyond, work.neighbours[index])
    if split.n_children == 2:
        _in_two(work, members, beyond, missing_left)
    else:
        _in_many(keys, members, work.edges[: split.n_children + 1])


@subroutine
def write_category_test(
    levels: LevelScratch, split: NodeSplit, mask_bits: int, entry: Array
) -> tuple[int, int]:
    """Write a SUBSET of `mask_bits`, or with none a LISTED. Returns the kind and its length."""
    n_chosen = chosen_ranks(levels, not mask_bits)
    if mask_bits:
        n_words = (mask_bits + 31) >> 5
        entry[0], entry[1 : 1 + n_words] = mask_bits - 1, -split.default
        for rank in levels.chosen[:n_chosen]:
            entry[1 + (rank >> 5)] ^= np.int32((levels.branch[rank] ^ split.default) << (rank & 31))
        return SUBSET, 1 + n_words
    entry[0], entry[1], entry[2] = split.n_children, split.default, n_chosen
    for j in range(n_chosen):
        rank = levels.chosen[j]
        entry[ROUTE_HEADER + j], entry[ROUTE_HEADER + n_chosen + j] = rank, levels.branch[rank]
    return LISTED, ROUTE_HEADER + 2 * n_chosen
