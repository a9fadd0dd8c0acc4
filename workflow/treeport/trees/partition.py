"""Carries out a chosen split: writes the node's test, and hands each child its rows."""

import numpy as np

from treeport.trees.categories import forget, list_present, sort_by
from treeport.trees.choose import Split
from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.encode import GAP, Encoded
from treeport.trees.nodes import GAPS_LEFT, GAPS_RIGHT, LAST_MASK_BIT, LISTED, ROUTE_HEADER, SUBSET
from treeport.trees.thresholds import POSITION
from treeport.trees.workspace import Levels, Workspace

_NO_KEY = 2**63 - 1


@inline
def _midpoint(low: float, high: float) -> float:
    middle = low / 2 + high / 2  # halved first, so that it cannot overflow
    return middle if low <= middle < high else low


@inline
def divide_by_threshold(
    data: Encoded, work: Workspace, members: Array, split: Split, weight: float
) -> tuple[int, float]:
    """Returns the node's kind and threshold. Rows keep their order, and so stay cheap to read."""
    ranks, spare = data.ranks[split.column], work.bins.spare
    n_left, n_right, left_weight, has_gaps = 0, 0, 0.0, False
    last_left, first_right = 0, _NO_KEY
    for i in range(len(members)):
        row = members[i]
        rank = np.int64(ranks[row])
        above, is_gap = rank > split.rank, rank == GAP
        right = above | (is_gap & (split.gaps_left == 0))
        # Written to both sides and kept by one, because a branch here would be a coin toss.
        members[np.uint32(n_left)], spare[np.uint32(n_right)] = row, row
        n_left, n_right = n_left + (not right), n_right + right
        left_weight += work.rows.weight[i] * (not right)
        has_gaps |= is_gap
        key, hidden = rank << 32 | row, -np.int64(above)
        last_left = max(last_left, key & ~hidden)
        first_right = min(first_right, (key | ~hidden) & _NO_KEY)
    for j in range(n_right):
        members[n_left + j] = spare[j]
    work.levels.edges[0], work.levels.edges[1], work.levels.edges[2] = 0, n_left, len(members)

    threshold = np.inf  # all values to the left, and the gaps to the right
    if first_right != _NO_KEY:
        values = data.X[:, split.column]
        threshold = _midpoint(values[last_left & POSITION], values[first_right & POSITION])
    gaps_left = split.gaps_left != 0 if has_gaps else 2 * left_weight >= weight
    return GAPS_LEFT if gaps_left else GAPS_RIGHT, threshold


@subroutine
def divide_by_category(
    levels: Levels, ranks: Array, members: Array, weights: Array, spare: Array, n_children: int
) -> int:
    """Group the rows by `levels.branch`. Returns the largest child."""
    edges, child_weight = levels.edges, levels.key
    edges[: n_children + 1] = 0
    child_weight[:n_children] = 0.0
    for i in range(len(members)):
        child = levels.branch[ranks[members[i]]]
        spare[i] = child << 32 | members[i]
        edges[child] += 1
        child_weight[child] += weights[i]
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
    as_mask: bool,
    routes: Array,
    n_routes: int,
) -> tuple[int, float, int]:
    """Returns the node's kind and threshold, and how much of `routes` is now used."""
    n_present = list_present(levels, ranks, members)
    forget(levels, n_present)
    if as_mask:
        mask = default * ((2 << LAST_MASK_BIT) - 1)
        for rank in levels.ranks[:n_present]:
            mask ^= (levels.branch[rank] ^ default) << rank
        return SUBSET, float(mask), n_routes
    for place in range(n_present):
        levels.key[place] = levels.ranks[place]
    sort_by(levels.key, levels.order[:n_present])
    entry = routes[n_routes:]
    entry[0], entry[1], entry[2] = n_children, default, n_present
    for j in range(n_present):
        rank = levels.ranks[levels.order[j]]
        entry[ROUTE_HEADER + j], entry[ROUTE_HEADER + n_present + j] = rank, levels.branch[rank]
    return LISTED, float(n_routes), n_routes + ROUTE_HEADER + 2 * n_present
