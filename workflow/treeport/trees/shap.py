"""Path-dependent TreeSHAP: exact SHAP values, in time linear in the depth.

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

from treeport.progress import counted
from treeport.trees import simd
from treeport.trees.compiled import Array, inline, kernel, subroutine
from treeport.trees.encode import category_rank
from treeport.trees.nodes import LISTED, MISSING_LEFT, MISSING_RIGHT, Trees
from treeport.trees.simd import STRIP_WIDTH, empty_aligned, load_strip, plus, store_strip, times
from treeport.trees.summary import Summary, summarise
from treeport.trees.threads import in_order, over_slices, useful_threads
from treeport.trees.walk import branch_of

_BLOCK_ROWS = 256
_MANY_SUMS = 1000  # beyond this, only a smaller block of rows stays in the cache
_STEP = np.dtype([("node", "i8"), ("next_child", "i8"), ("earlier", "i8"), ("cover", "f8")])
_QUADRATURE = np.dtype([(name, "f8") for name in ("point", "weight", "off")])
# What an edge does at one point. `undo` takes the column's factor out again for a row that is on.
# A row was off before this test, or is leaving the path here, or stays on.
_TERM_NAMES = "undo", "factor_off", "factor_leaving", "factor_on", "credit_leaving", "credit_on"
_TERMS = np.dtype([(name, "f8") for name in _TERM_NAMES])


class _Path(NamedTuple):
    """The walk from the root, by depth. Depth 0 also stands for a column not yet tested."""

    steps: Array  # `earlier` is the depth of the last test on the same column
    latest: Array  # by column, the depth of its last test
    on: Array  # depth x rows
    going_to: Array  # depth x rows: the child that each row takes
    terms: Array  # depth x points
    products: Array  # by depth: for each strip of rows, its products at each point
    sums: Array  # in the same order, for each value of each node on the path
    first_sum: Array  # by depth
    quadrature: Array  # row n holds the Gauss-Legendre rule of n points


class _Batch(NamedTuple):
    trees: Trees
    summary: Summary
    first_sum: Array  # by depth, and one for the end
    n_points: Array  # by tree


@subroutine
def _arrive(node: Any, routes: Array, values: Array, going_to: Array) -> None:
    """Note each row's child. A loop for each kind of test lets the common ones be vectorised."""
    threshold, child = node["threshold"], np.int64(node["child"])
    if node["kind"] == MISSING_LEFT:
        for row in range(len(going_to)):
            going_to[row] = child + (values[row] > threshold)
    elif node["kind"] == MISSING_RIGHT:
        for row in range(len(going_to)):
            going_to[row] = child + 1 - (values[row] <= threshold)
    elif node["kind"] == LISTED:
        for row in range(len(going_to)):
            going_to[row] = child + branch_of(node, routes, values[row])
    else:  # a SUBSET, 64 ranks at a time
        start = np.int64(threshold)
        last = int(np.int64(routes[start]))
        for first in range(0, last + 1, 64):
            position = start + 1 + (first >> 5)
            high = np.int64(routes[position + 1]) if first + 32 <= last else np.int64(0)
            bits = high << 32 | np.int64(routes[position]) & 0xFFFFFFFF
            for row in range(len(going_to)):
                here, bit = going_to[row], min(category_rank(values[row]), last) - first
                following = np.uint32(child + (bits >> (bit & 63) & 1))
                going_to[row] = following if bit >> 6 == 0 else here


@inline
def _clear_sums(summary: Summary, path: _Path, n_points: int, depth: int) -> None:
    index = path.steps[depth]["node"]
    for position in range(summary.stop[index] - summary.first[index]):
        path.sums[path.first_sum[depth] + position][: n_points * path.on.shape[1]] = 0.0


@inline
def _note_edge(path: _Path, n_points: int, depth: int, proportion: float) -> None:
    """Work out what the edge above `depth` does at each point. This is the same for all rows."""
    step, edge_terms = path.steps[depth], path.terms[depth]
    was_cover, earlier = path.steps[step["earlier"]]["cover"], path.terms[step["earlier"]]
    step["cover"] = cover = was_cover * proportion
    for point in range(n_points):
        rule = path.quadrature[n_points, point]
        terms, undo = edge_terms[point], earlier[point]["undo"]
        t, weight, off = rule["point"], rule["weight"], rule["off"]
        terms["undo"] = 1 / (cover * (1 - t) + t)
        terms["factor_off"] = proportion
        terms["factor_leaving"] = cover * (1 - t) * undo
        terms["factor_on"] = (cover * (1 - t) + t) * undo
        # An earlier test on the column is credited with the same leaves; take that back.
        terms["credit_leaving"] = weight * (off - (1 - was_cover) * undo)
        terms["credit_on"] = weight * ((1 - cover) * terms["undo"] - (1 - was_cover) * undo)


@inline
def _factor(terms: Any, were_on: Array, are_on: Array) -> Array:
    off = simd.where(were_on, terms["factor_leaving"], terms["factor_off"])
    return simd.where(are_on, terms["factor_on"], off)


