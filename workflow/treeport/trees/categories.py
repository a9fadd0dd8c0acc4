"""The best split of a categorical column: two sets of categories, or one branch for each."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.criteria import (
    ENTROPY,
    Node,
    Side,
    add_row,
    branch_gain,
    gain_of,
    is_allowed,
    is_large_enough,
    start_side,
    with_tally,
    x_log_x,
)
from treeport.trees.encode import GAP
from treeport.trees.rows import weight_of
from treeport.trees.workspace import ABOVE, BELOW, SUMS, WEIGHT, Levels, Rows


class Grouping(NamedTuple):
    gain: float
    n_children: int  # 0 if nothing beat the floor, 1 if the column is constant
    spread: float  # the sum of weight * log(weight) over the children
    handicap: float  # what the guard against many categories takes off the gain


@subroutine
def sort_by(key: Array, order: Array) -> None:
    """Fill `order` with the positions of `key` from low to high. A Shell sort needs no memory."""
    step = 1
    for i in range(len(order)):
        order[i] = i
    while 9 * step < len(order):
        step = 3 * step + 1
    while step:
        for i in range(step, len(order)):
            moved, at = order[i], i
            while at >= step and key[order[at - step]] > key[moved]:
                order[at] = order[at - step]
                at -= step
            order[at] = moved
        step //= 3


@inline
def list_present(levels: Levels, ranks: Array, members: Array) -> int:
    """List the ranks that these rows have, and note each one's place. Undo with `forget`."""
    n_present = 0
    for row in members:
        if levels.place[ranks[row]] < 0:
            levels.place[ranks[row]], levels.ranks[n_present] = n_present, ranks[row]
            n_present += 1
    return n_present


@inline
def forget(levels: Levels, n_present: int) -> None:
    for rank in levels.ranks[:n_present]:
        levels.place[rank] = -1


@inline
def _chance_gain(node: Node, rows: Rows, n_present: int) -> float:
    """What a column of noise would gain, on average, with a branch for each of its categories."""
    squares = 0.0
    for i in range(node.n_rows):
        squares += weight_of(rows, i) ** 2
    per_weight = node.impurity / node.weight
    if node.criterion == ENTROPY:
        per_weight = max(per_weight, (node.width - SUMS - 1) / 2)
    unbiased = node.n_rows / (node.n_rows - 1)
    return (n_present - 1) * per_weight * unbiased * squares / node.weight


@inline
def _two_sets(node: Node, rows: Rows, levels: Levels, n_present: int, floor: float) -> Grouping:
    """Order the categories by mean, or by each class's share in turn, and try every cut."""
    best, order = Grouping(floor, 0, 0.0, 0.0), levels.order[:n_present]
    two_slots = node.width == SUMS + 2
    for slot in range(ABOVE if two_slots else SUMS, node.width):
        for place in range(n_present):
            tally = levels.tallies[place * node.width :]
            levels.key[place] = (tally[slot] - two_slots * tally[BELOW]) / tally[WEIGHT]
        sort_by(levels.key, order)
        levels.left[: node.width] = 0.0
        side, n_left = Side(0.0, 0.0, 0.0, 0.0), 0
        for j in range(n_present - 1):
            side = with_tally(node, side, levels.left, rows.total, levels.tallies, order[j] * node.width)
            gain = gain_of(node, side)
            if gain > best.gain + node.tolerance and is_allowed(node, side):
                spread = x_log_x(side.weight) + x_log_x(node.weight - side.weight)
                best, n_left = Grouping(gain, 2, spread, 0.0), j + 1
        if n_left:
            for j in range(n_present):
                levels.branch[levels.ranks[order[j]]] = j >= n_left
    return best


@inline
def _branch(node: Node, rows: Rows, levels: Levels, place: int, joined: int) -> tuple[Side, float]:
    """A category's branch and its gain, with the rows of the place `joined` if that is one."""
    side = start_side(node, levels.left, rows.total, levels.tallies, place * node.width)
    if joined >= 0:
        side = with_tally(node, side, levels.left, rows.total, levels.tallies, joined * node.width)
    return side, branch_gain(node, side)


@subroutine
def _one_each(node: Node, rows: Rows, levels: Levels, n_present: int, floor: float) -> Grouping:
    """A branch for each category. Gaps join the branch where they score best."""
    order = levels.order[:n_present]
    for place in range(n_present):
        levels.key[place] = levels.ranks[place]
    sort_by(levels.key, order)
    # Beside a single category the gaps can only be a branch of their own.
    gaps = levels.place[GAP] if n_present > 2 else -1
    branches = order[int(gaps >= 0) :]

    host, host_change = -1, -np.inf
    for place in branches[: len(branches) * (gaps >= 0)]:
        alone, gain = _branch(node, rows, levels, place, -1)
        change = _branch(node, rows, levels, place, gaps)[1] - gain
        if not is_large_enough(node, alone.n_rows, alone.weight):
            change = np.inf  # only the gaps can bring this branch up to size
        if change > host_change + node.tolerance:
            host, host_change = place, change

    total, spread = 0.0, 0.0
    for place in branches:
        side, gain = _branch(node, rows, levels, place, gaps if place == host else -1)
        if not is_large_enough(node, side.n_rows, side.weight):
            return Grouping(floor, 0, 0.0, 0.0)
        total, spread = total + gain, spread + x_log_x(side.weight)
    if not total > floor + node.tolerance:
        return Grouping(floor, 0, 0.0, 0.0)
    for child in range(len(branches)):
        levels.branch[levels.ranks[branches[child]]] = child
    if host >= 0:
        levels.branch[GAP] = levels.branch[levels.ranks[host]]
    return Grouping(total, len(branches), spread, 0.0)


@subroutine
def best_grouping(
    node: Node,
    rows: Rows,
    levels: Levels,
    ranks: Array,
    members: Array,
    floor: float,
    many_way: bool,
    guarded: bool,
) -> Grouping:
    """The column's best split, if it gains more than `floor`. It is left in `levels.branch`."""
    n_present = list_present(levels, ranks, members)
    best, handicap = Grouping(floor, 1, 0.0, 0.0), 0.0
    if n_present > 1:
        levels.tallies[: n_present * node.width] = 0.0
        for i in range(len(members)):
            add_row(node, levels.tallies, levels.place[ranks[members[i]]] * node.width, rows, i)
        if guarded:
            handicap = _chance_gain(node, rows, n_present)
            floor = max(floor, 0.0) + handicap
        if many_way:
            best = _one_each(node, rows, levels, n_present, floor)
        else:
            best = _two_sets(node, rows, levels, n_present, floor)
    forget(levels, n_present)
    return Grouping(best.gain, best.n_children, best.spread, handicap)
