"""The flat node table that holds every kind of tree and forest."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen

# What a node tests, and what its `threshold` field then holds.
LEAF = 0
GAPS_LEFT = 1  # a number: `<= threshold` goes to the first child, and so does a gap
GAPS_RIGHT = 2  # the same, but a gap goes to the second child
SUBSET = 3  # a category: a bit mask of the ranks that go to the second child
LISTED = 4  # a category: where its entry starts in `routes`

# A float64 holds 53 bits exactly. The last one stands for every rank that is higher.
LAST_MASK_BIT = 52
# An entry of `routes`: children, default child, number of ranks, the sorted ranks, their children.
ROUTE_HEADER = 3
# The code of a category that training never saw. Known ones count from 0, and a gap is NaN.
UNSEEN = float(2**31 - 2)

# A node's children are contiguous, start at `child` and come after it in the table.
NODE = np.dtype([("threshold", "<f8"), ("child", "<u4"), ("column", "<u4"), ("kind", "u1")])
# A leaf has no test, so the same 17 bytes say what it holds. `output` is a row of `outputs`.
# Inner nodes store no statistics: `summary` adds them up from the leaves when they are wanted.
LEAF_NODE = np.dtype([("weight", "<f8"), ("output", "<u4"), ("rows", "<u4"), ("kind", "u1")])


class Trees(NamedTuple):
    """One or more trees, end to end. Every index counts from the start of its own tree."""

    nodes: Array
    leaves: Array  # `nodes`, viewed as LEAF_NODE
    outputs: Array  # class shares, or a mean; the pure leaves of one class share a row
    routes: Array
    starts: Array  # where each tree begins in nodes, outputs and routes, and a row for the end

    @classmethod
    def of(
        cls, nodes: Array, outputs: Array, routes: Array, starts: Array | None = None
    ) -> "Trees":
        if starts is None:
            starts = np.array([(0, 0, 0), (len(nodes), len(outputs), len(routes))])
        nodes = frozen(nodes, NODE).view(NODE)
        return cls(
            nodes,
            nodes.view(LEAF_NODE),
            frozen(outputs, np.float64),
            frozen(routes, np.int32),
            frozen(starts, np.int64),
        )

    @classmethod
    def join(cls, parts: Iterable["Trees"]) -> "Trees":
        # A bytearray grows in place, so a large forest is never held twice.
        nodes, outputs, routes = bytearray(), bytearray(), bytearray()
        starts = [np.zeros((1, 3), np.int64)]
        for part in parts:
            nodes += part.nodes.view(np.uint8).data
            outputs += part.outputs.data
            routes += part.routes.data
            starts.append(starts[-1][-1] + part.starts[1:])
        return cls.of(
            np.frombuffer(nodes, NODE),
            np.frombuffer(outputs).reshape(-1, part.n_outputs),
            np.frombuffer(routes, np.int32),
            np.concatenate(starts),
        )

    @property
    def n_trees(self) -> int:
        return len(self.starts) - 1

    @property
    def n_outputs(self) -> int:
        return self.outputs.shape[1]

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes["kind"] == LEAF))

    def part(self, first: int, stop: int) -> "Trees":
        """The trees from `first` up to `stop`, without a copy."""
        nodes, outputs, routes = map(slice, self.starts[first], self.starts[stop])
        starts = self.starts[first : stop + 1] - self.starts[first]
        return Trees.of(self.nodes[nodes], self.outputs[outputs], self.routes[routes], starts)

    def each(self) -> list["Trees"]:
        if self.n_trees == 1:
            return [self]
        return [self.part(index, index + 1) for index in range(self.n_trees)]

    def __reduce__(self) -> tuple[object, ...]:
        return Trees.of, (self.nodes, self.outputs, self.routes, self.starts)
