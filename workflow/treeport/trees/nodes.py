"""The flat node table that holds every kind of tree and forest."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen

# What a node tests, and what its `threshold` field then holds.
LEAF = 0
GAPS_LEFT = 1  # a number: `<= threshold` goes to the first child, and so does a gap
GAPS_RIGHT = 2  # the same, but a gap goes to the second child
SUBSET = 3  # a category: where its entry starts in `routes`
LISTED = 4  # the same, for more than two children or very many categories

# A SUBSET's entry: the number of its last bit, then 32 bits to a word. A rank's bit is set if it
# goes to the second child, and the last bit stands for every higher rank too.
MOST_SUBSET_LEVELS = 500
# A LISTED entry: children, default child, number of ranks, the sorted ranks, their children.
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
        cls,
        nodes: Array,
        outputs: Array,
        routes: Array,
        starts: Array | None = None,
    ) -> "Trees":
        if starts is None:
            starts = np.array([(0, 0, 0), (len(nodes), len(outputs), len(routes))])
        nodes = frozen(nodes, NODE)
        return cls(
            nodes,
            nodes.view(LEAF_NODE),
            frozen(outputs, np.float64),
            frozen(routes, np.int32),
            frozen(starts, np.int64),
        )

    @classmethod
    def join(cls, parts: Iterable["Trees"]) -> "Trees":
        collector = Collector()
        for part in parts:
            collector.add(part.nodes, part.outputs, part.routes, part.starts[1:].tolist())
        return collector.trees()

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


class Collector:
    """Gathers trees end to end. A bytearray grows in place, so a forest is never held twice."""

    def __init__(self) -> None:
        self._nodes, self._outputs, self._routes = bytearray(), bytearray(), bytearray()
        self._starts = [(0, 0, 0)]

    def add(
        self, nodes: Array, outputs: Array, routes: Array, ends: Iterable[Sequence[int]]
    ) -> None:
        self._nodes += nodes.view(np.uint8).data
        self._outputs += outputs.data
        self._routes += routes.data
        node, output, route = self._starts[-1]
        self._starts += [(node + end[0], output + end[1], route + end[2]) for end in ends]

    def trees(self) -> Trees:
        outputs = np.frombuffer(self._outputs).reshape(self._starts[-1][1], -1)
        nodes, routes = np.frombuffer(self._nodes, NODE), np.frombuffer(self._routes, np.int32)
        return Trees.of(nodes, outputs, routes, np.array(self._starts))
