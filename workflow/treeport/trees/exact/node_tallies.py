"""Computes a node's impurity, and the tally of each of its rows for the split search."""

import math

import numpy as np

from treeport.trees.compiled import Array, inline
from treeport.trees.encode import Encoded
from treeport.trees.exact.criteria import ENTROPY, GINI, SQUARED, NodeStats
from treeport.trees.exact.workspace import (
    ABOVE,
    BELOW,
    ROW_WIDTH,
    SUMS,
    WEIGHT,
    GrowerParams,
    NodeRows,
)

_ROUNDING = 1e-12  # relative to the terms that a gain is made of


@inline
def weight_of(rows: NodeRows, i: int) -> float:
    return rows.tallies[i * ROW_WIDTH + WEIGHT]


@inline
def load_rows(
    data: Encoded, weights: Array, members: Array, rows: NodeRows
) -> tuple[float, float, bool]:
    """Returns the rows' weight, their mean less the first target, and whether they are pure."""
    # Measured from one of the targets, a large common offset costs no precision.
    origin = data.target[members[0]]
    weight, total, pure = 0.0, 0.0, True
    for i in range(len(members)):
        row_weight, target = weights[members[i]], data.target[members[i]]
        rows.tallies[i * ROW_WIDTH + WEIGHT], rows.target[i] = row_weight, target
        weight += row_weight
        total += row_weight * (target - origin)
        pure &= target == origin
    return weight, total / weight, pure


@inline
def _fill_deviations(
    rows: NodeRows, n_rows: int, offset: float, unit: float
) -> tuple[float, float]:
    origin, squares, reach = rows.target[0], 0.0, 0.0
    for i in range(n_rows):
        deviation = (rows.target[i] - origin - offset) * unit
        amount = weight_of(rows, i) * deviation
        above = 0.5 * (amount + abs(amount))  # max(amount, 0), with no branch to mispredict
        rows.tallies[i * ROW_WIDTH + BELOW] = above - amount
        rows.tallies[i * ROW_WIDTH + ABOVE] = above
        squares += amount * deviation
        reach = max(reach, abs(deviation))
    return squares, reach


@inline
def _number_classes(rows: NodeRows, n_rows: int, n_classes: int) -> tuple[int, int]:
    """Give the classes present their slots. Returns the tally's width and the classes' span."""
    rows.slot_of_class[:] = 0
    for i in range(n_rows):
        rows.slot_of_class[np.uint32(rows.target[i])] = 1
    width, first, last = SUMS, n_classes, 0
    for label in range(n_classes):
        if rows.slot_of_class[label]:
            rows.slot_of_class[label] = width
            width, first, last = width + 1, min(first, label), label
    return width, last - first


@inline
def _fill_classes(rows: NodeRows, n_rows: int, width: int, weight: float, entropy: bool) -> float:
    rows.total[:width] = 0.0
    for i in range(n_rows):
        slot = rows.slot[i] = rows.slot_of_class[np.uint32(rows.target[i])]
        rows.total[slot] += weight_of(rows, i)
    impurity = 0.0
    for slot in range(SUMS, width):
        part = rows.total[slot]
        impurity += part * (math.log(weight / part) if entropy else 1 - part / weight)
    return impurity


@inline
def node_stats(
    rows: NodeRows, n_rows: int, weight: float, offset: float, k: int, params: GrowerParams
) -> NodeStats:
    """Complete the loaded rows of an impure node, whose table has `k` classes."""
    width, span = _number_classes(rows, n_rows, k) if k > 2 or params.entropy else (ROW_WIDTH, 1)
    if width == ROW_WIDTH and not params.entropy:
        factor = 2.0 if k else 1.0
        squares, reach = _fill_deviations(rows, n_rows, offset, 1 / span)
        criterion, impurity, scale = SQUARED, factor * squares, factor * weight
    else:
        criterion = ENTROPY if params.entropy else GINI
        impurity = _fill_classes(rows, n_rows, width, weight, params.entropy)
        scale, reach = weight, math.sqrt(2)
    tolerance = _ROUNDING * (impurity if criterion == SQUARED else weight)
    least = float(params.min_samples_leaf), params.min_weight_leaf
    return NodeStats(n_rows, weight, impurity, criterion, width, scale, reach, tolerance, *least)
