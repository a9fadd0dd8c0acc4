"""Rewrites a model of small trees as the steps of a sweep.

Each node has a label of one byte. A first child keeps its parent's and the other children get new
ones, so a tree needs one for each leaf. A step gives a child's label to the rows that have the
parent's and pass a test of `byte_keys`.
"""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.byte_keys import (
    COLUMN,
    LEVELS_PER_KEY,
    LOWEST_KEY,
    THRESHOLDS_PER_KEY,
    count_keys,
    search_heaps,
)
from treeport.trees.compiled import Array, inline, kernel
from treeport.trees.nodes import (
    LEAF,
    LISTED,
    MISSING_RIGHT,
    ROUTE_HEADER,
    SUBSET,
    Trees,
    tree_at,
    value_at,
)
from treeport.trees.walk import branch_of

_STEP = np.dtype(
    [("key", "u4"), ("mask", "i1"), ("bar", "i1"), ("parent", "u1"), ("child", "u1")], align=True
)
MOST_LEAVES = 256
# Beyond these, a walk is as fast.
_MOST_STEPS_PER_TREE, _MOST_STEPS_PER_NODE, _MOST_CLASSES, _MOST_LEVELS = 800, 40, 12, 2000


class Plan(NamedTuple):
    columns: Array
    heaps: Array  # of the columns' thresholds
    n_keys: int
    steps: Array
    # Each tree's values by label: its scores, or one such table for each class.
    values: Array
    n_tables: int
    starts: Array  # where each tree begins in steps and values, and a row for the end
    first_outputs: Array  # of each tree


@inline
def _n_children(node: Any, routes: Array) -> int:
    return int(routes[np.int64(node["threshold"])]) if node["kind"] == LISTED else 2


@inline
def _write_step(step: Any, key: int, mask: int, bar: int, parent: int, child: int) -> None:
    step["key"], step["mask"], step["bar"] = key, mask, bar
    step["parent"], step["child"] = parent, child


@inline
def _write_category_steps(
    node: Any, routes: Array, column: Any, labels: Array, steps: Array
) -> int:
    """A step for each key and each later child that takes some of its levels. Returns how many."""
    n_steps, first = 0, 0
    for rank in range(column["size"]):
        key, bit = column["first_key"] + rank // LEVELS_PER_KEY, rank % LEVELS_PER_KEY
        first = first if bit else n_steps
        child = labels[branch_of(node, routes, rank - 1.0)]
        mask, at = 1 << bit, n_steps
        for earlier in range(first, n_steps):
            if steps[earlier]["child"] == child:
                mask, at = mask | steps[earlier]["mask"], earlier
        if child != labels[0]:
            _write_step(steps[at], key, mask, 0, labels[0], child)
            n_steps = max(n_steps, at + 1)
    return n_steps


