"""Chooses a node's best split among the columns."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import MISSING, Encoded, column_ranks
from treeport.trees.exact.categories import best_grouping
from treeport.trees.exact.criteria import NodeStats, x_log_x
from treeport.trees.exact.thresholds import CONSTANT, best_cut
from treeport.trees.exact.workspace import GrowerParams, Workspace
from treeport.trees.sampling import uniform

_MARKED_COLUMNS = 63


class NodeSplit(NamedTuple):
    column: int
    n_children: int  # below 2 there is no split; 1 says that the column is constant
    gain: float
    merit: float  # the gain, less the part that many categories reach by chance
    rank: int  # for a number, the highest that goes left
    default: int  # the child for a number's missing values, or for categories new to the node
    spread: float  # for the gain ratio: the sum of weight * log(weight) over the children


@inline
def _best_of_column(
    data: Encoded,
    params: GrowerParams,
    work: Workspace,
    node: NodeStats,
    members: Array,
    column: int,
    floor: float,
) -> NodeSplit:
    """One column's best split, if its merit is above `floor`."""
    ranks = column_ranks(data, column)
    if data.n_levels[column]:
        n_levels, guarded = data.n_levels[column], work.guarded[column]
        (gain, n_children, largest, spread), merit = best_grouping(
            node, work.rows, work.levels, ranks, n_levels, members, floor, params.many_way, guarded
        )
        return NodeSplit(column, n_children, gain, merit, 0, largest, spread)
    extent = data.extents[column]
    few_ranks = extent["highest"] if ranks.n_bytes == 1 and extent["lowest"] != MISSING else 0
    cut = best_cut(node, work.rows, work.bins, ranks, few_ranks, members, floor)
    spread = 0.0
    if params.gain_ratio:
        spread = x_log_x(cut.left_weight) + x_log_x(node.weight - cut.left_weight)
    n_children = 2 if cut.rank >= 0 else int(cut.rank == CONSTANT)
    return NodeSplit(column, n_children, cut.gain, cut.gain, cut.rank, 1 - cut.missing_left, spread)


@inline
def _highest_ratio(node: NodeStats, work: Workspace, n_tried: int) -> int:
    """C4.5's choice: the highest gain ratio among the columns of at least average gain."""
    total, count = 0.0, 0
    for turn in range(n_tried):
        if work.candidates[turn, 1] > 0:
            total, count = total + work.candidates[turn, 0], count + 1
    winner, best = -1, -np.inf
    for turn in range(n_tried):
        gain, intrinsic = work.candidates[turn, 0], work.candidates[turn, 1]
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
    params: GrowerParams,
    work: Workspace,
    node: NodeStats,
    members: Array,
    seed: int,
    constant: int,
) -> tuple[NodeSplit, int]:
    """The node's best split, and the marks of the columns now known to be constant."""
    n_columns = len(work.columns)
    best = NodeSplit(-1, 0, 0.0, -np.inf, 0, 0, 0.0)
    n_tried, comparing_ratios = 0, params.gain_ratio
    while True:
        # Past `max_features`, keep drawing only until some column can split.
        if n_tried < (params.max_features if best.n_children else n_columns):
            drawn = n_tried
            if params.shuffle_columns:
                drawn += int(uniform(seed, -1 - n_tried) * (n_columns - n_tried))
            work.swaps[n_tried], work.candidates[n_tried, 1] = drawn, 0.0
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
        floor = -np.inf if params.gain_ratio else best.merit
        candidate = _best_of_column(data, params, work, node, members, column, floor)
        if candidate.n_children == 1:
            constant |= mark
        elif candidate.n_children:
            best = candidate
            if comparing_ratios:
                work.candidates[n_tried - 1, 0] = candidate.merit
                work.candidates[n_tried - 1, 1] = x_log_x(node.weight) - candidate.spread
            elif candidate.merit >= node.impurity - node.tolerance:
                break  # nothing beats a perfect split
    for turn in range(n_tried - 1, -1, -1):
        _swap(work.columns, turn, work.swaps[turn])
    return best, constant
