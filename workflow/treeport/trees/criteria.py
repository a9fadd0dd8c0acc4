"""What a split gains, and the most that any split inside a bin could gain.

Each row adds an `amount` to one `slot` of a tally:

- SQUARED: its weighted distance from the node's mean, in slot BELOW or ABOVE. This serves
  regression and every Gini node that holds just two classes, where Gini is twice the variance.
- GINI and ENTROPY: its weight, in the slot of its class. Only classes present get a slot.

Impurity and gain are weighted sums, not means, and entropy is in nats.
"""

import math
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import Encoded
from treeport.trees.workspace import ROWS, SUMS, WEIGHT, Rows, Rules

SQUARED, GINI, ENTROPY = range(3)
BELOW, ABOVE = SUMS, SUMS + 1

# Gains this close, relative to the terms that they are made of, are equal but for rounding.
_ROUNDING = 1e-12
_X_LOG_X = np.array([0.0] + [count * math.log(count) for count in range(1, 1024)])


class Node(NamedTuple):
    n_rows: int
    weight: float
    impurity: float
    criterion: int
    width: int  # of a tally
    scale: float  # turns squared deviations into gain
    reach: float  # the furthest that a row lies from the mean
    tolerance: float
    min_rows: int  # in a child
    min_weight: float


class Side(NamedTuple):
    """The rows left of a cut. Kept out of memory, since the scans add to it at every step."""

    n_rows: float
    weight: float
    excess: float  # ABOVE less BELOW; class weights need an array, which goes beside this


@inline
def x_log_x(x: float) -> float:
    whole = int(min(max(x, 0.0), len(_X_LOG_X) - 1.0))
    return _X_LOG_X[whole] if x <= whole else x * math.log(x)


@inline
def load_rows(
    data: Encoded, weights: Array, members: Array, rows: Rows
) -> tuple[float, float, bool]:
    """Gather weights and targets. Returns their weight, mean less the first target, and purity."""
    # Measured from one of the targets, a large common offset costs no precision.
    origin = data.target[members[0]]
    weight, total, pure = 0.0, 0.0, True
    for i in range(len(members)):
        row_weight, target = weights[members[i]], data.target[members[i]]
        rows.weight[i], rows.amount[i] = row_weight, target
        weight += row_weight
        total += row_weight * (target - origin)
        pure &= target == origin
    return weight, total / weight, pure


@inline
def _fill_deviations(rows: Rows, n_rows: int, offset: float, unit: float) -> tuple[float, float]:
    origin = rows.amount[0]
    squares, reach, below, above = 0.0, 0.0, 0.0, 0.0
    for i in range(n_rows):
        deviation = (rows.amount[i] - origin - offset) * unit
        amount = rows.weight[i] * abs(deviation)
        rows.amount[i], rows.slot[i] = amount, BELOW + (deviation > 0)
        squares += amount * abs(deviation)
        above += amount * (deviation > 0)
        below += amount * (deviation <= 0)
        reach = max(reach, abs(deviation))
    rows.total[BELOW], rows.total[ABOVE] = below, above
    return squares, reach


@inline
def _number_classes(rows: Rows, n_rows: int, n_classes: int) -> tuple[int, int]:
    """Give the classes present their slots. Returns the tally's width and the classes' span."""
    rows.slot_of_class[:] = -1
    for i in range(n_rows):
        rows.slot_of_class[np.uint32(rows.amount[i])] = 0
    width, first, last = SUMS, n_classes, 0
    for label in range(n_classes):
        if rows.slot_of_class[label] == 0:
            rows.slot_of_class[label] = width
            width, first, last = width + 1, min(first, label), label
    return width, last - first


@inline
def _fill_classes(rows: Rows, n_rows: int, width: int, weight: float, entropy: bool) -> float:
    rows.total[SUMS:width] = 0.0
    for i in range(n_rows):
        slot = rows.slot_of_class[np.uint32(rows.amount[i])]
        rows.amount[i], rows.slot[i] = rows.weight[i], slot
        rows.total[slot] += rows.weight[i]
    impurity = 0.0
    for part in rows.total[SUMS:width]:
        impurity += part * (math.log(weight / part) if entropy else 1 - part / weight)
    return impurity


@inline
def describe(rows: Rows, n_rows: int, weight: float, offset: float, k: int, rules: Rules) -> Node:
    """Turn the loaded targets of an impure node, out of `k` classes, into slots and amounts."""
    width, span = _number_classes(rows, n_rows, k) if k > 2 or rules.entropy else (SUMS + 2, 1)
    if width == SUMS + 2 and not rules.entropy:
        factor = 2.0 if k else 1.0
        squares, reach = _fill_deviations(rows, n_rows, offset, 1 / span)
        criterion, impurity, scale = SQUARED, factor * squares, factor * weight
    else:
        criterion = ENTROPY if rules.entropy else GINI
        impurity = _fill_classes(rows, n_rows, width, weight, rules.entropy)
        scale, reach = weight, math.sqrt(2)
    rows.total[ROWS], rows.total[WEIGHT] = n_rows, weight
    tolerance = _ROUNDING * (weight if rules.entropy else impurity)
    min_rows, min_weight = rules.min_samples_leaf, rules.min_weight_leaf
    return Node(
        n_rows, weight, impurity, criterion, width, scale, reach, tolerance, min_rows, min_weight
    )


