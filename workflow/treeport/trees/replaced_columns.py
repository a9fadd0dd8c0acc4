"""Predictions with some columns replaced, for permutation importance and partial dependence.

Small trees are swept again if they test a replaced column. In large ones, a row is walked again
only if its path tests such a column, and only from the first such test.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from treeport.trees.byte_keys import BLOCK_ROWS, Block, Cells, count_keys, write_keys
from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.nodes import LEAF, Trees, tree_at, value_at
from treeport.trees.predict import Predictor
from treeport.trees.sweep import sweep_down, table_start
from treeport.trees.sweep_plan import Plan
from treeport.trees.threads import over_slices, useful_threads
from treeport.trees.walk import ROW, Walk, branch_of, has_missing, walk_down

_BLOCK_CELLS = 1 << 15
_MERGE = np.dtype([("row", "u4"), ("new", "i8"), ("old", "i8")], align=True)
_DONE = -1


class _Groups(NamedTuple):
    """Columns that are replaced together. Those of no group count as one more."""

    of_column: Array
    columns: Array
    edges: Array

    @classmethod
    def of(cls, groups: Sequence[Array], n_columns: int) -> "_Groups":
        of_column = np.full(n_columns, len(groups), np.int64)
        for group, columns in enumerate(groups):
            of_column[columns] = group
        edges = np.cumsum([0, *map(len, groups)])
        return cls(of_column, np.concatenate(groups).astype(np.int64), edges)


class _Uses(NamedTuple):
    """Where a sweep meets the groups."""

    group_of_columns: Array  # for the plan's columns
    is_tested: Array  # groups x trees

    @classmethod
    def of(cls, plan: Plan, groups: _Groups) -> "_Uses":
        of_columns, n_trees = groups.of_column[plan.columns["index"]], len(plan.first_outputs)
        of_keys = np.repeat(of_columns, count_keys(plan.columns))
        tree_of_steps = np.repeat(np.arange(n_trees), np.diff(plan.starts[:, 0]))
        is_tested = np.zeros((len(groups.edges), n_trees), bool)
        is_tested[of_keys[plan.steps["key"]], tree_of_steps] = True
        return cls(of_columns, is_tested)


class _Scratch(NamedTuple):
    X: Array
    frozen_X: Array  # a view of X, of the type that the walk is already compiled for
    starts: Array  # groups x rows: a walker for each row whose path tests the group
    n_starts: Array
    last_row: Array  # by group, the last row that was given a walker
    home: Array  # where the values of each row's own leaf begin
    walk: Walk
    merges: Array


@inline
def _note_first_tests(tree: Trees, groups: _Groups, scratch: _Scratch) -> None:
    scratch.n_starts[:] = 0
    scratch.last_row[:] = -1
    for row in range(len(scratch.X)):
        index = 0
        while tree.nodes[index]["kind"] != LEAF:
            node = tree.nodes[index]
            group = groups.of_column[node["column"]]
            scratch.starts[group, scratch.n_starts[group]] = np.int64(index) << 32 | row
            scratch.n_starts[group] += scratch.last_row[group] != row
            scratch.last_row[group] = row
            index = node["child"] + branch_of(node, tree.routes, scratch.X[row, node["column"]])
        scratch.home[row] = tree.leaves[index]["value"]


@inline
def _copy_cells(source: Array, columns: Array, walkers: Array, X: Array) -> None:
    for column in columns:
        for walker in walkers:
            X[walker & ROW, column] = source[column, walker & ROW]


@inline
def _next_value(tree: Trees, index: int) -> tuple[int, float, int]:
    """The output and the value at a place, and the next place. _DONE's output is the highest."""
    output, value, is_last = value_at(tree, max(index, 0))
    # _DONE has every bit set, so these two choices need no branch.
    return output | (index >> 63 & ROW), value, (index + 1) | _DONE * is_last


@inline
def _add_differences(tree: Trees, scratch: _Scratch, starts: Array, change: Array) -> None:
    """Add the values of the leaves that these rows have reached, less those of their own.

    The two lists are merged, an output at a time. As in a walk, all rows take each step together.
    """
    merges, n_merges = scratch.merges, 0
    for walker in starts:
        row, merge = walker & ROW, merges[np.uint32(n_merges)]
        new, old = tree.leaves[scratch.walk.reached[row]]["value"], scratch.home[row]
        merge["row"], merge["new"], merge["old"] = row, new, old
        n_merges += new != old
    while n_merges:
        n_unfinished = 0
        for i in range(n_merges):
            row, new, old = merges[i]["row"], merges[i]["new"], merges[i]["old"]
            new_output, new_value, after_new = _next_value(tree, new)
            old_output, old_value, after_old = _next_value(tree, old)
            in_new, in_old = new_output <= old_output, old_output <= new_output
            change[np.uint32(min(new_output, old_output)), row] += (
                new_value * in_new - old_value * in_old
            )
            new, old = new + in_new * (after_new - new), old + in_old * (after_old - old)
            merge = merges[np.uint32(n_unfinished)]
            merge["row"], merge["new"], merge["old"] = row, new, old
            n_unfinished += (new & old) != _DONE
        n_merges = n_unfinished


