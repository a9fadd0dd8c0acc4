"""Grows trees depth first. One loop serves every algorithm, for classification and regression."""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, kernel
from treeport.trees.encode import Encoded, column_ranks, rank_at
from treeport.trees.exact.best_split import NodeSplit, choose_split
from treeport.trees.exact.node_tallies import load_rows, node_stats, weight_of
from treeport.trees.exact.partition import partition, set_thresholds, write_category_test
from treeport.trees.exact.row_copies import copy_rows, repays_copying, table_in_use
from treeport.trees.exact.workspace import GrowerParams, NodeRows, Workspace
from treeport.trees.nodes import LEAF, MISSING_LEFT, MOST_SUBSET_LEVELS, ROUTE_HEADER
from treeport.trees.sampling import derive_seed

_OUT_OF_ROUTES = -1


class TreeBuffers(NamedTuple):
    """Where a tree is written. The values begin with a 1 for each class's pure leaves."""

    nodes: Array
    leaves: Array
    values: Array
    classes: Array
    routes: Array


@inline
def _enter(
    entry: Any,
    node: int,
    start: int,
    stop: int,
    depth: int,
    seed: int,
    constant: int,
    copied: tuple[int, int],
) -> None:
    entry["node"], entry["start"], entry["stop"] = node, start, stop
    entry["depth"], entry["seed"], entry["constant"] = depth, seed, constant
    entry["copy_start"], entry["copy_stop"] = copied


@inline
def _gather_members(data: Encoded, weights: Array, params: GrowerParams, work: Workspace) -> int:
    """List the rows that have weight, and mark the columns where they have many categories."""
    n_members = 0
    for row in range(len(weights)):
        work.members[np.uint32(n_members)] = row
        n_members += weights[row] > 0
    for column in range(len(data.n_levels)):
        n_present, ticks = 0, work.levels.branch[: data.n_levels[column] + 1]
        if len(ticks) > params.category_guard:
            ticks[:], ranks = 0, column_ranks(data, column)
            for row in work.members[:n_members]:
                n_present += 1 - ticks[rank_at(ranks, row)]
                ticks[rank_at(ranks, row)] = 1
                if n_present > params.category_guard:
                    break
        work.guarded[column] = n_present > params.category_guard
    return n_members


@inline
def _write_proportions(
    data: Encoded, rows: NodeRows, members: Array, weight: float, buffers: TreeBuffers, at: int
) -> int:
    """Write the leaf's class proportions that are not 0, from `at` on. Returns where they end."""
    for label in range(data.n_classes):
        rows.total[label] = 0.0
    for i in range(len(members)):
        rows.total[int(data.target[members[i]])] += weight_of(rows, i)
    for label in range(data.n_classes):
        buffers.values[at] = rows.total[label] / weight
        buffers.classes[at]["label"], buffers.classes[at]["is_last"] = label, 0
        at += rows.total[label] > 0
    buffers.classes[at - 1]["is_last"] = 1
    return at


@inline
def _grow_tree(
    table: Encoded,
    sample: Array,
    params: GrowerParams,
    seed: int,
    work: Workspace,
    buffers: TreeBuffers,
) -> tuple[int, int, int]:
    """Returns how many nodes, values and routes were written, or _OUT_OF_ROUTES for the last."""
    n_members = _gather_members(table, sample, params, work)
    _enter(work.pending[0], 0, 0, n_members, 0, seed, 0, (0, 0))
    for label in range(table.n_classes):
        buffers.values[label] = buffers.classes[label]["is_last"] = 1
        buffers.classes[label]["label"] = label
    n_pending, n_nodes, n_values, n_routes = 1, 1, table.n_classes, 0
    while n_pending:
        n_pending -= 1
        entry = work.pending[n_pending]
        index, start, depth, seed = entry["node"], entry["start"], entry["depth"], entry["seed"]
        members = work.members[start : entry["stop"]]
        copied = entry["copy_start"], entry["copy_stop"]
        if repays_copying(table, params, work.copies, copied, len(members), depth):
            copied = copy_rows(table, sample, work.copies, copied, members)
        data, weights = table_in_use(table, sample, work.copies, copied)
        weight, offset, pure = load_rows(data, weights, members, work.rows)

        split, constant = NodeSplit(-1, 0, 0.0, 0.0, 0, 0, 0.0), entry["constant"]
        if not pure and depth < params.max_depth and len(members) >= params.min_samples_split:
            node = node_stats(work.rows, len(members), weight, offset, data.n_classes, params)
            split, constant = choose_split(data, params, work, node, members, seed, constant)

        if split.n_children < 2 or max(split.gain, 0.0) < params.min_gain:
            leaf, first_target = buffers.leaves[index], data.target[members[0]]
            leaf["kind"], leaf["weight"], leaf["rows"] = LEAF, weight, len(members)
            leaf["value"] = n_values
            if not data.n_classes:
                buffers.values[n_values] = first_target + offset
                n_values += 1
            elif pure:
                leaf["value"] = first_target
            else:
                n_values = _write_proportions(data, work.rows, members, weight, buffers, n_values)
            continue

        inner, n_levels = buffers.nodes[index], data.n_levels[split.column]
        inner["column"], inner["child"] = split.column, n_nodes
        if not n_levels:
            inner["kind"], inner["threshold"] = MISSING_LEFT + split.default, np.inf
        elif n_routes + ROUTE_HEADER + 2 * (n_levels + 1) > len(buffers.routes):
            return 0, 0, _OUT_OF_ROUTES
        else:
            # A bit for missing values, one for each category, and one for new categories.
            mask_bits = (n_levels + 2) * (not params.many_way and n_levels <= MOST_SUBSET_LEVELS)
            kind, length = write_category_test(
                work.levels, split, mask_bits, buffers.routes[n_routes:]
            )
            inner["kind"], inner["threshold"], n_routes = kind, n_routes, n_routes + length
        partition(data, work, members, split, index)
        if copied[1] and not n_levels:
            for side in range(2):
                work.neighbours[index, side] = work.copies.rows[work.neighbours[index, side]]
        for child in range(split.n_children - 1, -1, -1):
            first, stop = start + work.edges[child], start + work.edges[child + 1]
            entry, child_seed = work.pending[n_pending], derive_seed(seed, child)
            _enter(entry, n_nodes + child, first, stop, depth + 1, child_seed, constant, copied)
            n_pending += 1
        n_nodes += split.n_children
    set_thresholds(table, buffers.nodes[:n_nodes], work.neighbours)
    return n_nodes, n_values, n_routes


@kernel
def grow_trees(
    data: Encoded,
    samples: Array,
    params: GrowerParams,
    seed: int,
    first: int,
    work: Workspace,
    buffers: TreeBuffers,
    starts: Array,
) -> bool:
    """Write a tree for each sample, end to end. Returns False if the routes need more room."""
    for index in range(len(samples)):
        node, value, route = starts[index, 0], starts[index, 1], starts[index, 2]
        nodes, leaves = buffers.nodes[node:], buffers.leaves[node:]
        values, classes = buffers.values[value:], buffers.classes[value:]
        rest = TreeBuffers(nodes, leaves, values, classes, buffers.routes[route:])
        tree_seed = derive_seed(seed, first + index)
        sizes = _grow_tree(data, samples[index], params, tree_seed, work, rest)
        if sizes[2] == _OUT_OF_ROUTES:
            return False
        for part in range(3):
            starts[index + 1, part] = starts[index, part] + sizes[part]
    return True
