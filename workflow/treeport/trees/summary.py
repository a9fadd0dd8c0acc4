"""Statistics for every node of one tree, added up from its leaves."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from treeport.trees.compiled import Array, inline, kernel
from treeport.trees.nodes import LEAF, LISTED, Trees, stretches, value_at

_CELLS_AT_ONCE = 1 << 20
_OUT_OF_ROOM = -1


class Summary(NamedTuple):
    """Like a leaf, a node has a value only for the outputs that occur in it, in their order."""

    parent: Array  # the root is its own
    n_children: Array
    depth: Array
    n_rows: Array
    weight: Array
    first: Array  # where the node's stretch of `values` and `outputs` begins
    stop: Array
    values: Array  # class proportions, or mean scores
    outputs: Array
    n_outputs: int

    def values_at(self, nodes: ArrayLike) -> Array:
        """The values of one node or an array of nodes, with a last axis of all the outputs."""
        wanted = np.ravel(nodes)
        if len(wanted) > len(self.first):
            return self.values_at(np.arange(len(self.first))).take(np.asarray(nodes), axis=0)
        counts = self.stop[wanted] - self.first[wanted]
        places = stretches(self.first[wanted], counts)
        table = np.zeros((len(wanted), self.n_outputs))
        table[np.repeat(np.arange(len(wanted)), counts), self.outputs[places]] = self.values[places]
        return table.reshape(*np.shape(nodes), self.n_outputs)

    def answers(self, decide: Callable[[Array], Array]) -> Array:
        """What `decide` makes of each node's outputs. It gets a block of nodes at a time."""
        n_nodes = len(self.first)
        blocks = np.array_split(np.arange(n_nodes), 1 + n_nodes * self.n_outputs // _CELLS_AT_ONCE)
        return np.concatenate([decide(self.values_at(block)) for block in blocks])


@inline
def _merge_children(tree: Trees, summary: Summary, node: int, unread: Array, at: int) -> int:
    """Write the weighted mean of the children's values from `at` on. Returns where it ends."""
    first, weight = np.int64(tree.nodes[node]["child"]), summary.weight[node]
    output = summary.n_outputs
    for child in range(first, first + summary.n_children[node]):
        output = min(output, summary.outputs[unread[child]])
    while output < summary.n_outputs:
        mean, following = 0.0, summary.n_outputs
        for child in range(first, first + summary.n_children[node]):
            place = unread[child]
            if place < summary.stop[child] and summary.outputs[place] == output:
                mean += summary.values[place] * (summary.weight[child] / weight)
                place = unread[child] = place + 1
            if place < summary.stop[child]:
                following = min(following, summary.outputs[place])
        # A class's whole count is restored, so that a cut tree equals one grown that short.
        count = np.rint(mean * weight)
        if len(tree.classes) and abs(count - mean * weight) < 1e-13 * count:
            mean = count / weight
        summary.outputs[at], summary.values[at] = output, mean
        at, output = at + 1, following
    return at


@kernel
def _summarise(tree: Trees, summary: Summary, unread: Array, most: int) -> int:
    """Returns how many values were written, or _OUT_OF_ROOM. No node has more than `most`."""
    parent, n_children, depth = summary.parent, summary.n_children, summary.depth
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        if node["kind"] != LEAF:
            n_children[index] = tree.routes[int(node["threshold"])] if node["kind"] == LISTED else 2
            for child in range(node["child"], node["child"] + n_children[index]):
                parent[child], depth[child] = index, depth[index] + 1
    at = 0
    for index in range(len(tree.nodes) - 1, -1, -1):
        if at + most > len(summary.values):
            return _OUT_OF_ROOM
        leaf, first = tree.leaves[index], tree.nodes[index]["child"]
        summary.first[index] = unread[index] = at
        if leaf["kind"] == LEAF:
            n_rows, weight = np.int64(leaf["rows"]), leaf["weight"]
            place, is_last = np.int64(leaf["value"]), False
            while not is_last:
                summary.outputs[at], summary.values[at], is_last = value_at(tree, place)
                at, place = at + 1, place + 1
        else:
            n_rows, weight = np.int64(0), 0.0
            for child in range(first, first + n_children[index]):
                n_rows += summary.n_rows[child]
                weight += summary.weight[child]
        summary.n_rows[index], summary.weight[index] = n_rows, weight
        if leaf["kind"] != LEAF:
            at = _merge_children(tree, summary, index, unread, at)
        summary.stop[index] = at
    return at


def summarise(tree: Trees) -> Summary:
    n_nodes, most = len(tree.nodes), tree.n_outputs if tree.has_proportions else 1
    parent, n_children, depth, n_rows, first, stop, unread = np.zeros((7, n_nodes), np.int64)
    by_node = parent, n_children, depth, n_rows, np.empty(n_nodes), first, stop
    room = n_nodes * min(most, 16)
    while True:
        values, outputs = np.empty(room), np.empty(room, np.int32)
        used = _summarise(tree, Summary(*by_node, values, outputs, tree.n_outputs), unread, most)
        if used != _OUT_OF_ROOM:
            return Summary(*by_node, values[:used], outputs[:used], tree.n_outputs)
        room *= 4


def sum_of_children(summary: Summary, values: Array) -> Array:
    return np.bincount(summary.parent[1:], values[1:], len(values)).astype(float, copy=False)


@kernel
def _distances_from_parents(summary: Summary, entropy: bool, distances: Array) -> None:
    for node in range(len(distances)):
        parent, place, distance = summary.parent[node], summary.first[node], 0.0
        for above in range(summary.first[parent], summary.stop[parent]):
            own = 0.0
            if place < summary.stop[node] and summary.outputs[place] == summary.outputs[above]:
                own, place = summary.values[place], place + 1
            if not entropy:
                distance += (own - summary.values[above]) * (own - summary.values[above])
            elif own > 0:
                distance += own * math.log2(own / summary.values[above])
        distances[node] = distance


def gains(summary: Summary, entropy: bool) -> Array:
    """Each split's fall in weight times impurity: bits, Gini or squared error. 0 at a leaf."""
    distance = np.empty(len(summary.parent))
    _distances_from_parents(summary, bool(entropy), distance)
    return np.maximum(sum_of_children(summary, summary.weight * distance), 0.0)


def in_safe_unit(summary: Summary) -> tuple[Summary, float]:
    """The summary in a unit whose squares neither overflow nor vanish. That is nearly always 1."""
    exponent = int(np.frexp(np.abs(summary.values).max())[1])
    unit = 2.0 ** (exponent - 1) if abs(exponent) > 300 else 1.0
    return summary._replace(values=summary.values / unit), unit


def impurity_importance(trees: Trees, n_columns: int, entropy: bool) -> Array:
    """Each column's proportion of the gain, averaged over the trees as scikit-learn does."""
    proportions = np.zeros(n_columns)
    for tree in trees.each():
        summary = in_safe_unit(summarise(tree))[0]
        inner = summary.n_children > 0
        totals = np.bincount(tree.nodes["column"][inner], gains(summary, entropy)[inner], n_columns)
        proportions += totals / (totals.sum() or 1)
    return proportions / (proportions.sum() or 1)
