"""Exact path-dependent SHAP values, in time linear in the depth.

A leaf of value v, whose path tests the columns j, gives column i

    v * (on_i - cover_i) * integral over t in 0..1 of  prod_{j != i} (cover_j (1 - t) + on_j t)

where `cover` is the share of the training weight that passes a column's tests, and `on` is 1 if
the row passes them. (The Shapley weights are Beta integrals.) The integrand is a polynomial, so
a few Gauss-Legendre points give the integral exactly. At those points the products are carried
down the tree and the leaves' sums back up, for a block of rows side by side.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.nodes import GAPS_RIGHT, Trees
from treeport.trees.predict import branch_of, number_branch
from treeport.trees.summary import Summary, summarise
from treeport.trees.threads import over_slices, useful_threads

_BLOCK_ROWS = 256
_STEP = np.dtype([("node", "i8"), ("next_child", "i8"), ("earlier", "i8"), ("cover", "f8")])


class _Path(NamedTuple):
    """The walk from the root, by depth. Depth 0 also stands for a column not yet tested."""

    steps: Array  # `earlier` is the depth of the last test on the same column
    latest: Array  # by column, the depth of its last test
    on: Array  # depth x rows
    branch: Array  # depth x rows
    products: Array  # depth x points x rows
    sums: Array  # depth x outputs x points x rows
    points: Array
    point_weights: Array


@inline
def _arrive(tree: Trees, summary: Summary, columns: Array, path: _Path, depth: int) -> None:
    index = path.steps[depth]["node"]
    node, branch = tree.nodes[index], path.branch[depth]
    values = columns[node["column"]]
    if node["kind"] <= GAPS_RIGHT:
        threshold, kind = node["threshold"], node["kind"]
        for row in range(len(branch)):
            branch[row] = number_branch(kind, threshold, values[row])
    else:
        for row in range(len(branch)):
            branch[row] = branch_of(node, tree.routes, values[row])
    for output in range(path.sums.shape[1]):
        if _matters(summary, index, output):
            for point in range(len(path.points)):
                path.sums[depth, output, point][:] = 0.0


@inline
def _matters(summary: Summary, node: int, output: int) -> bool:
    """A class with no share in a node has none in any leaf below it."""
    shares = summary.value.shape[1] > 1
    return summary.value[node, int(shares) + output] != 0 or (
        not shares and summary.n_children[node] > 0
    )


@inline
def _descend(path: _Path, depth: int, child: int, share: float) -> None:
    """Extend the products from `depth - 1` along the edge to its child number `child`."""
    step = path.steps[depth]
    was_on, on, branch = path.on[step["earlier"]], path.on[depth], path.branch[depth - 1]
    for row in range(len(on)):
        on[row] = was_on[row] * (branch[row] == child)
    was_cover = path.steps[step["earlier"]]["cover"]
    step["cover"] = cover = was_cover * share
    for point in range(len(path.points)):
        t = path.points[point]
        # The factor is `share` for a row that was off already, and these add to it otherwise.
        undo = 1 / (was_cover * (1 - t) + t)
        if_was_on, if_on = cover * (1 - t) * undo - share, t * undo
        above, products = path.products[depth - 1, point], path.products[depth, point]
        for row in range(len(on)):
            products[row] = above[row] * (share + was_on[row] * if_was_on + on[row] * if_on)


@inline
def _ascend(summary: Summary, path: _Path, depth: int, credit: Array) -> None:
    """Credit the edge's column with the leaves below it, and pass their sum up."""
    step = path.steps[depth]
    node, cover, was_cover = step["node"], step["cover"], path.steps[step["earlier"]]["cover"]
    was_on, on, is_leaf = path.on[step["earlier"]], path.on[depth], summary.n_children[node] == 0
    for output in range(len(credit)):
        if not _matters(summary, node, output):
            continue
        value = summary.value[node, int(summary.value.shape[1] > 1) + output] if is_leaf else 1.0
        total = credit[output]
        for point in range(len(path.points)):
            # An earlier test on the column was credited with these leaves too; take that back.
            t, weight = path.points[point], path.point_weights[point]
            off = -1 / (1 - t)
            if_was_on = weight * (off - (1 - was_cover) / (was_cover * (1 - t) + t))
            if_on = weight * ((1 - cover) / (cover * (1 - t) + t) - off)
            below = path.products[depth, point] if is_leaf else path.sums[depth, output, point]
            above = path.sums[depth - 1, output, point]
            for row in range(len(on)):
                part = below[row] * value
                total[row] += part * (was_on[row] * if_was_on + on[row] * if_on)
                above[row] += part


