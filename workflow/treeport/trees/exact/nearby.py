"""Keeps a node's rows close together in memory.

The rows of a deep node lie far apart in a large table, so that each read misses the cache. Such a
node copies its rows into a small table, which then serves all the nodes below it. Copies of
copies follow each other in `Nearby`, and a node knows its own by a start and a stop.
"""

import math

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import Encoded, copy_ranks
from treeport.trees.exact.workspace import THINNING, Nearby, Rules


@inline
def repays_copying(
    table: Encoded, rules: Rules, nearby: Nearby, copied: tuple[int, int], n_rows: int, depth: int
) -> bool:
    n_around = copied[1] - copied[0] if copied[1] else len(table.target)
    if n_around <= nearby.cached_rows or n_rows * THINNING > n_around:
        return False
    # The nodes below must read more ranks than the copy does.
    levels_below = min(rules.max_depth - depth, math.log2(n_rows / rules.min_samples_split))
    return levels_below * rules.max_features > len(table.n_levels)


@inline
def table_in_use(
    table: Encoded, sample: Array, nearby: Nearby, copied: tuple[int, int]
) -> tuple[Encoded, Array]:
    """The data and the weights that a node's members point into."""
    ranks = nearby.ranks if copied[1] else table.ranks
    target = nearby.target if copied[1] else table.target
    data = Encoded(table.X, ranks, table.extents, table.n_levels, target, table.n_classes)
    return data, nearby.weights if copied[1] else sample


@inline
def copy_rows(
    table: Encoded, sample: Array, nearby: Nearby, copied: tuple[int, int], members: Array
) -> tuple[int, int]:
    """Point the members to a new copy of their rows, and return its start and stop."""
    data, weights = table_in_use(table, sample, nearby, copied)
    start = copied[1]
    copy_ranks(data, members, nearby.ranks, start)
    for i in range(len(members)):
        row, at = members[i], start + i
        nearby.target[at], nearby.weights[at] = data.target[row], weights[row]
        nearby.rows[at] = nearby.rows[row] if start else row
        members[i] = at
    return start, start + len(members)
