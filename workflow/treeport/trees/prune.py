"""Pre-, post- and cost-complexity pruning: each marks nodes as stops, which `cut` makes leaves."""

import heapq

import numpy as np

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.nodes import LEAF, LEAF_NODE, NO_CLASSES, Trees, aranges, classes_of
from treeport.trees.summary import Summary, sum_of_children

ROUNDING = 1e-10  # errors and alphas this close, relatively, are equal
_NONE = -1


@kernel
def _ends(parent: Array, stops: Array, ends: Array) -> None:
    for variant in range(len(stops)):
        ends[variant, 0] = 0
        for node in range(1, len(parent)):
            above = ends[variant, parent[node]]
            ends[variant, node] = above if stops[variant, above] else node


def ends_of(summary: Summary, stops: Array) -> Array:
    """For each row of `stops` and each node: the first stop above the node, or else the node."""
    ends = np.empty(stops.shape, np.int64)
    _ends(summary.parent, frozen(stops, np.bool_), ends)
    return ends


@kernel
def _add_at_ends(
    summary: Summary, stops: Array, ends: Array, leaves: Array, sums: Array, n_leaves: Array
) -> None:
    for variant in range(len(stops)):
        for node in range(len(summary.parent)):
            n_leaves[variant] += stops[variant, node] & (ends[variant, node] == node)
        for row in range(len(leaves)):
            end = ends[variant, leaves[row]]
            for index in range(summary.first[end], summary.stop[end]):
                sums[variant, row, summary.outputs[index]] += summary.values[index]


def add_cut_predictions(
    summary: Summary, stops: Array, leaves: Array, sums: Array, n_leaves: Array
) -> None:
    """For each row of `stops`: add what the tree, cut there, gives the rows in these `leaves`.

    `sums` is variants x rows x outputs. `n_leaves` gains each cut tree's number of leaves.
    """
    _add_at_ends(summary, frozen(stops, np.bool_), ends_of(summary, stops), leaves, sums, n_leaves)


def kept_nodes(summary: Summary, stop: Array) -> Array:
    return ends_of(summary, stop[None])[0] == np.arange(len(stop))


def cut(tree: Trees, summary: Summary, stop: Array) -> Trees:
    """The tree with a leaf at each stop. A new leaf predicts from its training rows."""
    kept = kept_nodes(summary, stop)
    nodes = tree.nodes[kept]
    is_leaf = (stop | (summary.n_children == 0))[kept]
    nodes["child"][~is_leaf] = (np.cumsum(kept) - 1)[nodes["child"][~is_leaf]]
    leaves, sources = nodes.view(LEAF_NODE), np.flatnonzero(kept)[is_leaf]
    leaves["kind"][is_leaf] = LEAF
    leaves["weight"][is_leaf] = summary.weight[sources]
    leaves["rows"][is_leaf] = summary.n_rows[sources]
    counts = summary.stop[sources] - summary.first[sources]
    leaves["value"][is_leaf] = np.cumsum(counts) - counts
    indices = aranges(summary.first[sources], counts)
    classes = classes_of(summary.outputs[indices], counts) if tree.has_proportions else NO_CLASSES
    values = summary.values[indices]
    return Trees.of(nodes, values, classes, tree.routes, tree.tree_outputs, tree.n_outputs)


@kernel
def _add_errors(
    parent: Array,
    guess: Array,
    leaves: Array,
    target: Array,
    weights: Array,
    squared: bool,
    errors: Array,
) -> None:
    for row in range(len(leaves)):
        node = np.int64(leaves[row])
        while True:
            miss = target[row] - guess[node]
            errors[node] += weights[row] * (miss * miss if squared else miss != 0)
            if node == 0:
                break
            node = parent[node]


def node_errors(
    summary: Summary, guess: Array, leaves: Array, target: Array, weights: Array
) -> Array:
    """Each node's weighted error on the rows that reach it, were it a leaf that gave `guess`."""
    squared = summary.n_outputs == 1
    errors = np.zeros(len(guess))
    guess, target, weights = (frozen(values, np.float64) for values in (guess, target, weights))
    _add_errors(summary.parent, guess, leaves, target, weights, squared, errors)
    return errors


def pre_stops(summary: Summary, errors: Array) -> Array:
    """Stop where a split, taken alone, is not strictly better."""
    return sum_of_children(summary, errors) >= errors * (1 - ROUNDING)


