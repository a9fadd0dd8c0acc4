"""Grows one tree. The same loop serves every algorithm, and classes and numbers alike."""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, inline, kernel
from treeport.trees.encode import Encoded, column_ranks, rank_at
from treeport.trees.exact.best_split import Split, choose_split
from treeport.trees.exact.nearby import copy_rows, repays_copying, table_in_use
from treeport.trees.exact.node_tallies import describe, load_rows, weight_of
from treeport.trees.exact.partition import divide, set_thresholds, write_category_test
from treeport.trees.exact.workspace import Rows, Rules, Workspace
from treeport.trees.nodes import LEAF, MISSING_LEFT, MOST_SUBSET_LEVELS, ROUTE_HEADER
from treeport.trees.sampling import derive

_OUT_OF_ROUTES = -1


class Room(NamedTuple):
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
def _gather_members(data: Encoded, weights: Array, rules: Rules, work: Workspace) -> int:
    """List the rows that have weight, and mark the columns where they have many categories."""
    n_members = 0
    for row in range(len(weights)):
        work.members[np.uint32(n_members)] = row
        n_members += weights[row] > 0
    for column in range(len(data.n_levels)):
        n_present, ticks = 0, work.levels.branch[: data.n_levels[column] + 1]
        if len(ticks) > rules.category_guard:
            ticks[:], ranks = 0, column_ranks(data, column)
            for row in work.members[:n_members]:
                n_present += 1 - ticks[rank_at(ranks, row)]
                ticks[rank_at(ranks, row)] = 1
                if n_present > rules.category_guard:
                    break
        work.guarded[column] = n_present > rules.category_guard
    return n_members


@inline
def _write_proportions(
    data: Encoded, rows: Rows, members: Array, weight: float, room: Room, at: int
) -> int:
    """Write those of the classes that the leaf has, from `at` on. Returns where they end."""
    for label in range(data.n_classes):
        rows.total[label] = 0.0
    for i in range(len(members)):
        rows.total[int(data.target[members[i]])] += weight_of(rows, i)
    for label in range(data.n_classes):
        room.values[at] = rows.total[label] / weight
        room.classes[at]["label"], room.classes[at]["is_last"] = label, 0
        at += rows.total[label] > 0
    room.classes[at - 1]["is_last"] = 1
    return at


@inline
def _grow_tree(
    table: Encoded, sample: Array, rules: Rules, seed: int, work: Workspace, room: Room
) -> tuple[int, int, int]:
    """Returns how many nodes, values and routes were written, or _OUT_OF_ROUTES for the last."""
    n_members = _gather_members(table, sample, rules, work)
    _enter(work.pending[0], 0, 0, n_members, 0, seed, 0, (0, 0))
    for label in range(table.n_classes):
        room.values[label] = room.classes[label]["is_last"] = 1
        room.classes[label]["label"] = label
    n_pending, n_nodes, n_values, n_routes = 1, 1, table.n_classes, 0
    while n_pending:
        n_pending -= 1
        entry = work.pending[n_pending]
        index, start, depth, seed = entry["node"], entry["start"], entry["depth"], entry["seed"]
        members = work.members[start : entry["stop"]]
        copied = entry["copy_start"], entry["copy_stop"]
        if repays_copying(table, rules, work.nearby, copied, len(members), depth):
            copied = copy_rows(table, sample, work.nearby, copied, members)
        data, weights = table_in_use(table, sample, work.nearby, copied)
        weight, offset, pure = load_rows(data, weights, members, work.rows)

        split, constant = Split(-1, 0, 0.0, 0.0, 0, 0, 0.0), entry["constant"]
        if not pure and depth < rules.max_depth and len(members) >= rules.min_samples_split:
            node = describe(work.rows, len(members), weight, offset, data.n_classes, rules)
            split, constant = choose_split(data, rules, work, node, members, seed, constant)

        if split.n_children < 2 or max(split.gain, 0.0) < rules.min_gain:
            leaf, first_target = room.leaves[index], data.target[members[0]]
            leaf["kind"], leaf["weight"], leaf["rows"] = LEAF, weight, len(members)
            leaf["value"] = n_values
            if not data.n_classes:
                room.values[n_values] = first_target + offset
                n_values += 1
            elif pure:
                leaf["value"] = first_target
            else:
                n_values = _write_proportions(data, work.rows, members, weight, room, n_values)
            continue

        inner, n_levels = room.nodes[index], data.n_levels[split.column]
        inner["column"], inner["child"] = split.column, n_nodes
        if not n_levels:
            inner["kind"], inner["threshold"] = MISSING_LEFT + split.usual, np.inf
        elif n_routes + ROUTE_HEADER + 2 * (n_levels + 1) > len(room.routes):
            return 0, 0, _OUT_OF_ROUTES
        else:
            # A bit for missing values, one for each category, and one for new categories.
            mask_bits = (n_levels + 2) * (not rules.many_way and n_levels <= MOST_SUBSET_LEVELS)
            kind, length = write_category_test(
                work.levels, split, mask_bits, room.routes[n_routes:]
            )
            inner["kind"], inner["threshold"], n_routes = kind, n_routes, n_routes + length
        divide(data, work, members, split, index)
        if copied[1] and not n_levels:
            for side in range(2):
                work.neighbours[index, side] = work.nearby.rows[work.neighbours[index, side]]
        for child in range(split.n_children - 1, -1, -1):
            first, stop = start + work.edges[child], start + work.edges[child + 1]
            entry, child_seed = work.pending[n_pending], derive(seed, child)
            _enter(entry, n_nodes + child, first, stop, depth + 1, child_seed, constant, copied)
            n_pending += 1
        n_nodes += split.n_children
    set_thresholds(table, room.nodes[:n_nodes], work.neighbours)
    return n_nodes, n_values, n_routes


@kernel
def grow_trees(
    data: Encoded,
    samples: Array,
    rules: Rules,
    seed: int,
    first: int,
    work: Workspace,
    room: Room,
    starts: Array,
) -> bool:
    """Write a tree for each sample, end to end. Returns False if the routes need more room."""
    for index in range(len(samples)):
        node, value, route = starts[index, 0], starts[index, 1], starts[index, 2]
        rest = Room(
            room.nodes[node:],
            room.leaves[node:],
            room.values[value:],
            room.classes[value:],
            room.routes[route:],
        )
        sizes = _grow_tree(data, samples[index], rules, derive(seed, first + index), work, rest)
        if sizes[2] == _OUT_OF_ROUTES:
            return False
        for part in range(3):
            starts[index + 1, part] = starts[index, part] + sizes[part]
    return True
