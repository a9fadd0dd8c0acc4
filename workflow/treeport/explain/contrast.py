"""Chooses the two sets of a column's values that show its effect best."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from treeport.explain.value_groups import Group, describe, prominence
from treeport.table.columns import Column
from treeport.trees.compiled import Array

_MOST_NAMED = 3  # categories on one side, so that a sentence can name them all
_FLAT = 0.1  # of the gap: if all the other groups are this near to one side, they join it


def _candidates(groups: list[Group], own_prominence: Array) -> Iterator[list[int]]:
    """Each group alone, each run of neighbouring ranges, and the most prominent categories."""
    yield from ([place] for place in range(len(groups)))
    n_ranges = sum(group.is_ordered for group in groups)
    yield from (list(range(first, last + 1)) for first, last in combinations(range(n_ranges), 2))
    if not n_ranges:
        order = np.argsort(-own_prominence, kind="stable").tolist()
        named = [place for place in order if groups[place].kind == "value"]
        yield from (named[:size] for size in range(2, min(len(named), _MOST_NAMED) + 1))


def contrasted(
    column: Column, groups: list[Group], weights: Array, means: Array, covers_all_rows: bool
) -> list[tuple[str, list[int]]]:
    """Two sides, in words and as places in `groups`: the higher first, but "anything else" last.

    One side stands out most from the mean, and the other stands out most in the other direction.
    """
    distances = (means - np.average(means, weights=weights)) / (np.ptp(means) or 1.0)
    moments = weights * distances

    def distance(side: list[int]) -> Array:
        return np.asarray(moments[side].sum() / weights[side].sum())

    def standing(side: list[int]) -> float:
        return float(prominence(weights[side].sum(), distance(side)))

    def named(side: list[int]) -> tuple[str, list[int]]:
        return describe(column, [groups[place] for place in side]), side

    own = prominence(weights, distances)
    sides = [*_candidates(groups, own), *_candidates(groups, -own)]
    first = max((side for side in sides if len(side) < len(groups)), key=lambda s: abs(standing(s)))
    rest = [place for place in range(len(groups)) if place not in first]
    sign = -1 if standing(first) >= 0 else 1
    second = max(
        (side for side in sides if set(side).isdisjoint(first)),
        key=lambda side: sign * standing(side),
    )
    if abs(distance(rest) - distance(second)) <= _FLAT * abs(distance(first) - distance(second)):
        if rest in map(sorted, sides):
            second = rest
        elif covers_all_rows:
            return [named(first), ("anything else", rest)]
    return [named(side) for side in sorted((first, second), key=lambda side: -distance(side))]
