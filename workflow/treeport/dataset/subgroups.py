"""Divides the test rows by the values of a column that `subgroups` names."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from msgspec import Struct

from treeport.limits import FEWEST_ROWS
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_MOST_CATEGORIES, _MOST_NUMBERS, _N_RANGES = 20, 10, 5


class Subgrouping(Struct):
    column: str
    labels: list[str]
    of_row: Array  # each test row's index among the labels


def _by_value(column: Column, values: Array, digits: int) -> tuple[list[str], Array]:
    """Values that are too rare for a figure of their own, or too many, come together."""
    distinct, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    labels = [column.text(value, digits) for value in distinct]
    commonest = np.argsort(-counts, kind="stable")[: _MOST_CATEGORIES - 1]
    shown = np.sort(commonest[counts[commonest] >= FEWEST_ROWS])
    if len(distinct) - len(shown) <= 1 or len(values) - counts[shown].sum() < FEWEST_ROWS:
        return labels, codes
    renumbered = np.full(len(distinct), len(shown))
    renumbered[shown] = np.arange(len(shown))
    others = f"({len(distinct) - len(shown):,} others)"
    return [*(labels[code] for code in shown), others], renumbered[codes]


def _by_range(column: Column, values: Array) -> tuple[list[str], Array]:
    """Ranges with about equal numbers of rows, each named by its least and its greatest value."""
    steps = np.arange(1, _N_RANGES) / _N_RANGES
    edges = np.unique(np.quantile(values, steps, method="lower"))
    # A value that fills several ranges, as 0 may, gets one of its own.
    common = [edge for edge in edges if np.mean(values == edge) > 1 / _N_RANGES]
    edges = np.union1d(edges, np.nextafter(common, -np.inf))
    codes = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    parts = [values[codes == code] for code in range(codes.max() + 1)]
    for digits in (4, 8, 17):
        ends = [
            (column.text(part.min(), digits), column.text(part.max(), digits)) for part in parts
        ]
        if all(lower[1] != upper[0] for lower, upper in pairwise(ends)):
            break
    return [low if low == high else f"{low} to {high}" for low, high in ends], codes


def find_subgroups(
    column: Column, later_levels: Sequence[str], values: Array, digits: int = 15
) -> Subgrouping:
    column = replace(column, levels=(*column.levels, *later_levels))
    is_known = ~np.isnan(values)
    known = values[is_known]
    has_few = column.has_levels or len(np.unique(known)) <= _MOST_NUMBERS
    labels, codes = _by_value(column, known, digits) if has_few else _by_range(column, known)
    of_row = np.full(len(is_known), len(labels))
    of_row[is_known] = codes
    return Subgrouping(column.name, labels if is_known.all() else [*labels, "(missing)"], of_row)
