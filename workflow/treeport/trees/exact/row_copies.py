"""Copies a deep node's rows together, so that the nodes below it find them in the cache.

The rows of a deep node lie far apart in a large table, so that each read misses the cache. Such a
node copies its rows into a small table, which then serves all the nodes below it. Copies of
copies follow each other in `RowCopies`, and a node knows its own by a start and a stop.
"""

import math

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import Encoded, copy_ranks
from treeport.trees.exact.workspace import THINNING, GrowerParams, RowCopies


@inline
def repays_copying(
    table: Encoded,
    params: GrowerParams,
    copies: RowCopies,
    copied: tuple[int, int],
    n_rows: int,
    depth: int,
) -> bool:
    n_around = copied[1] - copied[0] if copied[1] else len(table.target)
    if n_around <= copies.cached_rows or n_rows * THINNING > n_around:
        return False
    # The nodes below must read more ranks than the copy does.
    levels_below = min(params.max_depth - depth, math.log2(n_rows / params.min_samples_split))
    return levels_below * params.max_features > len(table.n_levels)


@inline
def table_in_use(
    table: Encoded, sample: Array, copies: RowCopies, copied: tuple[int, int]
) -> tuple[Encoded, Array]:
    """The data and the weights that a node's members point into."""
    ranks = copies.ranks if copied[1] else table.ranks
    target = copies.target if copied[1] else table.target
    data = Encoded(table.X, ranks, table.extents, table.n_levels, target, table.n_classes)
    return data, copies.weights if copied[1] else sample


@inline
def copy_rows(
    table: Encoded, sample: Array, copies: RowCopies, copied: tuple[int, int], members: Array
) -> tuple[int, int]:
    """Point the members to a new copy of their rows, and return its start and stop."""
    data, weights = table_in_use(table, sample, copies, copied)
    start = copied[1]
    copy_ranks(data, members, copies.ranks, start)
    for i in range(len(members)):
        row, at = members[i], start + i
        copies.target[at], copies.weights[at] = data.target[row], weights[row]
        copies.rows[at] = copies.rows[row] if start else row
        members[i] = at
    return start, start + len(members)
