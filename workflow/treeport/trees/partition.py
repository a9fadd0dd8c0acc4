"""Carries out a chosen split: writes the node's test, and hands each child its rows."""

import numpy as np

from treeport.trees.categories import forget, list_present, sort_by
from treeport.trees.choose import Split
from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.encode import GAP, Encoded
from treeport.trees.nodes import GAPS_LEFT, GAPS_RIGHT, LISTED, ROUTE_HEADER, SUBSET
from treeport.trees.rows import weight_of
from treeport.trees.thresholds import POSITION
from treeport.trees.workspace import Levels, Rows, Workspace

_NO_KEY = 2**63 - 1


@inline
def set_thresholds(data: Encoded, nodes: Array, neighbours: Array) -> None:
    """Left to the end, when the reads from all over X can overlap."""
    for index in range(len(nodes)):
        node, rows = nodes[index], neighbours[index]
        if GAPS_LEFT <= node["kind"] <= GAPS_RIGHT and rows[0] != rows[1]:
            low, high = data.X[rows[0], node["column"]], data.X[rows[1], node["column"]]
            middle = low / 2 + high / 2  # halved first, so that it cannot overflow
            node["threshold"] = middle if (low <= middle) & (middle < high) else low


@inline
def divide_by_threshold(
    data: Encoded, work: Workspace, members: Array, split: Split, weight: float, index: int
) -> int:
    """Returns the node's kind. Rows keep their order, and so stay cheap to read."""
    ranks, keys, spare = data.ranks[split.column], work.bins.keys, work.bins.spare
    for i in range(len(members)):
        keys[i] = (ranks[members[i]] + 0) << 32 | members[i]
    edge, lowest, last_left, first_right = split.rank << 32 | POSITION, _NO_KEY, 0, _NO_KEY
    for i in range(len(members)):
        key, above = keys[i], (edge - keys[i]) >> 63  # all ones above the cut
        lowest, last_left = min(lowest, key), max(last_left, key & ~above)
        first_right = min(first_right, (key | ~above) & _NO_KEY)
    # Less one rank, a gap's key wraps round to the largest, and so goes right.
    shift, n_left = np.uint64(0 if split.gaps_left else 1 << 32), 0
    for i in range(len(members)):
        # Written to both sides and kept by one, because a branch here would be a coin toss.
        key = keys[i]
        members[np.uint32(n_left)] = spare[np.uint32(i - n_left)] = key
        n_left += np.uint64(key) - shift <= np.uint64(edge) - shift
    right = members[n_left:]
    for j in range(len(right)):
        right[j] = spare[j]
    work.levels.edges[0], work.levels.edges[1], work.levels.edges[2] = 0, n_left, len(members)

    # If only gaps go right, the one row stands for both, and the threshold stays infinite.
    work.neighbours[index, 0] = last_left & POSITION
    work.neighbours[index, 1] = (last_left if first_right == _NO_KEY else first_right) & POSITION
    gaps_left = split.gaps_left != 0 if lowest >> 32 == GAP else 2 * split.left_weight >= weight
    return GAPS_LEFT if gaps_left else GAPS_RIGHT


@subroutine
def divide_by_category(
    levels: Levels, ranks: Array, members: Array, rows: Rows, spare: Array, n_children: int
) -> int:
    """Group the rows by `levels.branch`. Returns the largest child."""
    edges, child_weight = levels.edges, levels.key
    edges[: n_children + 1] = 0
    child_weight[:n_children] = 0.0
    for i in range(len(members)):
        child = levels.branch[ranks[members[i]]]
        spare[i] = child << 32 | members[i]
        edges[child] += 1
        child_weight[child] += weight_of(rows, i)
    largest = 0
    for child in range(1, n_children + 1):
        edges[child] += edges[child - 1]
        if child < n_children and child_weight[child] > child_weight[largest]:
            largest = child
    for i in range(len(members) - 1, -1, -1):
        edges[spare[i] >> 32] -= 1
        members[edges[spare[i] >> 32]] = spare[i] & POSITION
    return largest


@subroutine
def write_category_test(
    levels: Levels,
    ranks: Array,
    members: Array,
    n_children: int,
    default: int,
    mask_bits: int,
    routes: Array,
    n_routes: int,
) -> tuple[int, float, int]:
    """Returns the node's kind and threshold, and how much of `routes` is now used.

    With `mask_bits` the test is a SUBSET of that many bits, and otherwise LISTED.
    """
    n_present = list_present(levels, ranks, members)
    forget(levels, n_present)
    entry = routes[n_routes:]
    if mask_bits:
        n_words = (mask_bits + 31) >> 5
        entry[0], entry[1 : 1 + n_words] = mask_bits - 1, -default
        for rank in levels.ranks[:n_present]:
            entry[1 + (rank >> 5)] ^= (levels.branch[rank] ^ default) << (rank & 31)
        return SUBSET, float(n_routes), n_routes + 1 + n_words
    for place in range(n_present):
        levels.key[place] = levels.ranks[place]
    sort_by(levels.key, levels.order[:n_present])
    entry[0], entry[1], entry[2] = n_children, default, n_present
    for j in range(n_present):
        rank = levels.ranks[levels.order[j]]
        entry[ROUTE_HEADER + j], entry[ROUTE_HEADER + n_present + j] = rank, levels.branch[rank]
    return LISTED, float(n_routes), n_routes + ROUTE_HEADER + 2 * n_present
