"""Takes rows down trees of any size, one test after another, straight from the node table."""

from typing import Any, NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel, subroutine
from treeport.trees.encode import category_rank
from treeport.trees.nodes import LEAF, MISSING_RIGHT, ROUTE_HEADER, SUBSET, Trees, tree_at, value_at
from treeport.trees.packed import UNUSED, Packed, pack, walk_packed
from treeport.trees.threads import over_slices, useful_threads

ROW = 0xFFFFFFFF  # a walker is node << 32 | row
# A tree is costly to bring into the cache, so many rows pass through it, a block at a time.
_TASK_BYTES = 1 << 23
_BLOCK_ROWS = 512
_NODES_AT_ONCE = 1 << 13
_KEYS_PER_TREE = 3  # of columns, which cost about what packing saves
FEW_ROWS = 12


class Walk(NamedTuple):
    """Rows on their way down a tree. A walker is a row with the node where it stands."""

    walkers: Array
    at_categories: Array  # the walkers that stand on a test of a category
    reached: Array  # by row

    @classmethod
    def of(cls, n_rows: int) -> "Walk":
        return cls(
            np.empty(n_rows, np.int64), np.empty(n_rows, np.int64), np.empty(n_rows, np.uint32)
        )


@inline
def number_branch(kind: int, threshold: float, value: float) -> int:
    return int((value > threshold) | ((value != value) & (kind == MISSING_RIGHT)))


@inline
def _first_above(ordered: Array, value: float) -> int:
    """Where the first larger value stands. The search does not branch on the data."""
    start, length = 0, len(ordered)
    while length > 1:
        half = length >> 1
        start += half * (ordered[start + half - 1] <= value)
        length -= half
    return start + (ordered[start] <= value)


@inline
def _category_branch(node: Any, routes: Array, value: float) -> int:
    start, rank = np.uint32(node["threshold"]), category_rank(value)
    if node["kind"] == SUBSET:
        bit = np.uint32(min(rank, routes[start]))
        return routes[start + 1 + (bit >> 5)] >> (bit & 31) & 1
    entry = routes[start:]
    n_listed = entry[2]
    index = ROUTE_HEADER + max(_first_above(entry[ROUTE_HEADER:][:n_listed], rank) - 1, 0)
    return int(entry[index + n_listed if entry[index] == rank else 1])


@inline
def branch_of(node: Any, routes: Array, value: float) -> int:
    """Which child of an inner node takes this value."""
    if node["kind"] <= MISSING_RIGHT:
        return number_branch(node["kind"], node["threshold"], value)
    return _category_branch(node, routes, value)


@inline
def _sort_out(tree: Trees, walk: Walk, n_walkers: int) -> tuple[int, int]:
    """Note where each walker stands, and keep those on a number and on a category apart."""
    n_numbers, n_categories = 0, 0
    for i in range(n_walkers):
        walker = walk.walkers[np.uint32(n_numbers)] = walk.walkers[i]
        node = walk.reached[walker & ROW] = np.uint32(walker >> 32)
        kind = tree.nodes[node]["kind"]
        if len(tree.routes):
            walk.at_categories[np.uint32(n_categories)] = walker
            n_categories += kind > MISSING_RIGHT
            n_numbers += (kind != LEAF) & (kind <= MISSING_RIGHT)
        else:
            n_numbers += kind != LEAF
    return n_numbers, n_categories


@inline
def _pass_numbers(tree: Trees, X: Array, walkers: Array, any_missing: bool) -> None:
    for i in range(len(walkers)):
        row, node = walkers[i] & ROW, tree.nodes[np.uint32(walkers[i] >> 32)]
        value, threshold = X[row, node["column"]], node["threshold"]
        branch = number_branch(node["kind"], threshold, value) if any_missing else value > threshold
        walkers[i] = (np.int64(node["child"]) + branch) << 32 | row


@inline
def _pass_categories(tree: Trees, X: Array, walkers: Array, moved: Array) -> None:
    for i in range(len(walkers)):
        row, node = walkers[i] & ROW, tree.nodes[np.uint32(walkers[i] >> 32)]
        branch = _category_branch(node, tree.routes, X[row, node["column"]])
        moved[i] = (np.int64(node["child"]) + branch) << 32 | row