@kernel
def _post_stops(summary: Summary, errors: Array, below: Array, stop: Array) -> None:
    for node in range(len(errors) - 1, -1, -1):
        stop[node] = summary.n_children[node] == 0 or below[node] >= errors[node] * (1 - ROUNDING)
        below[summary.parent[node]] += errors[node] if stop[node] else below[node]


def post_stops(summary: Summary, errors: Array) -> Array:
    """From the bottom up, stop where a leaf is no worse than what is left of the subtree."""
    stop = np.empty(len(errors), np.bool_)
    _post_stops(summary, errors, np.zeros(len(errors)), stop)
    return stop


@inline
def _merge(key: Array, links: Array, first: int, second: int) -> int:
    """Merge two skew heaps, the highest key on top."""
    top = tail = _NONE
    while first != _NONE or second != _NONE:
        if first == _NONE or (second != _NONE and key[second] > key[first]):
            first, second = second, first
        if tail == _NONE:
            top = first
        else:
            links[tail, 0] = first
        if second == _NONE:
            break
        tail, first = first, links[first, 1]
        links[tail, 1] = links[tail, 0]
    return top


@kernel
def _weakest_links(
    summary: Summary, stop: Array, pooled: Array, links: Array, alpha: Array
) -> None:
    # From the bottom up, a node pools with each block below it that is stronger than itself: such
    # a block cannot fall before the node does. That gives the whole path in n log n steps.
    gain, extra_leaves, blocks_below = pooled[0], pooled[1], links[:, 2]
    for node in range(len(alpha) - 1, -1, -1):
        if stop[node] or summary.n_children[node] == 0:
            continue
        extra_leaves[node], heap = summary.n_children[node] - 1, blocks_below[node]
        while heap != _NONE and alpha[heap] >= gain[node] / extra_leaves[node]:
            gain[node] += gain[heap]
            extra_leaves[node] += extra_leaves[heap]
            heap = _merge(alpha, links, links[heap, 0], links[heap, 1])
        alpha[node] = gain[node] / extra_leaves[node]
        heap, parent = _merge(alpha, links, heap, node), summary.parent[node]
        if node:
            blocks_below[parent] = _merge(alpha, links, blocks_below[parent], heap)
    for node in range(1, len(alpha)):
        alpha[node] = min(alpha[node], alpha[summary.parent[node]])


def collapse_alphas(summary: Summary, gain: Array, stop: Array) -> Array:
    """The `ccp_alpha` from which each node no longer splits. -inf if it does not split now."""
    pooled = np.stack([gain / summary.weight[0], np.zeros(len(gain))])
    alpha = np.full(len(gain), -np.inf)
    _weakest_links(summary, frozen(stop, np.bool_), pooled, np.full((len(gain), 3), _NONE), alpha)
    return alpha


def alpha_stops(collapse: Array, alpha: float) -> Array:
    """As in scikit-learn, an alpha of 0 prunes nothing, not even a split that gains nothing."""
    return collapse <= (alpha * (1 + ROUNDING) if alpha > 0 else -np.inf)


def along_path(summary: Summary, collapse: Array, values: Array, alphas: Array) -> Array:
    """For each alpha, `values` summed over the leaves of the tree that it leaves."""
    order = np.argsort(collapse, kind="stable")
    change = np.where(summary.n_children > 0, values - sum_of_children(summary, values), values)
    limits = np.where(alphas > 0, alphas * (1 + ROUNDING), -1)
    fallen = np.searchsorted(collapse[order], limits, "right")
    return np.cumsum(change[order])[fallen - 1]


def best_first_stops(tree: Trees, summary: Summary, gain: Array, stop: Array, most: int) -> Array:
    """Keep the splits that growth by highest gain would make before it has `most` leaves."""
    stops, n_leaves = np.ones(len(gain), np.bool_), 1
    # Rounded, so that equal gains are taken in the order of the table.
    mantissa, exponent = np.frexp(gain)
    priority = -np.ldexp(mantissa.round(10), exponent)
    frontier, children = [(priority.item(0), 0)], tree.nodes["child"]
    while frontier and n_leaves < most:
        node = heapq.heappop(frontier)[1]
        n_children, first = summary.n_children.item(node), children.item(node)
        if n_children and not stop[node] and n_leaves + n_children - 1 <= most:
            stops[node], n_leaves = False, n_leaves + n_children - 1
            for child in range(first, first + n_children):
                heapq.heappush(frontier, (priority.item(child), child))
    return stops