@kernel
def _write_trees(trees: Trees, columns: Array, ranks: Array, labels: Array, plan: Plan) -> bool:
    """`ranks` are those of the nodes' thresholds. Returns False if the steps are too many."""
    n_steps = 0
    for number in range(len(trees.starts) - 1):
        tree, n_labels, labels[0] = tree_at(trees, number), 1, 0
        values = plan.values[plan.starts[number, 1] : plan.starts[number + 1, 1]]
        for index in range(len(tree.nodes)):
            node, label = tree.nodes[index], labels[index]
            if node["kind"] == LEAF:
                at, is_last = np.int64(tree.leaves[index]["value"]), False
                while not is_last:
                    output, value, is_last = value_at(tree, at)
                    table = output - plan.first_outputs[number]
                    values[table * (len(values) // plan.n_tables) + label] = value
                    at += 1
                continue
            if n_steps > len(plan.steps) - _MOST_LEVELS:
                return False
            column, children = columns[node["column"]], labels[node["child"] :]
            children[0] = label
            for branch in range(1, _n_children(node, tree.routes)):
                children[branch], n_labels = n_labels, n_labels + 1
            steps = plan.steps[n_steps:]
            if node["kind"] > MISSING_RIGHT:
                n_steps += _write_category_steps(node, tree.routes, column, children, steps)
            else:
                part, rank = divmod(ranks[trees.starts[number, 0] + index], THRESHOLDS_PER_KEY)
                key = column["first_key"] + 2 * part + (node["kind"] == MISSING_RIGHT)
                _write_step(steps[0], key, -1, rank + LOWEST_KEY, label, children[1])
                n_steps += 1
        plan.starts[number + 1, 0] = n_steps
    return True


def _ranked_thresholds(trees: Trees, kinds: Array, columns: Array) -> tuple[Array, Array]:
    """The heaps of thresholds, and each node's rank among those of its column."""
    tests = np.flatnonzero((kinds != LEAF) & (kinds <= MISSING_RIGHT))
    thresholds, tested = trees.nodes["threshold"][tests], trees.nodes["column"][tests]
    order = np.argsort(thresholds)
    # numpy sorts integers of up to two bytes in linear time.
    order = order[np.argsort(tested[order].astype(np.min_scalar_type(len(columns))), kind="stable")]
    thresholds, tested, is_new = thresholds[order], tested[order], np.ones(len(tests), bool)
    is_new[1:] = (thresholds[1:] != thresholds[:-1]) | (tested[1:] != tested[:-1])
    columns["size"] = sizes = np.bincount(tested[is_new], minlength=len(columns))
    ranks = np.empty(len(kinds), np.int64)
    ranks[tests[order]] = in_order = np.cumsum(is_new) - 1 - (np.cumsum(sizes) - sizes)[tested]
    return search_heaps(columns, tested[is_new], in_order[is_new], thresholds[is_new]), ranks


def _note_categories(trees: Trees, kinds: Array, columns: Array) -> None:
    tests = np.flatnonzero(kinds > MISSING_RIGHT)
    tree_of = np.searchsorted(trees.starts[:, 0], tests, "right") - 1
    entries = trees.nodes["threshold"][tests].astype(np.int64) + trees.starts[tree_of, 2]
    last, is_listed = trees.routes[entries].astype(np.int64), kinds[tests] != SUBSET
    lists = entries[is_listed] + ROUTE_HEADER - 1  # each one's length, and then its ranks
    last[is_listed] = trees.routes[lists + trees.routes[lists]].clip(0, _MOST_LEVELS) + 1
    tested = trees.nodes["column"][tests]
    columns["is_category"][tested] = True
    np.maximum.at(columns["size"], tested, last + 1)


def plan_sweep(trees: Trees, n_columns: int) -> Plan | None:
    """None if the trees are better walked."""
    n_tables = trees.n_outputs if trees.has_proportions else 1
    if n_tables > _MOST_CLASSES or np.diff(trees.starts[:, 0]).max() >= 2 * MOST_LEAVES:
        return None
    kinds = np.ascontiguousarray(trees.nodes["kind"])
    n_leaves = np.add.reduceat(kinds == LEAF, trees.starts[:-1, 0], dtype=np.int64)
    columns = np.zeros(n_columns, COLUMN)
    heaps, ranks = _ranked_thresholds(trees, kinds, columns)
    if len(trees.routes):
        _note_categories(trees, kinds, columns)
    n_levels = columns["size"] * columns["is_category"]
    if n_leaves.max() > MOST_LEAVES or n_levels.max() > _MOST_LEVELS:
        return None
    n_keys = count_keys(columns)
    columns["index"], columns["first_key"] = np.arange(n_columns), np.cumsum(n_keys) - n_keys
    starts = np.zeros((trees.n_trees + 1, 2), np.int64)
    starts[1:, 1] = n_tables * np.cumsum(n_leaves)
    most_steps = min(_MOST_STEPS_PER_TREE * trees.n_trees, _MOST_STEPS_PER_NODE * len(kinds))
    plan = Plan(
        columns[n_keys > 0],
        heaps,
        int(n_keys.sum()),
        np.empty((most_steps if len(trees.routes) else len(kinds)) + _MOST_LEVELS, _STEP),
        np.zeros(starts[-1, 1]),
        n_tables,
        starts,
        np.zeros(trees.n_trees, np.int64) if trees.has_proportions else trees.tree_outputs.copy(),
    )
    if not _write_trees(trees, columns, ranks, np.empty(2 * MOST_LEAVES, np.uint8), plan):
        return None
    return plan._replace(steps=plan.steps[: starts[-1, 0]].copy())
