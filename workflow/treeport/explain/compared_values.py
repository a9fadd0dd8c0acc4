"""Chooses the two sets of a column's values that show its effect best."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from treeport.explain.value_groups import Group, describe, prominence
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array

_MOST_NAMED = 3  # categories on one side, so that a sentence can name them all
_FLAT = 0.1  # of the gap: if all the other groups are this near to one side, they join it


def _candidates(groups: list[Group], own_prominence: Array) -> Iterator[list[int]]:
    """Each group that a reader can look up, each run of ranges, and the top categories."""
    yield from ([place] for place, group in enumerate(groups) if group.kind != "others")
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
    own = prominence(weights, distances)
    sides = [*_candidates(groups, own), *_candidates(groups, -own)]
    sides = [side for side in sides if len(side) < len(groups)]
    holds = np.array([[place in side for place in range(len(groups))] for side in sides])
    mass = (holds * weights).sum(axis=1)
    distance = (holds * weights * distances).sum(axis=1) / mass
    standing = prominence(mass, distance)

    def named(at: np.intp) -> tuple[str, list[int]]:
        return describe(column, [groups[place] for place in sides[at]]), sides[at]

    first = np.abs(standing).argmax()
    rest, is_apart = ~holds[first], ~holds[:, holds[first]].any(axis=1)
    opposed = -standing if standing[first] >= 0 else standing
    second = np.where(is_apart, opposed, -np.inf).argmax()
    gap = abs(distance[first] - distance[second])
    if abs(np.average(distances[rest], weights=weights[rest]) - distance[second]) <= _FLAT * gap:
        if (is_rest := (holds == rest).all(axis=1)).any():
            second = is_rest.argmax()
        elif covers_all_rows:
            return [named(first), ("anything else", np.flatnonzero(rest).tolist())]
    return [named(at) for at in sorted((first, second), key=lambda at: -distance[at])]