@subroutine
def walk_down(tree: Trees, X: Array, walk: Walk, n_walkers: int, any_missing: bool) -> None:
    """Take the walkers to their leaves. `any_missing` must be true if X has a missing value.

    All take one step before any takes the next. Their memory reads then overlap, and no branch
    depends on where a row goes: a walker that has arrived is just overwritten by the next.
    """
    while n_walkers:
        n_numbers, n_categories = _sort_out(tree, walk, n_walkers)
        if any_missing:  # a constant in each call, so that the second loop compiles to far less
            _pass_numbers(tree, X, walk.walkers[:n_numbers], True)
        else:
            _pass_numbers(tree, X, walk.walkers[:n_numbers], False)
        _pass_categories(tree, X, walk.at_categories[:n_categories], walk.walkers[n_numbers:])
        n_walkers = n_numbers + n_categories


@inline
def has_missing(values: Array) -> bool:
    any_missing = False
    for value in values.flat:
        any_missing |= value != value
    return any_missing


@inline
def _start_walkers(walk: Walk, n_rows: int, is_wanted: Array) -> int:
    """Put the wanted rows at the root, or all if the mask is empty. Returns their number."""
    if not len(is_wanted):
        for row in range(n_rows):
            walk.walkers[row] = row
        return n_rows
    n_walkers = 0
    for row in range(n_rows):
        walk.walkers[np.uint32(n_walkers)] = row
        n_walkers += is_wanted[row]
    return n_walkers


@inline
def _add_values(tree: Trees, walk: Walk, n_rows: int, sums: Array, start: int) -> None:
    """Add every walker's first value, then the second of those that have one, and so on."""
    for i in range(n_rows):
        row = walk.walkers[i]
        index = np.int64(tree.leaves[walk.reached[np.uint32(row)]]["value"])
        walk.walkers[i] = index << 32 | start + row
    while n_rows:
        n_unfinished = 0
        for i in range(n_rows):
            walker = walk.walkers[i]
            output, value, is_last = value_at(tree, walker >> 32)
            sums[output, walker & ROW] += value
            walk.walkers[np.uint32(n_unfinished)] = walker + (1 << 32)
            n_unfinished += not is_last
        n_rows = n_unfinished


@inline
def _add_scores(tree: Trees, reached: Array, sums: Array) -> None:
    for row in range(len(reached)):
        sums[row] += tree.values[tree.leaves[reached[row]]["value"]]


@kernel
def _walk_all(
    trees: Trees, X: Array, walk: Walk, packed: Packed, mask: Array, leaves: Array, sums: Array
) -> int:
    """Fills `leaves` (trees x rows) and adds to `sums` (outputs x rows). Either may be empty.

    Unless `mask` has no columns, it says which rows each tree takes.
    """
    any_missing, touched = has_missing(X), 0
    ends, stop = trees.starts[:, 0], 0
    while stop < len(ends) - 1:
        # As many trees as stay in the cache while all the blocks pass through them.
        first, stop = stop, stop + 1
        tree = tree_at(trees, first)
        # On complete rows of numbers the plain walk is as fast as the packed one, or faster.
        repays_packing = any_missing or len(tree.routes) > 0
        is_packed = len(packed.starts) > 0 and repays_packing and pack(tree, X, packed)
        if not is_packed:
            while stop < len(ends) - 1 and ends[stop + 1] - ends[first] <= _NODES_AT_ONCE:
                stop += 1
            if 64 * len(X) > len(tree.nodes):  # read in order, they get there far sooner
                for node in range(ends[first], ends[stop], 3):
                    touched += trees.nodes[node]["kind"]
        for start in range(0, len(X), _BLOCK_ROWS):
            block = X[start : start + _BLOCK_ROWS]
            reached = walk.reached[: len(block)]
            for index in range(first, stop):
                tree, is_wanted = tree_at(trees, index), mask[index][start:]
                if is_packed:
                    walk_packed(packed, start, len(block), reached)
                else:
                    n_walkers = _start_walkers(walk, len(block), is_wanted)
                    walk_down(tree, block, walk, n_walkers, any_missing)
                if len(leaves):
                    for row in range(len(block)):
                        leaves[index, start + row] = reached[row]
                if len(sums) and (len(tree.classes) or len(is_wanted)):
                    n_walkers = _start_walkers(walk, len(block), is_wanted)
                    _add_values(tree, walk, n_walkers, sums, start)
                elif len(sums):
                    _add_scores(tree, reached, sums[tree.tree_outputs[0]][start:])
    return touched  # only so that those reads are not optimised away


