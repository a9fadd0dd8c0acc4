"""Statistics for every node of one tree, added up from its leaves."""

from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, kernel
from treeport.trees.nodes import LEAF, LISTED, Trees


class Summary(NamedTuple):
    parent: Array  # the root is its own
    n_children: Array
    depth: Array
    n_rows: Array
    weight: Array
    value: Array  # nodes x outputs: class shares, or the mean


@kernel
def _summarise(tree: Trees, summary: Summary) -> None:
    parent, n_children, depth, n_rows, weight, value = summary
    for index in range(len(tree.nodes)):
        node = tree.nodes[index]
        if node["kind"] != LEAF:
            n_children[index] = tree.routes[int(node["threshold"])] if node["kind"] == LISTED else 2
            for child in range(node["child"], node["child"] + n_children[index]):
                parent[child], depth[child] = index, depth[index] + 1
    for index in range(len(tree.nodes) - 1, -1, -1):
        leaf, first = tree.leaves[index], tree.nodes[index]["child"]
        if leaf["kind"] == LEAF:
            n_rows[index], weight[index] = leaf["rows"], leaf["weight"]
            for output in range(value.shape[1]):
                value[index, output] = tree.outputs[leaf["output"], output]
            continue
        for child in range(first, first + n_children[index]):
            n_rows[index] += n_rows[child]
            weight[index] += weight[child]
        for output in range(value.shape[1]):
            mean = 0.0
            for child in range(first, first + n_children[index]):
                mean += value[child, output] * (weight[child] / weight[index])
            # A class's whole count is restored, so that a cut tree equals one grown that short.
            count = np.rint(mean * weight[index])
            if value.shape[1] > 1 and abs(count - mean * weight[index]) < 1e-13 * count:
                mean = count / weight[index]
            value[index, output] = mean


def summarise(tree: Trees) -> Summary:
    n_nodes = len(tree.nodes)
    parent, n_children, depth, n_rows = np.zeros((4, n_nodes), np.int64)
    value = np.empty((n_nodes, tree.n_outputs))
    summary = Summary(parent, n_children, depth, n_rows, np.zeros(n_nodes), value)
    _summarise(tree, summary)
    return summary


def sum_of_children(summary: Summary, values: Array) -> Array:
    return np.bincount(summary.parent[1:], values[1:], len(values)).astype(float, copy=False)


def gains(summary: Summary, entropy: bool) -> Array:
    """Each split's fall in weight times impurity: bits, Gini or squared error. 0 at a leaf."""
    own, parents = summary.value, summary.value[summary.parent]
    if entropy:
        ratio = np.divide(own, parents, out=np.ones_like(own), where=own > 0)
        distance = (own * np.log2(ratio)).sum(axis=1)
    else:
        with np.errstate(over="ignore"):
            distance = np.square(own - parents).sum(axis=1)
    return np.maximum(sum_of_children(summary, summary.weight * distance), 0.0)


def in_safe_unit(summary: Summary) -> tuple[Summary, float]:
    """The summary in a unit whose squares neither overflow nor vanish. That is nearly always 1."""
    exponent = int(np.frexp(np.abs(summary.value).max())[1])
    unit = 2.0 ** (exponent - 1) if abs(exponent) > 300 else 1.0
    return summary._replace(value=summary.value / unit), unit


def impurity_importance(trees: Trees, n_columns: int, entropy: bool) -> Array:
    """Each column's share of the gain, averaged over the trees as scikit-learn does."""
    shares = np.zeros(n_columns)
    for tree in trees.each():
        summary = in_safe_unit(summarise(tree))[0]
        inner = summary.n_children > 0
        totals = np.bincount(tree.nodes["column"][inner], gains(summary, entropy)[inner], n_columns)
        shares += totals / (totals.sum() or 1)
    return shares / (shares.sum() or 1)
