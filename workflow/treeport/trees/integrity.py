"""Validates a node table that was read from a file, since kernels trust every index in it."""

from collections.abc import Mapping

import numpy as np

from treeport.trees.compiled import Array
from treeport.trees.nodes import CLASS, LEAF, LISTED, NODE, ROUTE_HEADER, SUBSET, Trees, aranges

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


def _masks_fit(offsets: Array, ends: Array, routes: Array) -> bool:
    """`ends` says where the routes of each node's own tree end."""
    if not np.all(offsets < ends):
        return False
    start = offsets.astype(np.int64)
    return bool(np.all((routes[start] >= 0) & (start + 1 + (routes[start] >> 5) < ends)))


def _listed_children(offsets: Array, ends: Array, routes: Array) -> Array | None:
    """The number of children of each LISTED node, or None if an entry is unsound."""
    if not np.all(offsets <= ends - ROUTE_HEADER):
        return None
    start = offsets.astype(np.int64)
    n_children, default, n_listed = routes[start[:, None] + range(ROUTE_HEADER)].T.astype(np.int64)
    fits = (n_listed >= 1) & (start + ROUTE_HEADER + 2 * n_listed <= ends)
    if not np.all(fits & (n_children >= 2) & (default >= 0) & (default < n_children)):
        return None
    if n_listed.sum() > len(routes):
        return None
    children = routes[aranges(start + ROUTE_HEADER + n_listed, n_listed)]
    are_children = (children >= 0) & (children < np.repeat(n_children, n_listed))
    return n_children if are_children.all() else None


def _fault_in_proportions(trees: Trees, leaf_starts: Array) -> str | None:
    labels, is_last = trees.classes["label"], trees.classes["is_last"] != 0
    is_first = np.append(True, is_last[:-1])
    ascending = np.all(is_last[:-1] | (labels[:-1] < labels[1:])) and labels.max() < trees.n_outputs
    if not (ascending and is_last[trees.starts[1:, 1] - 1].all() and is_first[leaf_starts].all()):
        return "a leaf's list of classes is broken"
    totals = np.add.reduceat(trees.values, np.flatnonzero(is_first))
    if np.any(trees.values < 0) or not np.allclose(totals, 1):
        return "a leaf's class proportions do not sum to 1"
    return None


def _count_children(trees: Trees, nodes: Array, tree_of: Array) -> Array | None:
    """Each inner node's number of children, or None if a list of categories is invalid."""
    is_subset, is_listed = nodes["kind"] == SUBSET, nodes["kind"] == LISTED
    if np.any(nodes["threshold"][is_subset | is_listed] < 0):
        return None
    offsets = np.floor(nodes["threshold"]) + trees.starts[tree_of, 2]
    ends = trees.starts[tree_of + 1, 2]
    listed = _listed_children(offsets[is_listed], ends[is_listed], trees.routes)
    if listed is None or not _masks_fit(offsets[is_subset], ends[is_subset], trees.routes):
        return None
    n_children = np.full(len(nodes), 2)
    n_children[is_listed] = listed
    return n_children


def _form_trees(trees: Trees, inner: Array, tree_of: Array, n_children: Array) -> bool:
    """Whether every node is a root or the child of exactly one earlier node."""
    roots = trees.starts[:-1, 0]
    children = trees.nodes["child"][inner] + roots[tree_of]
    if np.any(children <= inner) or np.any(children + n_children > trees.starts[tree_of + 1, 0]):
        return False
    firsts, lengths = np.append(roots, children), np.append(np.ones_like(roots), n_children)
    order = np.argsort(firsts)
    edges = np.cumsum(np.append(0, lengths[order]))
    return np.array_equal(edges, np.append(firsts[order], len(trees.nodes)))


def _fault_in_tests(trees: Trees, n_levels: Array) -> str | None:
    inner = np.flatnonzero(trees.nodes["kind"] != LEAF)
    nodes, tree_of = trees.nodes.take(inner), trees.tree_of_nodes()[inner]
    if np.any(nodes["kind"] > LISTED) or np.any(nodes["column"] >= len(n_levels)):
        return "a node tests a column that the model lacks"
    fits = (nodes["kind"] >= SUBSET) == (n_levels[nodes["column"]] > 0)
    if np.isnan(nodes["threshold"]).any() or not fits.all():
        return "a node's test does not fit its column"
    n_children = _count_children(trees, nodes, tree_of)
    if n_children is None:
        return "a node's list of categories is broken"
    is_tree = _form_trees(trees, inner, tree_of, n_children)
    return None if is_tree else "its nodes do not form a tree"


def _fault_in_leaves(trees: Trees) -> str | None:
    at = np.flatnonzero(trees.nodes["kind"] == LEAF)
    weights, tree_of = trees.leaves["weight"][at], trees.tree_of_nodes()[at]
    indices = trees.leaves["value"][at] + trees.starts[tree_of, 1]
    if not np.all((indices < trees.starts[tree_of + 1, 1]) & (weights > 0) & (weights < np.inf)):
        return "a leaf has no value or no weight"
    return _fault_in_proportions(trees, indices) if trees.has_proportions else None


def _outputs_fit(trees: Trees) -> bool:
    if trees.has_proportions:
        is_complete = len(trees.classes) == len(trees.values)
        return is_complete and trees.n_outputs > 1 and not len(trees.tree_outputs)
    known = (trees.tree_outputs >= 0) & (trees.tree_outputs < trees.n_outputs)
    return len(known) == trees.n_trees and bool(known.all())


def find_fault(arrays: Mapping[str, Array], n_levels: Array, n_outputs: int) -> str | None:
    """What is wrong with the arrays from which `Trees.of` is to make trees, if anything."""
    forms = {name: (array.dtype, array.ndim, array.shape[1:]) for name, array in arrays.items()}
    if forms != _FORMS:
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
    for batch in trees.batches():
        if fault := _fault_in_tests(batch, n_levels) or _fault_in_leaves(batch):
            return fault
    return None
