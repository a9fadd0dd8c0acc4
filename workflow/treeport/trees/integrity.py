"""Checks a node table that came from outside. Kernels trust every index in it."""

from collections.abc import Mapping

import numpy as np

from treeport.trees.compiled import Array
from treeport.trees.nodes import CLASS, LEAF, LISTED, NODE, ROUTE_HEADER, SUBSET, Trees, stretches

# Each array's type, its number of axes, and its shape after the first axis.
_FORMS = {
    "nodes": (NODE, 1, ()),
    "values": ("<f8", 1, ()),
    "classes": (CLASS, 1, ()),
    "routes": ("<i4", 1, ()),
    "tree_outputs": ("<i8", 1, ()),
    "n_outputs": ("<i8", 0, ()),
    "starts": ("<i8", 2, (3,)),
}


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
    children = routes[stretches(start + ROUTE_HEADER + n_listed, n_listed)]
    return (
        n_children
        if np.all((children >= 0) & (children < np.repeat(n_children, n_listed)))
        else None
    )


def _fault_in_proportions(tree: Trees, leaf_starts: Array) -> str | None:
    labels, is_last = tree.classes["label"], tree.classes["is_last"] != 0
    is_first = np.append(True, is_last[:-1])
    ascending = np.all(is_last[:-1] | (labels[:-1] < labels[1:])) and labels.max() < tree.n_outputs
    if not (ascending and is_last[-1] and is_first[leaf_starts].all()):
        return "a leaf's list of classes is broken"
    totals = np.add.reduceat(tree.values, np.flatnonzero(is_first))
    if np.any(tree.values < 0) or not np.allclose(totals, 1):
        return "a leaf's class proportions do not sum to 1"
    return None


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
    if np.any(leaves["value"] >= len(tree.values)) or not np.all(
        (weights > 0) & (weights < np.inf)
    ):
        return "a leaf has no value or no weight"
    return _fault_in_proportions(tree, leaves["value"]) if tree.has_proportions else None


def _outputs_fit(trees: Trees) -> bool:
    if trees.has_proportions:
        is_complete = len(trees.classes) == len(trees.values)
        return is_complete and trees.n_outputs > 1 and not len(trees.tree_outputs)
    known = (trees.tree_outputs >= 0) & (trees.tree_outputs < trees.n_outputs)
    return len(known) == trees.n_trees and bool(known.all())


def find_fault(arrays: Mapping[str, Array], n_levels: Array, n_outputs: int) -> str | None:
    """What is wrong with the arrays from which `Trees.of` is to make trees, if anything."""
    if {name: (one.dtype, one.ndim, one.shape[1:]) for name, one in arrays.items()} != _FORMS:
        return "an array is absent, or has the wrong type or shape"
    trees = Trees.of(**arrays)  # type: ignore[arg-type]
    starts, ends = trees.starts, [len(trees.nodes), len(trees.values), len(trees.routes)]
    if len(starts) < 2 or starts[0].any() or starts[-1].tolist() != ends or np.any(starts < 0):
        return "its trees do not fill its arrays"
    if np.any(np.diff(starts, axis=0) < [1, 1, 0]):
        return "a tree is empty"
    if trees.n_outputs != n_outputs or not _outputs_fit(trees):
        return "its trees' outputs do not match its target"
    if not np.isfinite(trees.values).all():
        return "a leaf's value is not a number"
    return next(filter(None, (_fault_in_tree(tree, n_levels) for tree in trees.each())), None)
