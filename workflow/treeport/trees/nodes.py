"""The flat node table that holds every kind of tree and forest."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from treeport.trees.compiled import Array, frozen, inline

# What a node tests, and what its `threshold` field then holds.
LEAF = 0
MISSING_LEFT = 1  # a number: `<= threshold` goes to the first child, as does a missing value
MISSING_RIGHT = 2  # the same, but a missing value goes to the second child
SUBSET = 3  # a category: where its entry starts in `routes`
LISTED = 4  # the same, for more than two children or very many categories

# A SUBSET's entry: the number of its last bit, then 32 bits to a word. A rank's bit is set if it
# goes to the second child, and the last bit stands for every higher rank too.
MOST_SUBSET_LEVELS = 500
# A LISTED entry: children, default child, number of ranks, the sorted ranks, their children.
ROUTE_HEADER = 3
# The code of a category that training never saw. Known ones count from 0, and NaN is missing.
UNSEEN = float(2**31 - 2)

# A node's children are contiguous, start at `child` and come after it in the table.
NODE = np.dtype([("threshold", "<f8"), ("child", "<u4"), ("column", "<u4"), ("kind", "u1")])
# A leaf has no test, so the same 17 bytes say what it holds. `value` is its place in `values`.
# Inner nodes store no statistics: `summary` adds them up from the leaves when they are wanted.
LEAF_NODE = np.dtype([("weight", "<f8"), ("value", "<u4"), ("rows", "<u4"), ("kind", "u1")])
# The class that a proportion belongs to, and whether it is the last of its leaf.
CLASS = np.dtype([("label", "<u4"), ("is_last", "u1")])
NO_CLASSES = np.empty(0, CLASS)
_BATCH_SIZE = 1 << 15  # in nodes and values


class Trees(NamedTuple):
    """One or more trees, end to end. Every index counts from the start of its own tree.

    Their leaves all hold one of two things:

    - Proportions, which sum to 1: one for each class that the leaf has, in the classes' order.
      The pure leaves of one class can point to the same value.
    - A score, such as a mean: any one number. All of a tree's scores add to the same output.
    """

    nodes: Array
    leaves: Array  # `nodes`, viewed as LEAF_NODE
    values: Array
    classes: Array  # a CLASS for each value; empty for scores
    routes: Array
    starts: Array  # where each tree begins in nodes, values and routes, and a row for the end
    tree_outputs: Array  # the output that each tree's scores add to; empty for proportions
    n_outputs: int

    @classmethod
    def of(
        cls,
        nodes: Array,
        values: Array,
        classes: Array,
        routes: Array,
        tree_outputs: ArrayLike,
        n_outputs: int,
        starts: Array | None = None,
    ) -> "Trees":
        """Without `starts`, the arrays hold one tree."""
        if starts is None:
            starts = np.array([(0, 0, 0), (len(nodes), len(values), len(routes))])
        nodes = frozen(nodes, NODE)
        return cls(
            nodes,
            nodes.view(LEAF_NODE),
            frozen(values, np.float64),
            frozen(classes, CLASS),
            frozen(routes, np.int32),
            frozen(starts, np.int64),
            frozen(tree_outputs, np.int64),
            int(n_outputs),
        )

    @classmethod
    def of_scores(
        cls, nodes: Array, scores: Array, routes: Array, output: int = 0, n_outputs: int = 1
    ) -> "Trees":
        """One tree that adds to one of a model's outputs, and costs the others nothing."""
        return cls.of(nodes, scores, NO_CLASSES, routes, [output], n_outputs)

    @classmethod
    def join(cls, parts: Iterable["Trees"]) -> "Trees":
        """A bytearray grows in place, so parts that are made in turn are never held twice."""
        nodes, values, classes, routes = (bytearray() for _ in range(4))
        starts, outputs = [np.zeros((1, 3), np.int64)], []
        for part in parts:
            nodes += part.nodes.view(np.uint8).data
            values += part.values.data
            classes += part.classes.view(np.uint8).data
            routes += part.routes.data
            starts.append(starts[-1][-1] + part.starts[1:])
            outputs.append(part.tree_outputs)
        return cls.of(
            np.frombuffer(nodes, NODE),
            np.frombuffer(values),
            np.frombuffer(classes, CLASS),
            np.frombuffer(routes, np.int32),
            np.concatenate(outputs),
            part.n_outputs,
            np.concatenate(starts),
        )

    @property
    def n_trees(self) -> int:
        return len(self.starts) - 1

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["kind"] == LEAF))

    @property
    def has_proportions(self) -> bool:
        return len(self.classes) > 0

    def part(self, first: int, stop: int) -> "Trees":
        """The trees from `first` up to `stop`, without a copy."""
        nodes, values, routes = map(slice, self.starts[first], self.starts[stop])
        return Trees(
            self.nodes[nodes],
            self.leaves[nodes],
            self.values[values],
            self.classes[values],
            self.routes[routes],
            frozen(self.starts[first : stop + 1] - self.starts[first], np.int64),
            self.tree_outputs[first:stop],
            self.n_outputs,
        )

    def each(self) -> list["Trees"]:
        if self.n_trees == 1:
            return [self]
        return [self.part(index, index + 1) for index in range(self.n_trees)]

    def batches(self) -> list["Trees"]:
        """Many small trees or one large one at a time, for work that needs memory by the node."""
        numbers = self.starts[:-1, :2].sum(axis=1) // _BATCH_SIZE
        firsts = np.unique(numbers, return_index=True)[1]
        return [self.part(first, stop) for first, stop in pairwise([*firsts, self.n_trees])]

    def tree_of_nodes(self) -> Array:
        return np.repeat(np.arange(self.n_trees), np.diff(self.starts[:, 0]))

    def __reduce__(self) -> tuple[object, ...]:
        return Trees.of, tuple(getattr(self, name) for name in STORED)


# The fields from which `Trees.of` makes the same trees again.
STORED = ("nodes", "values", "classes", "routes", "tree_outputs", "n_outputs", "starts")


@inline
def tree_at(trees: Trees, index: int) -> Trees:
    start, stop = trees.starts[index], trees.starts[index + 1]
    return Trees(
        trees.nodes[start[0] : stop[0]],
        trees.leaves[start[0] : stop[0]],
        trees.values[start[1] : stop[1]],
        trees.classes[start[1] : stop[1]],
        trees.routes[start[2] : stop[2]],
        trees.starts,
        trees.tree_outputs[index:],
        trees.n_outputs,
    )


@inline
def value_at(tree: Trees, index: int | np.int64) -> tuple[int, float, bool]:
    """The output that a leaf's value adds to, the value, and whether the leaf has no more."""
    at = np.uint32(index)  # unsigned, to spare the check for a negative index
    if len(tree.classes):
        return tree.classes[at]["label"], tree.values[at], tree.classes[at]["is_last"] != 0
    return np.uint32(tree.tree_outputs[0]), tree.values[at], True  # type: ignore[return-value]


@inline
def midpoint(low: float, high: float) -> float:
    """The threshold between two neighbouring values: `low` goes left of it, and `high` right."""
    middle = low / 2 + high / 2  # halved first, so that it cannot overflow
    return middle if (low <= middle) & (middle < high) else low


def classes_of(labels: Array, counts: Array) -> Array:
    """The `classes` of leaves that have `counts` of these labels each."""
    classes = np.zeros(len(labels), CLASS)
    classes["label"] = labels
    classes["is_last"][np.cumsum(counts) - 1] = True
    return classes


def aranges(starts: Array, lengths: Array) -> Array:
    """`np.arange(start, start + length)` for each start and length, concatenated."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
