"""The one predictor: takes rows to their leaves."""

from typing import Any

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.encode import category_rank
from treeport.trees.nodes import GAPS_RIGHT, LAST_MASK_BIT, LEAF, ROUTE_HEADER, SUBSET, Trees
from treeport.trees.sampling import first_above
from treeport.trees.threads import over_slices, useful_threads

# A block of rows should stay in the cache while each tree in turn is walked.
_BLOCK_BYTES = 1 << 18
_EQUAL_VOTES = 1e-12
ROW = 0xFFFFFFFF  # a walker is node << 32 | row


@inline
def number_branch(kind: int, threshold: float, value: float) -> int:
    return int((value > threshold) | ((value != value) & (kind == GAPS_RIGHT)))


@inline
def branch_of(node: Any, routes: Array, value: float) -> int:
    """Which child of an inner node takes this value."""
    kind, threshold = node["kind"], node["threshold"]
    if kind <= GAPS_RIGHT:
        return number_branch(kind, threshold, value)
    rank = category_rank(value)
    if kind == SUBSET:
        return int(threshold) >> min(rank, LAST_MASK_BIT) & 1
    entry = routes[int(threshold) :]
    n_listed = entry[2]
    place = ROUTE_HEADER + max(first_above(entry[ROUTE_HEADER:][:n_listed], rank) - 1, 0)
    return int(entry[place + n_listed if entry[place] == rank else 1])


@inline
def tree_at(trees: Trees, index: int) -> Trees:
    start, stop = trees.starts[index], trees.starts[index + 1]
    return Trees(
        trees.nodes[start[0] : stop[0]],
        trees.leaves[start[0] : stop[0]],
        trees.outputs[start[1] : stop[1]],
        trees.routes[start[2] : stop[2]],
        trees.starts,
        trees.has_categories,
    )


@inline
def _step(tree: Trees, X: Array, walkers: Array, plain: bool) -> None:
    for i in range(len(walkers)):
        row, node = walkers[i] & ROW, tree.nodes[np.uint32(walkers[i] >> 32)]
        value = X[row, node["column"]]
        branch = value > node["threshold"] if plain else branch_of(node, tree.routes, value)
        walkers[i] = (node["child"] + branch) << 32 | row


@inline
def walk(tree: Trees, X: Array, walkers: Array, reached: Array, plain: bool) -> None:
    """Take walkers that stand on inner nodes to their leaves, and note those by row.

    All take one step before any takes the next. Their memory reads then overlap, and no branch
    depends on where a row goes: a walker that has arrived is just overwritten by the next.
    `plain` promises that there are no gaps and no categories.
    """
    while len(walkers):
        if plain:  # a constant in each call, so that the plain loop compiles to a third the size
            _step(tree, X, walkers, True)
        else:
            _step(tree, X, walkers, False)
        kept = 0
        for i in range(len(walkers)):
            walker = walkers[np.uint32(kept)] = walkers[i]
            node = reached[walker & ROW] = np.uint32(walker >> 32)
            kept += tree.nodes[node]["kind"] != LEAF
        walkers = walkers[:kept]


@inline
def is_plain(trees: Trees, X: Array) -> bool:
    gaps = False
    for value in X.flat:
        gaps |= value != value
    return not (gaps or trees.has_categories)


@inline
def _walk_from_root(tree: Trees, X: Array, walkers: Array, reached: Array, plain: bool) -> None:
    for row in range(len(X)):
        walkers[row], reached[row] = row, 0
    walk(tree, X, walkers[: len(X) * (len(tree.nodes) > 1)], reached, plain)


@kernel
def _find_leaves(trees: Trees, X: Array, walkers: Array, leaves: Array, first_row: int) -> None:
    plain = is_plain(trees, X)
    for index in range(len(trees.starts) - 1):
        _walk_from_root(tree_at(trees, index), X, walkers, leaves[index][first_row:], plain)


@kernel
def _add_outputs(trees: Trees, X: Array, walkers: Array, reached: Array, sums: Array) -> None:
    plain = is_plain(trees, X)
    for index in range(len(trees.starts) - 1):
        tree = tree_at(trees, index)
        _walk_from_root(tree, X, walkers, reached, plain)
        for row in range(len(X)):
            reached[row] = tree.leaves[reached[row]]["output"]
        for output in range(sums.shape[1]):
            for row in range(len(X)):
                sums[row, output] += tree.outputs[reached[row], output]


@kernel
def _branches(trees: Trees, index: int, values: Array, branches: Array) -> None:
    for i in range(len(values)):
        branches[i] = branch_of(trees.nodes[index], trees.routes, values[i])


def block_rows(X: Array) -> int:
    return max(256, _BLOCK_BYTES // (8 * X.shape[1] + 32))


def find_leaves(trees: Trees, X: Array, threads: int = 1) -> Array:
    """Trees x rows: the node where each row ends."""
    X = frozen(X, np.float64)
    leaves = np.empty((trees.n_trees, len(X)), np.uint32)

    def find(part: slice) -> None:
        _find_leaves(trees, X[part], np.empty(part.stop - part.start, np.int64), leaves, part.start)

    over_slices(find, len(X), useful_threads(threads, 4 * leaves.size), block_rows(X))
    return leaves


def predict(trees: Trees, X: Array, threads: int = 1) -> Array:
    """Rows x outputs: the mean over the trees, always added in their order."""
    X = frozen(X, np.float64)
    sums = np.zeros((len(X), trees.n_outputs))

    def add(part: slice) -> None:
        n_rows = part.stop - part.start
        walkers, reached = np.empty(n_rows, np.int64), np.empty(n_rows, np.uint32)
        _add_outputs(trees, X[part], walkers, reached, sums[part])

    over_slices(add, len(X), useful_threads(threads, 4 * len(X) * trees.n_trees), block_rows(X))
    sums /= trees.n_trees
    return sums


def branches(tree: Trees, node: int, values: Array) -> Array:
    """Which child of one inner node takes each of these values."""
    found = np.empty(len(values), np.int64)
    _branches(tree, int(node), frozen(values, np.float64), found)
    return found


def vote(shares: Array) -> Array:
    """The winning class along the last axis. Votes equal to rounding go to the first."""
    if shares.shape[-1] == 2:
        return (shares[..., 1] > shares[..., 0] + _EQUAL_VOTES).astype(np.intp)
    return np.argmax(shares >= shares.max(axis=-1, keepdims=True) - _EQUAL_VOTES, axis=-1)