@kernel
def _add_changes(
    trees: Trees, groups: _Groups, versions: Array, scratch: _Scratch, changes: Array
) -> None:
    """`versions` is version x column x row, and its last version is the original."""
    any_missing, walk = has_missing(versions), scratch.walk
    for index in range(len(trees.starts) - 1):
        tree = tree_at(trees, index)
        _note_first_tests(tree, groups, scratch)
        for group in range(len(groups.edges) - 1):
            columns = groups.columns[groups.edges[group] : groups.edges[group + 1]]
            starts = scratch.starts[group][: scratch.n_starts[group]]
            for version in range(len(versions) - 1):
                _copy_cells(versions[version], columns, starts, scratch.X)
                for i in range(len(starts)):
                    walk.walkers[i] = starts[i]
                walk_down(tree, scratch.frozen_X, walk, len(starts), any_missing)
                _add_differences(tree, scratch, starts, changes[group, version])
            _copy_cells(versions[len(versions) - 1], columns, starts, scratch.X)


def _walk_changes(trees: Trees, groups: _Groups, X: Array, versions: Array, changes: Array) -> None:
    block, n_groups = np.array(X, np.float64, order="C"), len(changes)
    scratch = _Scratch(
        block,
        frozen(block, np.float64),
        np.empty((n_groups + 1, len(X) + 1), np.int64),
        np.empty(n_groups + 1, np.int64),
        np.empty(n_groups + 1, np.int64),
        np.empty(len(X), np.uint32),
        Walk.of(len(X)),
        np.empty(len(X), _MERGE),
    )
    by_column = np.concatenate([versions, X[None]]).transpose(0, 2, 1)
    _add_changes(trees, groups, frozen(by_column, np.float64), scratch, changes)


@kernel
def _add_swept_changes(
    plan: Plan, uses: _Uses, cells: Cells, block: Block, labels: Array, changes: Array
) -> None:
    """`cells` holds one block's rows, and then each version of them."""
    n_trees, n_rows = len(plan.first_outputs), changes.shape[3]
    for column in plan.columns:
        write_keys(column, plan.heaps, cells, 0, n_rows, block)
    for tree in range(n_trees):
        sweep_down(plan, tree, block.keys, labels[tree])
    for group in range(len(changes)):
        for version in range(changes.shape[1] - 1, -2, -1):  # and last, the original is put back
            for index in range(len(plan.columns)):
                if uses.group_of_columns[index] == group:
                    start = (version + 1) * n_rows
                    write_keys(plan.columns[index], plan.heaps, cells, start, n_rows, block)
            for tree in range(n_trees if version >= 0 else 0):
                if uses.is_tested[group, tree]:
                    old, new = labels[tree], labels[n_trees]
                    sweep_down(plan, tree, block.keys, new)
                    for table in range(plan.n_tables):
                        values = plan.values[table_start(plan, tree, table) :]
                        change = changes[group, version, plan.first_outputs[tree] + table]
                        for row in range(n_rows):
                            change[row] += values[new[row]] - values[old[row]]


def _sweep_changes(plan: Plan, uses: _Uses, X: Array, versions: Array, changes: Array) -> None:
    cells, block = Cells.of(np.concatenate([X, *versions])), Block.of(plan.n_keys)
    labels = np.empty((len(plan.first_outputs) + 1, BLOCK_ROWS), np.uint8)
    _add_swept_changes(plan, uses, cells, block, labels, changes)


def predict_replaced(
    predictor: Predictor,
    X: Array,
    versions: Array,
    groups: Sequence[Array],
    threads: int = 1,
    divisor: int = 0,
) -> Array:
    """Groups x versions x rows x outputs: predictions with one group taken from one version."""
    trees, grouped = predictor.trees, _Groups.of(groups, X.shape[1])
    predictions = np.empty((len(groups), len(versions), len(X), trees.n_outputs))
    if plan := predictor.plan_for(predictions[..., 0].size, X.shape[1]):
        add_changes, most = partial(_sweep_changes, plan, _Uses.of(plan, grouped)), BLOCK_ROWS
    else:
        add_changes = partial(_walk_changes, trees, grouped)
        most = max(256, _BLOCK_CELLS // X.shape[1])

    def run(part: slice) -> None:
        changes = np.zeros((len(groups), len(versions), trees.n_outputs, part.stop - part.start))
        add_changes(X[part], versions[:, part], changes)
        changes /= divisor or trees.n_trees
        predictions[:, :, part] = predictor.predict(X[part], 1, divisor) + changes.swapaxes(2, 3)

    steps = (0.1 if plan else 4) * trees.n_trees * predictions[..., 0].size
    over_slices(run, len(X), useful_threads(threads, steps), most)
    return predictions
