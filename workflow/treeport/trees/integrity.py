"""Checks a node table that came from outside. Kernels trust every index in it."""

import numpy as np

from treeport.trees.compiled import Array
from treeport.trees.nodes import LEAF, LISTED, NODE, ROUTE_HEADER, SUBSET, Trees


def _stretches(starts: Array, lengths: Array) -> Array:
    """All the indexes of the given stretches, one after another."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def _masks_fit(offsets: Array, routes: Array) -> bool:
    if not np.all((offsets >= 0) & (offsets < len(routes))):
        return False
    start = offsets.astype(np.int64)
    return bool(np.all((routes[start] >= 0) & (start + 1 + (routes[start] >> 5) < len(routes))))


def _listed_children(offsets: Array, routes: Array) -> Array | None:
    """The number of children of each LISTED node, or None if an entry is unsound."""
    if not np.all((offsets >= 0) & (offsets <= len(routes) - ROUTE_HEADER)):
        return None
    start = offsets.astype(np.int64)
    n_children, default, n_listed = (
        routes[start + i].astype(np.int64) for i in range(ROUTE_HEADER)
    )
    fits = (n_listed >= 1) & (start + ROUTE_HEADER + 2 * n_listed <= len(routes))
    if not np.all(fits & (n_children >= 2) & (default >= 0) & (default < n_children)):
        return None
    if n_listed.sum() > len(routes):
        return None
    children = routes[_stretches(start + ROUTE_HEADER + n_listed, n_listed)]
    return (
        n_children
        if np.all((children >= 0) & (children < np.repeat(n_children, n_listed)))
        else None
    )


def _fault_in_tree(tree: Trees, n_levels: Array) -> str | None:
    inner = np.flatnonzero(tree.nodes["kind"] != LEAF)
    nodes, leaves = tree.nodes[inner], tree.leaves[tree.nodes["kind"] == LEAF]
    kind, threshold = nodes["kind"], nodes["threshold"]
    if np.any(kind > LISTED) or np.any(nodes["column"] >= len(n_levels)):
        return "a node tests a column that the model lacks"
    if np.isnan(threshold).any() or np.any((kind >= SUBSET) != (n_levels[nodes["column"]] > 0)):
        return "a node's test does not fit its column"
    n_children, listed = (
        np.full(len(nodes), 2),
        _listed_children(threshold[kind == LISTED], tree.routes),
    )
    if listed is None or not _masks_fit(threshold[kind == SUBSET], tree.routes):
        return "a node's list of categories is broken"
    n_children[kind == LISTED] = listed
    # The children's stretches must tile the table after the root, each behind its parent.
    order = np.argsort(nodes["child"])
    edges = np.cumsum(np.append(1, n_children[order]))
    tiled = np.array_equal(edges, np.append(nodes["child"][order], len(tree.nodes)))
    if not tiled or np.any(nodes["child"] <= inner):
        return "its nodes do not form a tree"
    weights = leaves["weight"]
    if np.any(leaves["output"] >= len(tree.outputs)) or not np.all(
        (weights > 0) & (weights < np.inf)
    ):
        return "a leaf has no value or no weight"
    return None


def find_fault(
    nodes: Array, outputs: Array, routes: Array, starts: Array, n_levels: Array, n_outputs: int
) -> str | None:
    """What is wrong with these arrays, if anything."""
    found = [
        (array.dtype, array.shape[1:], array.ndim) for array in (nodes, outputs, routes, starts)
    ]
    if found != [(NODE, (), 1), ("<f8", (n_outputs,), 2), ("<i4", (), 1), ("<i8", (3,), 2)]:
        return "an array has the wrong type or shape"
    ends = [len(nodes), len(outputs), len(routes)]
    if len(starts) < 2 or starts[0].any() or starts[-1].tolist() != ends or np.any(starts < 0):
        return "its trees do not fill its arrays"
    if np.any(np.diff(starts, axis=0) < [1, 1, 0]):
        return "a tree is empty"
    if not np.isfinite(outputs).all():
        return "a leaf's value is not a number"
    if n_outputs > 1 and (np.any(outputs < 0) or not np.allclose(outputs.sum(axis=1), 1)):
        return "a leaf's class shares do not sum to 1"
    trees = Trees.of(nodes, outputs, routes, starts)
    return next(filter(None, (_fault_in_tree(tree, n_levels) for tree in trees.each())), None)
