"""Exact path-dependent SHAP values, in time linear in the depth.

A leaf of value v, whose path tests the columns j, gives column i

    v * (on_i - cover_i) * integral over t in 0..1 of  prod_{j != i} (cover_j (1 - t) + on_j t)

where `cover` is the proportion of the training weight that passes a column's tests, and `on` is 1
if the row passes them. (The Shapley weights are Beta integrals.) The integrand is a polynomial, so
a few Gauss-Legendre points give the integral exactly. At those points the products are carried
down the tree and the leaves' sums back up, for a block of rows side by side.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, kernel
from treeport.trees.nodes import MISSING_RIGHT, Trees
from treeport.trees.predict import branch_of, number_branch
from treeport.trees.simd import CACHE_LINE, empty_aligned
from treeport.trees.summary import Summary, summarise
from treeport.trees.threads import over_slices, useful_threads

_BLOCK_ROWS = 256
_MANY_SUMS = 1000  # beyond this, only a smaller block of rows stays in the cache
_STEP = np.dtype([("node", "i8"), ("next_child", "i8"), ("earlier", "i8"), ("cover", "f8")])


class _Path(NamedTuple):
    """The walk from the root, by depth. Depth 0 also stands for a column not yet tested."""

    steps: Array  # `earlier` is the depth of the last test on the same column
    latest: Array  # by column, the depth of its last test
    on: Array  # depth x rows
    branch: Array  # depth x rows
    products: Array  # depth x points x rows
    sums: Array  # points x rows, for each value of each node on the path
    first_sum: Array  # by depth
    points: Array  # row n holds the n points of that rule
    point_weights: Array


class _Batch(NamedTuple):
    trees: Trees
    summary: Summary
    first_sum: Array  # by depth, and one for the end
    n_points: Array  # by tree


@inline
def _arrive(node: Any, routes: Array, values: Array, branch: Array) -> None:
    if node["kind"] <= MISSING_RIGHT:
        threshold, kind = node["threshold"], node["kind"]
        for row in range(len(branch)):
            branch[row] = number_branch(kind, threshold, values[row])
    else:
        for row in range(len(branch)):
            branch[row] = branch_of(node, routes, values[row])


@inline
def _clear_sums(summary: Summary, path: _Path, n_points: int, depth: int) -> None:
    index = path.steps[depth]["node"]
    for place in range(summary.stop[index] - summary.first[index]):
        for point in range(n_points):
            path.sums[path.first_sum[depth] + place, point][:] = 0.0


@inline
def _descend(path: _Path, n_points: int, depth: int, child: int, proportion: float) -> None:
    """Extend the products from `depth - 1` along the edge to its child number `child`."""
    step = path.steps[depth]
    was_on, on, branch = path.on[step["earlier"]], path.on[depth], path.branch[depth - 1]
    for row in range(len(on)):
        on[row] = was_on[row] * (branch[row] == child)
    was_cover = path.steps[step["earlier"]]["cover"]
    step["cover"] = cover = was_cover * proportion
    for point in range(n_points):
        t = path.points[n_points, point]
        # The factor is `proportion` for a row that was off already, and these add to it otherwise.
        undo = 1 / (was_cover * (1 - t) + t)
        if_was_on, if_on = cover * (1 - t) * undo - proportion, t * undo
        above, products = path.products[depth - 1, point], path.products[depth, point]
        for row in range(len(on)):
            products[row] = above[row] * (proportion + was_on[row] * if_was_on + on[row] * if_on)


@inline
def _ascend(summary: Summary, path: _Path, n_points: int, depth: int, credit: Array) -> None:
    """Credit the edge's column with the leaves below it, and pass their sum up."""
    step = path.steps[depth]
    node, cover, was_cover = step["node"], step["cover"], path.steps[step["earlier"]]["cover"]
    was_on, on, is_leaf = path.on[step["earlier"]], path.on[depth], summary.n_children[node] == 0
    parent = summary.parent[node]
    in_parent = summary.first[parent]
    for place in range(summary.first[node], summary.stop[node]):
        while summary.outputs[in_parent] != summary.outputs[place]:
            in_parent += 1
        own_sum = path.first_sum[depth] + place - summary.first[node]
        parents_sum = path.first_sum[depth - 1] + in_parent - summary.first[parent]
        value, total = summary.values[place] if is_leaf else 1.0, credit[summary.outputs[place]]
        for point in range(n_points):
            # An earlier test on the column was credited with these leaves too; take that back.
            t, weight = path.points[n_points, point], path.point_weights[n_points, point]
            off = -1 / (1 - t)
            if_was_on = weight * (off - (1 - was_cover) / (was_cover * (1 - t) + t))
            if_on = weight * ((1 - cover) / (cover * (1 - t) + t) - off)
            below = path.products[depth, point] if is_leaf else path.sums[own_sum, point]
            above = path.sums[parents_sum, point]
            for row in range(len(on)):
                part = below[row] * value
                total[row] += part * (was_on[row] * if_was_on + on[row] * if_on)
                above[row] += part


