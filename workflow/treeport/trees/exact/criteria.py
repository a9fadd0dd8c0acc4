"""Split criteria: a split's impurity gain, and an upper bound on the gain inside a bin.

A tally holds some rows' count, weight and sums. The sums depend on the node's criterion:

- SQUARED: the weighted distances of the rows BELOW and ABOVE the node's mean. This serves
  regression and every Gini node that holds just two classes, where Gini is twice the variance.
- GINI and ENTROPY: the weight of each class. Only the classes that are present get a slot.

Impurity and gain are weighted sums, not means, and entropy is in nats.
"""

import math
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import Ranks, rank_at
from treeport.trees.exact.workspace import (
    ABOVE,
    BELOW,
    MAX_BINS,
    ROW_WIDTH,
    ROWS,
    SUMS,
    WEIGHT,
    NodeRows,
)
from treeport.trees.simd import add_four, add_two

SQUARED, GINI, ENTROPY = range(3)
_ROWS_PER_SET = 16
_X_LOG_X = np.array([0.0] + [count * math.log(count) for count in range(1, 1024)])


class NodeStats(NamedTuple):
    n_rows: int
    weight: float
    impurity: float
    criterion: int
    width: int  # of a tally
    scale: float  # turns squared deviations into gain
    reach: float  # the furthest that a row lies from the mean
    tolerance: float  # gains this close are equal but for rounding
    min_rows: float  # in a child
    min_weight: float


class SideSums(NamedTuple):
    """Sums over the rows left of a cut. A tuple stays in registers while a scan adds to it."""

    n_rows: float
    weight: float
    # For SQUARED, `left_sum` is ABOVE less BELOW. Otherwise these sum `_term` over each side's
    # class weights, and the left weights themselves go beside this in an array.
    left_sum: float
    right_sum: float


@inline
def as_squared(node: NodeStats) -> NodeStats:
    """The same SQUARED node, in a form in which the compiler knows that it is one."""
    n_rows, weight, impurity, _, _, scale, reach, tolerance, min_rows, min_weight = node
    return NodeStats(
        n_rows, weight, impurity, SQUARED, ROW_WIDTH, scale, reach, tolerance, min_rows, min_weight
    )


@inline
def x_log_x(x: float) -> float:
    whole = int(min(max(x, 0.0), len(_X_LOG_X) - 1.0))
    return _X_LOG_X[np.uint32(whole)] if x <= whole else x * math.log(x)


@inline
def _term(node: NodeStats, weight: float) -> float:
    return x_log_x(weight) if node.criterion == ENTROPY else weight * weight


@inline
def _impurity(node: NodeStats, weight: float, terms: float) -> float:
    return x_log_x(weight) - terms if node.criterion == ENTROPY else weight - terms / weight


@inline
def add_row(node: NodeStats, tallies: Array, start: int, rows: NodeRows, i: int) -> None:
    if node.criterion == SQUARED:
        add_four(tallies, start, rows.tallies, i * ROW_WIDTH)
        return
    at, weight, slot = np.uint32(start), rows.tallies[i * ROW_WIDTH + WEIGHT], rows.slot[i]
    add_two(tallies, start, rows.tallies, i * ROW_WIDTH)
    tallies[at + slot] += weight


@inline
def tally_ranks(
    node: NodeStats, rows: NodeRows, tallies: Array, ranks: Ranks, n_ranks: int, members: Array
) -> None:
    """Add each row to the tally of its rank. Tallies past `n_ranks` may serve as scratch."""
    size = n_ranks * node.width
    if len(members) < _ROWS_PER_SET * n_ranks or 4 * n_ranks > MAX_BINS:
        for i in range(len(members)):
            add_row(node, tallies, rank_at(ranks, members[i]) * node.width, rows, i)
        return
    # A row would wait for the last one that was added to its tally, so four sets take turns.
    tallies[size : 4 * size] = 0.0
    for i in range(len(members)):
        add_row(node, tallies, (i & 3) * size + rank_at(ranks, members[i]) * node.width, rows, i)
    second, third, fourth = tallies[size:], tallies[2 * size :], tallies[3 * size :]
    for at in range(size):
        tallies[at] += second[at] + third[at] + fourth[at]
    tallies[size : 4 * size] = 0.0