@kernel
def _add_few(trees: Trees, X: Array, room: Array, sums: Array) -> None:
    """Adds to `sums` (rows x outputs). With too few rows to walk together, the trees do."""
    nodes, starts, at, walking = trees.nodes, trees.starts, room[0], room[1]
    for row in range(len(X)):
        n_walking = 0
        for tree in range(len(at)):
            at[tree], walking[np.uint32(n_walking)] = 0, tree
            n_walking += nodes[starts[tree, 0]]["kind"] != LEAF
        while n_walking:
            n_left = 0
            for i in range(n_walking):
                current = walking[np.uint32(n_left)] = walking[i]
                root = np.uint64(starts[current, 0])
                node = nodes[root + at[current]]
                value = X[row, node["column"]]
                branch = branch_of(node, trees.routes[starts[current, 2] :], value)
                child = at[current] = np.uint32(node["child"] + branch)
                n_left += nodes[root + child]["kind"] != LEAF
            n_walking = n_left
        for tree in range(len(at)):
            index = starts[tree, 1] + trees.leaves[starts[tree, 0] + at[tree]]["value"]
            is_last = not len(trees.classes)
            if is_last:
                sums[row, trees.tree_outputs[tree]] += trees.values[index]
            while not is_last:
                output, value, is_last = value_at(trees, index)
                sums[row, output] += value
                index += 1


@kernel
def _branches(trees: Trees, index: int, values: Array, branches: Array) -> None:
    for i in range(len(values)):
        branches[i] = branch_of(trees.nodes[index], trees.routes, values[i])


def _walk(
    trees: Trees, X: Array, threads: int, n_noted: int, sums: Array, mask: Array | None = None
) -> Array:
    """Returns the leaves in `n_noted` trees, and adds to `sums` (rows x outputs)."""
    leaves, n_summed = np.empty((n_noted, len(X)), np.uint32), sums.shape[1]
    repays_keys = mask is None and X.shape[1] <= _KEYS_PER_TREE * trees.n_trees
    masks = np.empty((trees.n_trees, 0), np.bool_) if mask is None else mask

    def run(part: slice) -> None:
        n_rows = part.stop - part.start
        reached, added = np.empty((n_noted, n_rows), np.uint32), sums[part].T.copy()
        packed = Packed.of(n_rows, X.shape[1]) if repays_keys else UNUSED
        rows, wanted = frozen(X[part], np.float64), frozen(masks[:, part], np.bool_)
        _walk_all(trees, rows, Walk.of(_BLOCK_ROWS), packed, wanted, reached, added)
        leaves[:, part], sums[part] = reached, added.T

    most = max(_BLOCK_ROWS, _TASK_BYTES // (8 * (X.shape[1] + n_summed)))
    steps = len(X) * min(4 * trees.n_trees, len(trees.nodes) / 50)  # a small tree takes fewer
    over_slices(run, len(X), useful_threads(threads, steps), most)
    return leaves


def find_leaves(trees: Trees, X: Array, threads: int = 1) -> Array:
    """Trees x rows: the node where each row ends."""
    return _walk(trees, X, threads, trees.n_trees, np.empty((len(X), 0)))


def add_chosen(trees: Trees, X: Array, mask: Array, sums: Array, threads: int = 1) -> None:
    """Add each tree's outputs to `sums`, for the rows that `mask` (trees x rows) gives it."""
    _walk(trees, X, threads, 0, sums, mask)


def walked_sums(trees: Trees, X: Array, threads: int) -> Array:
    """Rows x outputs: the trees' sum."""
    sums = np.zeros((len(X), trees.n_outputs))
    # Walking the trees together repays less where their tests are of mixed kinds.
    if len(X) >= (FEW_ROWS // 2 if len(trees.routes) else FEW_ROWS):
        _walk(trees, X, threads, 0, sums)
    else:
        _add_few(trees, frozen(X, np.float64), np.empty((2, trees.n_trees), np.uint32), sums)
    return sums


def branches(tree: Trees, node: int, values: Array) -> Array:
    """Which child of one inner node takes each of these values."""
    children = np.empty(len(values), np.int64)
    _branches(tree, int(node), frozen(values, np.float64), children)
    return children