@kernel
def _add_trees(batch: _Batch, columns: Array, path: _Path, credit: Array) -> None:
    summary, nodes, starts = batch.summary, batch.trees.nodes, batch.trees.starts
    for tree in range(len(batch.n_points)):
        root, routes = starts[tree, 0], batch.trees.routes[starts[tree, 2] :]
        path.steps[0]["node"], path.steps[0]["next_child"] = root, 0
        depth, arrived, n_points = 0, True, batch.n_points[tree]
        while depth or path.steps[0]["next_child"] < summary.n_children[root]:
            step = path.steps[depth]
            node = step["node"]
            if arrived and summary.n_children[node]:
                _arrive(nodes[node], routes, columns[nodes[node]["column"]], path.branch[depth])
                _clear_sums(summary, path, n_points, depth)
            arrived = False
            if step["next_child"] < summary.n_children[node]:
                number, column = step["next_child"], nodes[node]["column"]
                child = root + nodes[node]["child"] + number
                step["next_child"] += 1
                arrived = summary.first[child] < summary.stop[child]
                if arrived:
                    depth += 1
                    below = path.steps[depth]
                    below["node"], below["next_child"] = child, 0
                    below["earlier"], path.latest[column] = path.latest[column], depth
                    proportion = summary.weight[child] / summary.weight[node]
                    _descend(path, n_points, depth, number, proportion)
            else:
                column = nodes[summary.parent[node]]["column"]
                _ascend(summary, path, n_points, depth, credit[column])
                path.latest[column] = step["earlier"]
                depth -= 1


@kernel
def _count_columns_on_paths(trees: Trees, summary: Summary, counts: Array) -> None:
    for node in range(len(counts)):
        if summary.n_children[node]:
            above, is_new = node, True
            while summary.depth[above] and is_new:
                above = summary.parent[above]
                is_new = trees.nodes[above]["column"] != trees.nodes[node]["column"]
            counts[node] = counts[summary.parent[node]] + is_new


@cache
def _gauss_legendre(n_points: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


def _prepare(trees: Trees) -> _Batch:
    summary = summarise(trees)
    if trees.has_proportions:  # leave out the first class, and count the others from 0
        first = summary.first + (summary.outputs[summary.first] == 0)
        summary = summary._replace(first=first, outputs=summary.outputs - 1)
    most_values = np.zeros(summary.depth.max() + 2, np.int64)
    np.maximum.at(most_values, summary.depth + 1, summary.stop - summary.first)
    counts = np.zeros(len(trees.nodes), np.int64)
    _count_columns_on_paths(trees, summary, counts)
    n_columns = np.maximum.reduceat(counts, trees.starts[:-1, 0])
    return _Batch(trees, summary, most_values.cumsum(), np.maximum(1, (n_columns + 1) // 2))


def _start_path(batch: _Batch, n_columns: int, n_rows: int) -> _Path:
    n_depths, most_points = len(batch.first_sum) - 1, int(batch.n_points.max())
    points, weights = np.zeros((2, most_points + 1, most_points))
    for n_points in np.unique(batch.n_points).tolist():
        points[n_points, :n_points], weights[n_points, :n_points] = _gauss_legendre(n_points)
    path = _Path(
        np.zeros(n_depths, _STEP),
        np.zeros(n_columns, np.int64),
        empty_aligned((n_depths, n_rows)),
        empty_aligned((n_depths, n_rows)).view(np.int64),
        empty_aligned((n_depths, most_points, n_rows)),
        empty_aligned((batch.first_sum[-1], most_points, n_rows)),
        batch.first_sum,
        points,
        weights,
    )
    path.steps["cover"][0] = path.on[0] = path.products[0] = 1.0
    return path


def _add_batch(batch: _Batch, X: Array, values: Array, threads: int) -> None:
    def explain(part: slice) -> None:
        # Spare rows fill up the last cache line, so that every array of rows begins on one.
        n_rows = part.stop - part.start
        width = n_rows + -n_rows % CACHE_LINE if n_rows > CACHE_LINE else n_rows
        columns, credit = np.zeros((X.shape[1], width)), empty_aligned((*values.shape[1:], width))
        columns[:, :n_rows] = X[part].T
        credit[..., :n_rows] = values[part].transpose(1, 2, 0)
        credit[..., n_rows:] = 0.0
        _add_trees(batch, columns, _start_path(batch, *columns.shape), credit)
        values[part] = credit[..., :n_rows].transpose(2, 0, 1)

    is_wide = batch.first_sum[-1] > _MANY_SUMS
    over_slices(explain, len(X), threads, _BLOCK_ROWS // 4 if is_wide else _BLOCK_ROWS)


def shap_values(trees: Trees, X: Array, threads: int = 1, divisor: int = 0) -> Array:
    """Rows x columns x outputs."""
    values = np.zeros((*X.shape, trees.n_outputs))
    # Proportions sum to 1, so the first class's values are minus the sum of the others'.
    computed = values[..., 1:] if trees.has_proportions else values
    threads = useful_threads(threads, len(X) * len(trees.nodes))
    for batch in trees.batches():
        _add_batch(_prepare(batch), X, computed, threads)
    values /= divisor or trees.n_trees
    if trees.has_proportions:
        values[..., 0] = -computed.sum(axis=2)
    return values


def expected_value(trees: Trees) -> Array:
    roots = [summarise(batch).values_at(batch.starts[:-1, 0]) for batch in trees.batches()]
    return np.concatenate(roots).mean(axis=0)
