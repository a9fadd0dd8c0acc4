"""Statistics for every node, added up from the leaves, and the impurity importance."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from treeport.trees.compiled import Array, frozen, inline, kernel
from treeport.trees.nodes import LEAF, LISTED, Trees, aranges, tree_at, value_at

_CELLS_AT_ONCE = 1 << 20
_OUT_OF_ROOM = -1


class Summary(NamedTuple):
    """Each node's position, size and values. Nodes are numbered through all the trees.

    Like a leaf, a node has a value only for the outputs that occur in it, in their order.
    """

    parent: Array  # a root is its own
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
        indices = aranges(self.first[wanted], counts)
        table = np.zeros((len(wanted), self.n_outputs))
        rows = np.repeat(np.arange(len(wanted)), counts)
        table[rows, self.outputs[indices]] = self.values[indices]
        return table.reshape(*np.shape(nodes), self.n_outputs)

    def answers(self, decide: Callable[[Array], Array]) -> Array:
        """What `decide` makes of each node's outputs. It gets a block of nodes at a time."""
        n_nodes = len(self.first)
        blocks = np.array_split(np.arange(n_nodes), 1 + n_nodes * self.n_outputs // _CELLS_AT_ONCE)
        return np.concatenate([decide(self.values_at(block)) for block in blocks])


@inline
def _merge_children(
    tree: Trees, summary: Summary, node: int, first: int, unread: Array, at: int
) -> int:
    """Write the weighted mean of the children's values from `at` on. Returns where it ends."""
    weight, output = summary.weight[node], summary.n_outputs
    for child in range(first, first + summary.n_children[node]):
        output = min(output, summary.outputs[unread[child]])
    while output < summary.n_outputs:
        mean, following = 0.0, summary.n_outputs
        for child in range(first, first + summary.n_children[node]):
            index = unread[child]
            if index < summary.stop[child] and summary.outputs[index] == output:
                mean += summary.values[index] * (summary.weight[child] / weight)
                index = unread[child] = index + 1
            if index < summary.stop[child]:
                following = min(following, summary.outputs[index])
        # A class's whole count is restored, so that a cut tree equals one grown that short.
        count = np.rint(mean * weight)
        if len(tree.classes) and abs(count - mean * weight) < 1e-13 * count:
            mean = count / weight
        summary.outputs[at], summary.values[at] = output, mean
        at, output = at + 1, following
    return at


@kernel
def _summarise(trees: Trees, summary: Summary, unread: Array, most: int) -> int:
    """Returns how many values were written, or _OUT_OF_ROOM. No node has more than `most`."""
    parent, n_children, depth, at = summary.parent, summary.n_children, summary.depth, 0
    for number in range(len(trees.starts) - 1):
        tree, root = tree_at(trees, number), trees.starts[number, 0]
        parent[root], stop = root, root + len(tree.nodes)
        for index in range(root, stop):
            node = trees.nodes[index]
            if node["kind"] != LEAF:
                count = tree.routes[int(node["threshold"])] if node["kind"] == LISTED else 2
                n_children[index], first = count, root + node["child"]
                for child in range(first, first + count):
                    parent[child], depth[child] = index, depth[index] + 1
        for index in range(stop - 1, root - 1, -1):
            if at + most > len(summary.values):
                return _OUT_OF_ROOM
            leaf, first = trees.leaves[index], root + trees.nodes[index]["child"]
            summary.first[index] = unread[index] = at
            if leaf["kind"] == LEAF:
                summary.n_rows[index], summary.weight[index] = leaf["rows"], leaf["weight"]
                position, is_last = np.int64(leaf["value"]), False
                while not is_last:
                    summary.outputs[at], summary.values[at], is_last = value_at(tree, position)
                    at, position = at + 1, position + 1
            else:
                summary.n_rows[index], summary.weight[index] = 0, 0.0
                for child in range(first, first + n_children[index]):
                    summary.n_rows[index] += summary.n_rows[child]
                    summary.weight[index] += summary.weight[child]
                at = _merge_children(tree, summary, index, first, unread, at)
            summary.stop[index] = at
    return at


def summarise(trees: Trees) -> Summary:
    n_nodes, most = len(trees.nodes), trees.n_outputs if trees.has_proportions else 1
    parent, n_children, depth, n_rows, first, stop, unread = np.zeros((7, n_nodes), np.int64)
    by_node = parent, n_children, depth, n_rows, np.empty(n_nodes), first, stop
    room = n_nodes * min(most, 16)
    while True:
        values, outputs = np.empty(room), np.empty(room, np.int32)
        used = _summarise(trees, Summary(*by_node, values, outputs, trees.n_outputs), unread, most)
        if used != _OUT_OF_ROOM:
            return Summary(*by_node, values[:used], outputs[:used], trees.n_outputs)
        room *= 4


def sum_of_children(summary: Summary, values: Array) -> Array:
    below_roots = np.where(summary.depth > 0, values, 0.0)
    return np.bincount(summary.parent, below_roots, len(values))


@kernel
def _distances_from_parents(summary: Summary, entropy: bool, distances: Array) -> None:
    for node in range(len(distances)):
        parent, index, distance = summary.parent[node], summary.first[node], 0.0
        for above in range(summary.first[parent], summary.stop[parent]):
            value = 0.0
            if index < summary.stop[node] and summary.outputs[index] == summary.outputs[above]:
                value, index = summary.values[index], index + 1
            if not entropy:
                distance += (value - summary.values[above]) * (value - summary.values[above])
            elif value > 0:
                distance += value * math.log2(value / summary.values[above])
        distances[node] = distance


def gains(summary: Summary, entropy: bool) -> Array:
    """Each split's fall in weight times impurity: bits, Gini or squared error. 0 at a leaf."""
    distance = np.empty(len(summary.parent))
    _distances_from_parents(summary, bool(entropy), distance)
    return np.maximum(sum_of_children(summary, summary.weight * distance), 0.0)


def _safe_unit(largest: Array) -> Array:
    """A unit in which squares neither overflow nor vanish. That is nearly always 1."""
    exponent = np.frexp(largest)[1]
    return np.where(np.abs(exponent) > 300, np.ldexp(1.0, exponent - 1), 1.0)


def in_safe_unit(summary: Summary) -> tuple[Summary, float]:
    unit = float(_safe_unit(np.abs(summary.values).max()))
    return summary._replace(values=summary.values / unit), unit


def _in_safe_units(trees: Trees, alike: bool) -> Trees:
    """With `alike`, each tree has its own unit. A lone leaf has no say in a common one."""
    if trees.has_proportions:
        return trees
    sizes = np.diff(trees.starts, axis=0)
    values = np.where(np.repeat(sizes[:, 0] > 1, sizes[:, 1]), trees.values, 0.0)
    largest = np.maximum.reduceat(np.abs(values), trees.starts[:-1, 1])
    units = np.repeat(_safe_unit(largest), sizes[:, 1]) if alike else _safe_unit(largest.max())
    return trees._replace(values=frozen(values / units, np.float64))


def impurity_importance(trees: Trees, n_columns: int, entropy: bool, alike: bool = True) -> Array:
    """Each column's proportion of the gain. With `alike`, it is averaged over the trees."""
    sums = np.zeros(n_columns)
    for batch in _in_safe_units(trees, alike).batches():
        summary = summarise(batch)
        gain = gains(summary, entropy)
        useful = np.flatnonzero(gain)
        gain, tree_of = gain[useful], batch.tree_of_nodes()[useful]
        if alike:
            gain /= np.bincount(tree_of, gain)[tree_of]
        sums += np.bincount(batch.nodes["column"][useful], gain, n_columns)
    return sums / (sums.sum() or 1)