@kernel
def _add_tree(tree: Trees, summary: Summary, columns: Array, path: _Path, credit: Array) -> None:
    depth, arrived = 0, True
    while True:
        step = path.steps[depth]
        node = step["node"]
        if arrived and summary.n_children[node]:
            _arrive(tree, summary, columns, path, depth)
        arrived = False
        if step["next_child"] < summary.n_children[node]:
            number, column = step["next_child"], tree.nodes[node]["column"]
            child = tree.nodes[node]["child"] + number
            step["next_child"] += 1
            for output in range(credit.shape[1]):
                arrived |= _matters(summary, child, output)
            if arrived:
                depth += 1
                below = path.steps[depth]
                below["node"], below["next_child"] = child, 0
                below["earlier"], path.latest[column] = path.latest[column], depth
                _descend(path, depth, number, summary.weight[child] / summary.weight[node])
        elif depth:
            column = tree.nodes[summary.parent[node]]["column"]
            _ascend(summary, path, depth, credit[column])
            path.latest[column] = step["earlier"]
            depth -= 1
        else:
            return


@kernel
def _most_columns_on_a_path(tree: Trees, summary: Summary, counts: Array) -> int:
    most = 0
    for node in range(len(counts)):
        if summary.n_children[node]:
            above, is_new = node, True
            while above and is_new:
                above = summary.parent[above]
                is_new = tree.nodes[above]["column"] != tree.nodes[node]["column"]
            counts[node] = counts[summary.parent[node]] + is_new
            most = max(most, counts[node])
    return most


@cache
def _gauss_legendre(n_points: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2


def _start_path(depth: int, n_points: int, shape: tuple[int, ...]) -> _Path:
    n_columns, n_outputs, n_rows = shape
    path = _Path(
        np.zeros(depth + 1, _STEP),
        np.zeros(n_columns, np.int64),
        np.empty((depth + 1, n_rows)),
        np.empty((depth + 1, n_rows), np.int64),
        np.empty((depth + 1, n_points, n_rows)),
        np.empty((depth + 1, n_outputs, n_points, n_rows)),
        *_gauss_legendre(n_points),
    )
    path.steps["cover"][0] = path.on[0] = path.products[0] = 1.0
    return path


def shap_values(trees: Trees, X: Array, threads: int = 1, divisor: int = 0) -> Array:
    """Rows x columns x outputs."""
    # Shares sum to 1, so the first class's values are minus the sum of the others'.
    n_computed = max(trees.n_outputs - 1, 1)
    prepared = []
    for tree in trees.each():
        summary = summarise(tree)
        n_columns = _most_columns_on_a_path(tree, summary, np.zeros(len(tree.nodes), np.int64))
        prepared.append((tree, summary, int(summary.depth.max()), max(1, (n_columns + 1) // 2)))
    values = np.empty((*X.shape, trees.n_outputs))

    def explain(part: slice) -> None:
        columns = frozen(X[part].T, np.float64)
        credit = np.zeros((X.shape[1], n_computed, columns.shape[1]))
        for tree, summary, depth, n_points in prepared:
            _add_tree(tree, summary, columns, _start_path(depth, n_points, credit.shape), credit)
        values[part, :, -n_computed:] = credit.transpose(2, 0, 1) / (divisor or trees.n_trees)

    over_slices(explain, len(X), useful_threads(threads, len(X) * len(trees.nodes)), _BLOCK_ROWS)
    if trees.n_outputs > 1:
        values[..., 0] = -values[..., 1:].sum(axis=2)
    return values


def expected_value(trees: Trees) -> Array:
    return np.mean([summarise(tree).value[0] for tree in trees.each()], axis=0)