@inline
def _descend(path: _Path, n_points: int, depth: int, child: int, is_leaf: bool) -> None:
    """Extend the products from `depth - 1` along the edge to `child`. A leaf stores none."""
    was_on, on = path.on[path.steps[depth]["earlier"]], path.on[depth]
    going_to, terms = path.going_to[depth - 1], path.terms[depth]
    for row in range(len(on)):
        on[row] = was_on[row] * (going_to[row] == np.uint32(child))
    above, products, at = path.products[depth - 1], path.products[depth], 0
    for row in range(0, 0 if is_leaf else len(on), STRIP_WIDTH):
        were_on, are_on = load_strip(was_on, row), load_strip(on, row)
        for point in range(n_points):
            factor = _factor(terms[point], were_on, are_on)
            store_strip(products, at, times(load_strip(above, at), factor))
            at += STRIP_WIDTH


@inline
def _pass_up(
    path: _Path,
    n_points: int,
    depth: int,
    below: Array,
    value: float,
    sums: Array,
    total: Array,
    is_leaf: bool,
) -> None:
    """For one output. `below` holds a node's sums, or for a leaf the products above it."""
    was_on, on = path.on[path.steps[depth]["earlier"]], path.on[depth]
    terms, at = path.terms[depth], 0
    for row in range(0, len(on), STRIP_WIDTH):
        were_on, are_on, gain = load_strip(was_on, row), load_strip(on, row), times(0.0, 0.0)
        for point in range(n_points):
            point_terms, part = terms[point], load_strip(below, at)
            if is_leaf:
                part = times(times(part, value), _factor(point_terms, were_on, are_on))
            credit = simd.where(are_on, point_terms["credit_on"], point_terms["credit_leaving"])
            gain = plus(gain, times(part, credit))
            store_strip(sums, at, plus(load_strip(sums, at), part))
            at += STRIP_WIDTH
        store_strip(total, row, plus(load_strip(total, row), times(gain, were_on)))


@inline
def _ascend(summary: Summary, path: _Path, n_points: int, depth: int, credit: Array) -> None:
    """Credit the edge's column with the leaves below it, and pass their sum up."""
    node = path.steps[depth]["node"]
    parent = summary.parent[node]
    in_parent = summary.first[parent]
    for index in range(summary.first[node], summary.stop[node]):
        while summary.outputs[in_parent] != summary.outputs[index]:
            in_parent += 1
        sums = path.sums[path.first_sum[depth - 1] + in_parent - summary.first[parent]]
        total = credit[summary.outputs[index]]
        if summary.n_children[node]:
            below = path.sums[path.first_sum[depth] + index - summary.first[node]]
            _pass_up(path, n_points, depth, below, 1.0, sums, total, False)
        else:
            below, value = path.products[depth - 1], summary.values[index]
            _pass_up(path, n_points, depth, below, value, sums, total, True)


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
                _arrive(nodes[node], routes, columns[nodes[node]["column"]], path.going_to[depth])
                _clear_sums(summary, path, n_points, depth)
            arrived = False
            if step["next_child"] < summary.n_children[node]:
                column = nodes[node]["column"]
                child = root + nodes[node]["child"] + step["next_child"]
                step["next_child"] += 1
                arrived = summary.first[child] < summary.stop[child]
                if arrived:
                    depth += 1
                    below = path.steps[depth]
                    below["node"], below["next_child"] = child, 0
                    below["earlier"], path.latest[column] = path.latest[column], depth
                    _note_edge(path, n_points, depth, summary.weight[child] / summary.weight[node])
                    _descend(path, n_points, depth, child - root, summary.n_children[child] == 0)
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
def _gauss_legendre(n_points: int) -> Array:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return np.rec.fromarrays([(points + 1) / 2, weights / 2, 2 / (points - 1)], _QUADRATURE)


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
    quadrature = np.zeros((most_points + 1, most_points), _QUADRATURE)
    for n_points in np.unique(batch.n_points).tolist():
        quadrature[n_points, :n_points] = _gauss_legendre(n_points)
    path = _Path(
        np.zeros(n_depths, _STEP),
        np.zeros(n_columns, np.int64),
        empty_aligned((n_depths, n_rows)),
        np.empty((n_depths, n_rows), np.uint32),
        np.empty((n_depths, most_points), _TERMS),
        empty_aligned((n_depths, most_points * n_rows)),
        empty_aligned((batch.first_sum[-1], most_points * n_rows)),
        batch.first_sum,
        quadrature,
    )
    path.steps["cover"][0] = path.terms["undo"][0] = path.on[0] = path.products[0] = 1.0
    return path


def _add_batch(batch: _Batch, X: Array, values: Array, threads: int) -> None:
    def explain(part: slice) -> None:
        n_rows = part.stop - part.start
        width = n_rows + -n_rows % STRIP_WIDTH  # spare rows fill the last strip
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
    batches = trees.batches()
    for batch in counted(in_order(_prepare, batches, threads), len(batches)):
        _add_batch(batch, X, computed, threads)
    values /= divisor or trees.n_trees
    if trees.has_proportions:
        values[..., 0] = -computed.sum(axis=2)
    return values


def expected_value(trees: Trees) -> Array:
    roots = [summarise(batch).values_at(batch.starts[:-1, 0]) for batch in trees.batches()]
    return np.concatenate(roots).mean(axis=0)
