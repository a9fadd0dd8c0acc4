"""Chooses the two sets of a column's values that show its effect best."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from treeport.explain.value_groups import ValueGroup, describe, prominence
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_MOST_NAMED = 3  # categories on one side, so that a sentence can name them all
_FLAT = 0.1  # of the gap: if all the other groups are this near to one side, they join it


def _candidates(groups: list[ValueGroup], prominences: Array) -> Iterator[list[int]]:
    """Each group that a reader can look up, each run of ranges, and the top categories."""
    yield from ([index] for index, group in enumerate(groups) if group.kind != "others")
    n_ranges = sum(group.is_ordered for group in groups)
    yield from (list(range(first, last + 1)) for first, last in combinations(range(n_ranges), 2))
    if not n_ranges:
        order = np.argsort(-prominences, kind="stable").tolist()
        named = [index for index in order if groups[index].kind == "value"]
        yield from (named[:size] for size in range(2, min(len(named), _MOST_NAMED) + 1))


def compared_values(
    column: Column, groups: list[ValueGroup], weights: Array, means: Array, covers_all_rows: bool
) -> list[tuple[str, list[int]]]:
    """Two sides, in words and as indices of `groups`: the higher first, but "anything else" last.

    One side stands out most from the mean, and the other stands out most in the other direction.
    """
    distances = (means - np.average(means, weights=weights)) / (np.ptp(means) or 1.0)
    prominences = prominence(weights, distances)
    sides = [*_candidates(groups, prominences), *_candidates(groups, -prominences)]
    sides = [side for side in sides if len(side) < len(groups)]
    holds = np.array([[index in side for index in range(len(groups))] for side in sides])
    mass = (holds * weights).sum(axis=1)
    distance = (holds * weights * distances).sum(axis=1) / mass
    scores = prominence(mass, distance)

    def named(chosen: np.intp) -> tuple[str, list[int]]:
        return describe(column, [groups[index] for index in sides[chosen]]), sides[chosen]

    first = np.abs(scores).argmax()
    rest, is_apart = ~holds[first], ~holds[:, holds[first]].any(axis=1)
    opposed = -scores if scores[first] >= 0 else scores
    second = np.where(is_apart, opposed, -np.inf).argmax()
    gap = abs(distance[first] - distance[second])
    if abs(np.average(distances[rest], weights=weights[rest]) - distance[second]) <= _FLAT * gap:
        if (is_rest := (holds == rest).all(axis=1)).any():
            second = is_rest.argmax()
        elif covers_all_rows:
            return [named(first), ("anything else", np.flatnonzero(rest).tolist())]
    return list(map(named, sorted((first, second), key=lambda side: -distance[side])))