@inline
def add_row(tallies: Array, start: int, rows: Rows, i: int) -> None:
    at = np.uint32(start)  # unsigned, to spare the check for a negative index
    weight, amount, slot = rows.weight[i], rows.amount[i], rows.slot[i]
    tallies[at + ROWS] += 1.0
    tallies[at + WEIGHT] += weight
    tallies[at + slot] += amount


@inline
def start_side(node: Node, left: Array, tally: Array) -> Side:
    for slot in range(SUMS, node.width):
        left[slot] = tally[slot]
    return Side(tally[ROWS], tally[WEIGHT], tally[ABOVE] - tally[BELOW])


@inline
def with_tally(node: Node, side: Side, left: Array, tally: Array) -> Side:
    if node.criterion != SQUARED:
        for slot in range(SUMS, node.width):
            left[slot] += tally[slot]
    excess = side.excess + (tally[ABOVE] - tally[BELOW])
    return Side(side.n_rows + tally[ROWS], side.weight + tally[WEIGHT], excess)


@inline
def with_row(node: Node, side: Side, left: Array, rows: Rows, i: int) -> Side:
    amount, slot = rows.amount[i], rows.slot[i]
    if node.criterion != SQUARED:
        left[slot] += amount
    excess = side.excess + amount * (2.0 * slot - (BELOW + ABOVE))
    return Side(side.n_rows + 1.0, side.weight + rows.weight[i], excess)


@inline
def is_large_enough(node: Node, n_rows: float, weight: float) -> bool:
    return (n_rows >= node.min_rows) & (weight >= node.min_weight)


@inline
def is_allowed(node: Node, side: Side) -> bool:
    return is_large_enough(node, side.n_rows, side.weight) & is_large_enough(
        node, node.n_rows - side.n_rows, node.weight - side.weight
    )


@inline
def gain_of(node: Node, side: Side, left: Array, total: Array) -> float:
    right_weight = node.weight - side.weight
    if node.criterion == ENTROPY:
        remaining = x_log_x(side.weight) + x_log_x(right_weight)
        for slot in range(SUMS, node.width):
            remaining -= x_log_x(left[slot]) + x_log_x(total[slot] - left[slot])
        return node.impurity - remaining
    squares = side.excess**2
    if node.criterion == GINI:
        squares, share = 0.0, side.weight / node.weight
        for slot in range(SUMS, node.width):
            squares += (left[slot] - share * total[slot]) ** 2
    return node.scale * squares / (side.weight * right_weight)


@inline
def branch_gain(node: Node, side: Side, left: Array, total: Array) -> float:
    """One branch's part of the gain of a many-way split. The parts add up to the gain."""
    if node.criterion != ENTROPY:
        return gain_of(node, side, left, total) * (node.weight - side.weight) / node.weight
    part = node.impurity * side.weight / node.weight - x_log_x(side.weight)
    for slot in range(SUMS, node.width):
        part += x_log_x(left[slot])
    return part


@inline
def may_reach(node: Node, side: Side, left: Array, total: Array, tally: Array, bar: float) -> bool:
    """Whether a cut inside the bin `tally`, which follows `side`, could gain `bar`.

    The order of the bin's rows is unknown, so this assumes the best one.
    """
    near, inside = side.weight, tally[WEIGHT]
    far = node.weight - near - inside
    if node.criterion == ENTROPY:
        # Entropy is concave, so a row adds at least -log of its class's final share.
        remaining = x_log_x(near) + x_log_x(far)
        for slot in range(SUMS, node.width):
            part, before = tally[slot], left[slot]
            after = max(total[slot] - before - part, 0.0)
            remaining -= x_log_x(before) + x_log_x(after)
            if part > 0:
                share = max((before + part) / (near + part), (after + part) / (far + part))
                remaining -= part * math.log(share)
        return node.impurity - remaining >= bar
    squares = max(side.excess + tally[ABOVE], tally[BELOW] - side.excess) ** 2
    if node.criterion == GINI:
        squares, per_weight = 0.0, 1 / node.weight
        for slot in range(SUMS, node.width):
            share, part = total[slot] * per_weight, tally[slot]
            excess = left[slot] - share * near
            squares += max(excess + part * (1 - share), share * (inside - part) - excess) ** 2
    if node.scale * squares < bar * min(near * (far + inside), (near + inside) * far):
        return False
    # A bin at either end passes that test, but a side's excess is at most weight times reach.
    return node.scale * math.sqrt(squares) * node.reach >= bar * max(near, far)
