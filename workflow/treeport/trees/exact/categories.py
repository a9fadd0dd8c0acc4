"""The best split of a categorical column: two sets of categories, or one branch for each."""

import math
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, subroutine
from treeport.trees.encode import MISSING, Ranks, rank_at
from treeport.trees.exact.criteria import (
    ENTROPY,
    NodeStats,
    SideSums,
    branch_gain,
    gain_of,
    is_allowed,
    is_large_enough,
    start_side,
    tally_ranks,
    with_tally,
    x_log_x,
)
from treeport.trees.exact.node_tallies import weight_of
from treeport.trees.exact.workspace import ABOVE, BELOW, ROWS, SUMS, WEIGHT, LevelScratch, NodeRows


class Grouping(NamedTuple):
    gain: float
    n_children: int  # 0 if nothing beat the floor, 1 if the column is constant
    largest: int  # the child with the most weight
    spread: float  # the sum of weight * log(weight) over the children


@subroutine
def _sort_by(key: Array, ranks: Array) -> None:
    """Sort ranks by their key, and equal keys by rank. A Shell sort needs no memory."""
    step = 1
    while 9 * step < len(ranks):
        step = 3 * step + 1
    while step:
        for i in range(step, len(ranks)):
            moved, at = ranks[i], i
            while at >= step and (key[ranks[at - step]], ranks[at - step]) > (key[moved], moved):
                ranks[at] = ranks[at - step]
                at -= step
            ranks[at] = moved
        step //= 3


@inline
def _sort_by_rank(levels: LevelScratch, ranks: Array) -> None:
    for rank in ranks:
        levels.key[rank] = 0.0
    _sort_by(levels.key, ranks)


@inline
def _tally_present(
    node: NodeStats,
    rows: NodeRows,
    levels: LevelScratch,
    ranks: Ranks,
    n_levels: int,
    members: Array,
) -> int:
    """Tally the rows by rank, list the ranks that occur, and return how many do."""
    tally_ranks(node, rows, levels.tallies, ranks, n_levels + 1, members)
    # Look through the categories or the rows, whichever are fewer. A negated count is a tick.
    n_present, by_row = 0, len(members) <= n_levels
    for i in range(len(members) if by_row else n_levels + 1):
        rank = levels.present[n_present] = rank_at(ranks, members[i]) if by_row else i
        count = levels.tallies[rank * node.width + ROWS]
        levels.tallies[rank * node.width + ROWS] = -abs(count)
        n_present += count > 0
    for j in range(n_present):
        levels.tallies[levels.present[j] * node.width + ROWS] *= -1
    return n_present


@inline
def _real_proportion(
    node: NodeStats, rows: NodeRows, levels: LevelScratch, present: Array
) -> float:
    """How much of the gain of a branch for each category is more than noise would reach."""
    gain, squares = 0.0, 0.0
    for rank in present:
        gain += branch_gain(node, _branch(node, rows, levels, rank, False))
    for i in range(node.n_rows):
        squares += weight_of(rows, i) ** 2
    each = node.impurity / node.weight
    if node.criterion == ENTROPY:  # half a chi-square, unless categories have too few rows for it
        n_classes, size = node.width - SUMS, node.n_rows / len(present)
        each = max(each, min((n_classes - 1) / 2, size * math.log(1 + n_classes / size)))
    by_chance = (len(present) - 1) * each * squares / node.weight * node.n_rows / (node.n_rows - 1)
    return 1 - by_chance / gain if gain > by_chance + node.tolerance else 0.0


@inline
def _two_way(
    node: NodeStats, rows: NodeRows, levels: LevelScratch, present: Array, floor: float
) -> Grouping:
    """Order the categories by mean, or by each class's proportion in turn, and try every cut."""
    best, two_slots = Grouping(floor, 0, 0, 0.0), node.width == SUMS + 2
    for slot in range(ABOVE if two_slots else SUMS, node.width):
        for rank in present:
            tally = levels.tallies[rank * node.width :]
            levels.key[rank] = (tally[slot] - two_slots * tally[BELOW]) / tally[WEIGHT]
        _sort_by(levels.key, present)
        levels.left[: node.width] = 0.0
        side, n_left, gain_to_beat, left_weight = SideSums(0.0, 0.0, 0.0, 0.0), 0, best.gain, 0.0
        for j in range(len(present) - 1):
            start = present[j] * node.width
            side = with_tally(node, side, levels.left, rows.total, levels.tallies, start)
            gain = gain_of(node, side)
            if gain > gain_to_beat + node.tolerance and is_allowed(node, side):
                gain_to_beat, n_left, left_weight = gain, j + 1, side.weight
        if n_left:
            spread = x_log_x(left_weight) + x_log_x(node.weight - left_weight)
            best = Grouping(gain_to_beat, 2, int(2 * left_weight < node.weight), spread)
            for j in range(len(present)):
                levels.branch[present[j]] = j >= n_left
    return best