@inline
def with_tally(
    node: NodeStats, side: SideSums, left: Array, total: Array, tallies: Array, start: int
) -> SideSums:
    at = np.uint32(start)  # unsigned, to spare the check for a negative index
    left_sum, right_sum = side.left_sum + (tallies[at + ABOVE] - tallies[at + BELOW]), 0.0
    if node.criterion != SQUARED:
        left_sum = 0.0
        for slot in range(SUMS, node.width):
            left[slot] += tallies[at + slot]
            left_sum += _term(node, left[slot])
            right_sum += _term(node, total[slot] - left[slot])
    n_rows, weight = side.n_rows + tallies[at + ROWS], side.weight + tallies[at + WEIGHT]
    return SideSums(n_rows, weight, left_sum, right_sum)


@inline
def start_side(node: NodeStats, left: Array, total: Array, tallies: Array, start: int) -> SideSums:
    if node.criterion != SQUARED:
        left[: node.width] = 0.0
    return with_tally(node, SideSums(0.0, 0.0, 0.0, 0.0), left, total, tallies, start)


@inline
def with_row(node: NodeStats, side: SideSums, left: Array, rows: NodeRows, i: int) -> SideSums:
    if node.criterion == SQUARED:
        return with_tally(node, side, left, rows.total, rows.tallies, i * ROW_WIDTH)
    weight, slot = rows.tallies[i * ROW_WIDTH + WEIGHT], rows.slot[i]
    was, rest = left[slot], rows.total[slot] - left[slot]
    left[slot] = was + weight
    left_sum = side.left_sum + (_term(node, was + weight) - _term(node, was))
    right_sum = side.right_sum + (_term(node, rest - weight) - _term(node, rest))
    return SideSums(side.n_rows + 1.0, side.weight + weight, left_sum, right_sum)


@inline
def is_large_enough(node: NodeStats, n_rows: float, weight: float) -> bool:
    return (n_rows >= node.min_rows) & (weight >= node.min_weight)


@inline
def is_allowed(node: NodeStats, side: SideSums) -> bool:
    right_is_large = is_large_enough(node, node.n_rows - side.n_rows, node.weight - side.weight)
    return is_large_enough(node, side.n_rows, side.weight) & right_is_large


@inline
def gain_of(node: NodeStats, side: SideSums) -> float:
    right_weight = node.weight - side.weight
    if node.criterion == SQUARED:
        return node.scale * side.left_sum * side.left_sum / (side.weight * right_weight)
    left = _impurity(node, side.weight, side.left_sum)
    return node.impurity - (left + _impurity(node, right_weight, side.right_sum))


@inline
def branch_gain(node: NodeStats, side: SideSums) -> float:
    """One branch's part of the gain of a many-way split. The parts add up to the gain."""
    if node.criterion == SQUARED:
        return node.scale * side.left_sum * side.left_sum / (side.weight * node.weight)
    return node.impurity * side.weight / node.weight - _impurity(node, side.weight, side.left_sum)


@inline
def may_reach(
    node: NodeStats,
    side: SideSums,
    left: Array,
    total: Array,
    tallies: Array,
    start: int,
    bar: float,
) -> bool:
    """Whether a cut inside the bin at `start`, which follows `side`, could gain `bar`.

    The order of the bin's rows is unknown, so this assumes the best one.
    """
    at = np.uint32(start)
    near, inside = side.weight, tallies[at + WEIGHT]
    far = node.weight - near - inside
    if node.criterion == ENTROPY:
        # Entropy is concave, so a row adds at least -log of its class's final proportion.
        remaining = x_log_x(near) + x_log_x(far) - side.left_sum
        for slot in range(SUMS, node.width):
            part, before = tallies[at + slot], left[slot]
            after = max(total[slot] - before - part, 0.0)
            remaining -= x_log_x(after)
            if part > 0:
                proportion = max((before + part) / (near + part), (after + part) / (far + part))
                remaining -= part * math.log(proportion)
        return node.impurity - remaining >= bar
    # The gain grows with the square of how far the left side's sums are from proportional.
    squares = max(side.left_sum + tallies[at + ABOVE], tallies[at + BELOW] - side.left_sum) ** 2
    if node.criterion == GINI:
        squares, per_weight = 0.0, 1 / node.weight
        for slot in range(SUMS, node.width):
            proportion, part = total[slot] * per_weight, tallies[at + slot]
            excess = left[slot] - proportion * near
            furthest = max(excess + part * (1 - proportion), proportion * (inside - part) - excess)
            squares += furthest**2
    if node.scale * squares < bar * min(near * (far + inside), (near + inside) * far):
        return False
    # A bin at either end passes that test, but a side's excess is at most weight times reach.
    return node.scale * math.sqrt(squares) * node.reach >= bar * max(near, far)
