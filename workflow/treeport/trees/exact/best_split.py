"""Which column a node splits on."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import MISSING, Encoded, column_ranks
from treeport.trees.exact.categories import best_grouping
from treeport.trees.exact.criteria import Node, x_log_x
from treeport.trees.exact.thresholds import CONSTANT, best_cut
from treeport.trees.exact.workspace import Rules, Workspace
from treeport.trees.sampling import uniform

_MARKED_COLUMNS = 63


class Split(NamedTuple):
    column: int
    n_children: int  # below 2 there is no split; 1 says that the column is constant
    gain: float
    merit: float  # the gain, less the part that many categories reach by chance
    rank: int  # for a number, the highest that goes left
    usual: int  # the child for a number's missing values, or for categories new to the node
    spread: float  # for the gain ratio: the sum of weight * log(weight) over the children


@inline
def _offer(
    data: Encoded,
    rules: Rules,
    work: Workspace,
    node: Node,
    members: Array,
    column: int,
    floor: float,
) -> Split:
    """One column's best split, if its merit is above `floor`."""
    ranks = column_ranks(data, column)
    if data.n_levels[column]:
        n_levels, guarded = data.n_levels[column], work.guarded[column]
        (gain, n_children, largest, spread), merit = best_grouping(
            node, work.rows, work.levels, ranks, n_levels, members, floor, rules.many_way, guarded
        )
        return Split(column, n_children, gain, merit, 0, largest, spread)
    extent = data.extents[column]
    few_ranks = extent["highest"] if ranks.n_bytes == 1 and extent["lowest"] != MISSING else 0
    cut = best_cut(node, work.rows, work.bins, ranks, few_ranks, members, floor)
    spread = 0.0
    if rules.gain_ratio:
        spread = x_log_x(cut.left_weight) + x_log_x(node.weight - cut.left_weight)
    n_children = 2 if cut.rank >= 0 else int(cut.rank == CONSTANT)
    return Split(column, n_children, cut.gain, cut.gain, cut.rank, 1 - cut.missing_left, spread)


@inline
def _highest_ratio(node: Node, work: Workspace, n_tried: int) -> int:
    """C4.5's choice: the highest gain ratio among the columns of at least average gain."""
    total, count = 0.0, 0
    for turn in range(n_tried):
        if work.offers[turn, 1] > 0:
            total, count = total + work.offers[turn, 0], count + 1
    winner, best = -1, -np.inf
    for turn in range(n_tried):
        gain, intrinsic = work.offers[turn, 0], work.offers[turn, 1]
        eligible = intrinsic > 0 and gain >= total / count - node.tolerance
        if eligible and (gain - node.tolerance) / intrinsic > best:
            winner, best = work.columns[turn], gain / intrinsic
    return winner


@inline
def _swap(columns: Array, first: int, second: int) -> None:
    columns[first], columns[second] = columns[second], columns[first]


@inline
def choose_split(
    data: Encoded,
    rules: Rules,
    work: Workspace,
    node: Node,
    members: Array,
    seed: int,
    constant: int,
) -> tuple[Split, int]:
    """The node's best split, and the marks of the columns now known to be constant."""
    n_columns = len(work.columns)
    best = Split(-1, 0, 0.0, -np.inf, 0, 0, 0.0)
    n_tried, comparing_ratios = 0, rules.gain_ratio
    while True:
        # Past `max_features`, keep drawing only until some column can split.
        if n_tried < (rules.max_features if best.n_children else n_columns):
            drawn = n_tried
            if rules.shuffle_columns:
                drawn += int(uniform(seed, -1 - n_tried) * (n_columns - n_tried))
            work.swaps[n_tried], work.offers[n_tried, 1] = drawn, 0.0
            _swap(work.columns, n_tried, drawn)
            column = work.columns[n_tried]
            n_tried += 1
        elif comparing_ratios:
            # One more turn finds the winner's split again, so no other had to be stored.
            column, comparing_ratios = _highest_ratio(node, work, n_tried), False
            if column < 0:
                break
        else:
            break
        mark = 1 << column if column < _MARKED_COLUMNS else 0
        if constant & mark:
            continue
        floor = -np.inf if rules.gain_ratio else best.merit
        offer = _offer(data, rules, work, node, members, column, floor)
        if offer.n_children == 1:
            constant |= mark
        elif offer.n_children:
            best = offer
            if comparing_ratios:
                work.offers[n_tried - 1, 0] = offer.merit
                work.offers[n_tried - 1, 1] = x_log_x(node.weight) - offer.spread
            elif offer.merit >= node.impurity - node.tolerance:
                break  # nothing beats a perfect split
    for turn in range(n_tried - 1, -1, -1):
        _swap(work.columns, turn, work.swaps[turn])
    return best, constant