@inline
def _branch(
    node: NodeStats, rows: NodeRows, levels: LevelScratch, rank: int, with_missing: bool
) -> SideSums:
    side = start_side(node, levels.left, rows.total, levels.tallies, rank * node.width)
    if with_missing:
        return with_tally(node, side, levels.left, rows.total, levels.tallies, MISSING)
    return side


@subroutine
def _multiway(
    node: NodeStats, rows: NodeRows, levels: LevelScratch, present: Array, floor: float
) -> Grouping:
    """A branch for each category. Missing values join the branch where they score best."""
    _sort_by_rank(levels, present)
    # Beside a single category missing values can only be a branch of their own.
    missing_join = int(present[0] == MISSING and len(present) > 2)
    branches = present[missing_join:]

    host, host_change = branches[0], -np.inf
    for rank in branches[: len(branches) * missing_join]:
        alone = _branch(node, rows, levels, rank, False)
        joined = _branch(node, rows, levels, rank, True)
        change = branch_gain(node, joined) - branch_gain(node, alone)
        if not is_large_enough(node, alone.n_rows, alone.weight):
            change = np.inf  # only the missing values can bring this branch up to size
        if change > host_change + node.tolerance:
            host, host_change = rank, change

    gain, spread, largest, most_weight = 0.0, 0.0, 0, 0.0
    for child in range(len(branches)):
        with_missing = (branches[child] == host) & (missing_join > 0)
        side = _branch(node, rows, levels, branches[child], with_missing)
        if not is_large_enough(node, side.n_rows, side.weight):
            return Grouping(floor, 0, 0, 0.0)
        gain, spread = gain + branch_gain(node, side), spread + x_log_x(side.weight)
        if side.weight > most_weight:
            largest, most_weight = child, side.weight
    if not gain > floor + node.tolerance:
        return Grouping(floor, 0, 0, 0.0)
    for child in range(len(branches)):
        levels.branch[branches[child]] = child
    if missing_join:
        levels.branch[MISSING] = levels.branch[host]
    return Grouping(gain, len(branches), largest, spread)


@inline
def chosen_ranks(levels: LevelScratch, sort: bool) -> int:
    """How many ranks the best split so far has. They are listed in `levels.chosen`."""
    if sort:
        _sort_by_rank(levels, levels.chosen[: levels.chosen[-1]])
    return levels.chosen[-1]


@subroutine
def best_grouping(
    node: NodeStats,
    rows: NodeRows,
    levels: LevelScratch,
    ranks: Ranks,
    n_levels: int,
    members: Array,
    floor: float,
    many_way: bool,
    guarded: bool,
) -> tuple[Grouping, float]:
    """The column's best split, if its merit beats `floor`, and that merit.

    The split is left in `levels.branch` and `levels.chosen`.
    """
    present = levels.present[: _tally_present(node, rows, levels, ranks, n_levels, members)]
    best, proportion = Grouping(floor, int(len(present) == 1), 0, 0.0), 1.0
    if guarded and len(present) > 1:
        proportion = _real_proportion(node, rows, levels, present)
        floor = max(floor, 0.0) / proportion if proportion > 0 else np.inf
    if len(present) > 1 and proportion > 0:
        if many_way:
            best = _multiway(node, rows, levels, present, floor)
        else:
            best = _two_way(node, rows, levels, present, floor)
    for j in range(len(present)):
        for slot in range(node.width):
            levels.tallies[present[j] * node.width + slot] = 0.0
        if best.n_children > 1:
            levels.chosen[j], levels.chosen[-1] = present[j], len(present)
    return best, best.gain * proportion
