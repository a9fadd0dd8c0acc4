"""Predictions with some columns replaced, for permutation importance and partial dependence.

A row is walked again only in the trees where its path tests a replaced column, and only from the
first such test.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.nodes import LEAF, Trees, tree_at, value_at
from treeport.trees.predict import ROW, Walk, branch_of, has_missing, predict, walk_down
from treeport.trees.threads import over_slices, useful_threads

_BLOCK_CELLS = 1 << 15
_MERGE = np.dtype([("row", "u4"), ("new", "i8"), ("old", "i8")], align=True)
_DONE = -1


class _Groups(NamedTuple):
    """Columns that are replaced together. Those of no group count as one more."""

    of_column: Array
    columns: Array
    edges: Array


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


def predict_replaced(
    trees: Trees,
    X: Array,
    versions: Array,
    groups: Sequence[Array],
    threads: int = 1,
    divisor: int = 0,
) -> Array:
    """Groups x versions x rows x outputs: predictions with one group taken from one version."""
    of_column = np.full(X.shape[1], len(groups), np.int64)
    for group, columns in enumerate(groups):
        of_column[columns] = group
    edges = np.cumsum([0, *map(len, groups)])
    grouped = _Groups(of_column, np.concatenate(groups).astype(np.int64), edges)
    predictions = np.empty((len(groups), len(versions), len(X), trees.n_outputs))

    def run(part: slice) -> None:
        n_rows = part.stop - part.start
        block = np.array(X[part], np.float64, order="C")
        scratch = _Scratch(
            block,
            frozen(block, np.float64),
            np.empty((len(groups) + 1, n_rows + 1), np.int64),
            np.empty(len(groups) + 1, np.int64),
            np.empty(len(groups) + 1, np.int64),
            np.empty(n_rows, np.uint32),
            Walk.of(n_rows),
            np.empty(n_rows, _MERGE),
        )
        by_column = np.concatenate([versions[:, part], X[None, part]]).transpose(0, 2, 1)
        changes = np.zeros((len(groups), len(versions), trees.n_outputs, n_rows))
        _add_changes(trees, grouped, frozen(by_column, np.float64), scratch, changes)
        changes /= divisor or trees.n_trees
        predictions[:, :, part] = predict(trees, X[part], 1, divisor) + changes.swapaxes(2, 3)

    steps = 4 * trees.n_trees * predictions[..., 0].size
    over_slices(run, len(X), useful_threads(threads, steps), max(256, _BLOCK_CELLS // X.shape[1]))
    return predictions
