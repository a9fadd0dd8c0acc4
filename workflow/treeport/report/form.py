"""A single tree as data for the page's form, which walks it in the browser.

The browser does no cleaning. Where a missing value leads is found here, by cleaning sample rows.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct, to_builtins

from treeport.explain.conditions import Paths
from treeport.table.columns import Column
from treeport.trees.nodes import UNSEEN
from treeport.trees.predict import branches
from treeport.wording import percent, plural

MOST_NODES = 5000


class Lookup(Struct):
    """A branch by the value of one field."""

    column: int
    usual: int
    others: list[tuple[float, int]]


class Node(Struct, omit_defaults=True):
    step: str
    answer: str | None = None
    detail: str | None = None
    child: int | None = None
    column: int | None = None
    threshold: float | None = None
    by_category: Lookup | None = None
    if_missing: Lookup | None = None
    is_filled: bool = False


class Form(NamedTuple):
    fields: list[tuple[int, Column]]
    nodes: object  # as JSON


def _lookup(column: int, values: list[float], taken: list[int]) -> Lookup:
    """The last of the values stands for all that are not listed."""
    others = [pair for pair in zip(values, taken, strict=True) if pair[1] != taken[-1]]
    return Lookup(column, taken[-1], others)


def _if_missing(paths: Paths, node: int) -> Lookup:
    cleaning, place = paths.model.cleaning, paths.column_of(node)
    by, groups = place, list[float]()
    for edit in cleaning.edits:
        if edit.column == place:
            by, groups = edit.reads[-1], list(edit.groups)
    rows = np.full((len(groups) + 1, len(cleaning.columns)), np.nan)
    rows[:-1, by] = groups
    seen = cleaning.apply(rows)[:, paths.tree.nodes["column"][node]]
    return _lookup(by, [*groups, math.nan], branches(paths.tree, node, seen).tolist())


def _node(paths: Paths, node: int, step: str, names: list[str]) -> Node:
    summary = paths.summary
    if not summary.n_children[node]:
        what = percent(paths.probability(node)) if names else "the mean"
        detail = f"{what} of {plural(summary.n_rows[node], 'training row')}"
        return Node(step, paths.prediction(node, names), detail)
    place, test = paths.column_of(node), paths.tree.nodes[node]
    entry = Node(step, child=int(test["child"]), column=place, is_filled=place in paths.filled)
    entry.if_missing = _if_missing(paths, node)
    if levels := paths.model.cleaning.columns[place].levels:
        taken = paths.category_branches(node)[:-1].tolist()
        entry.by_category = _lookup(place, [*range(len(levels)), UNSEEN], taken)
    else:
        entry.threshold = min(float(test["threshold"]), float(np.finfo(float).max))
    return entry


def form_data(paths: Paths, names: list[str]) -> Form | None:
    """None for a tree that is too large to put into a page, or that asks nothing."""
    if not 1 < len(paths.tree.nodes) <= MOST_NODES:
        return None
    nodes = [
        _node(paths, node, paths.step(node, conditions, 8), names)
        for node, conditions in sorted(paths.walk(), key=lambda visit: visit[0])
    ]
    asked = {node.column for node in nodes if node.column is not None}
    asked |= {node.if_missing.column for node in nodes if node.if_missing}
    columns = paths.model.cleaning.columns
    return Form([(place, columns[place]) for place in sorted(asked)], to_builtins(nodes))
