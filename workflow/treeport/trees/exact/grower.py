"""Grows a tree or a forest on encoded rows."""

import math
import threading

import numpy as np

from treeport.trees.compiled import frozen
from treeport.trees.encode import Encoded
from treeport.trees.exact.grow_tree import OUT_OF_ROUTES, Room, grow_tree
from treeport.trees.exact.workspace import Rules, allocate
from treeport.trees.nodes import CLASS, LEAF_NODE, NODE, Collector, Trees
from treeport.trees.sampling import Sampler
from treeport.trees.threads import in_order, slices, useful_threads

# Targets are brought near 2 ** 200, exactly, so that squares neither overflow nor vanish.
_TARGET_EXPONENT = 200
_ROWS_PER_TASK = 50_000


class Grower(threading.local):
    """Grows trees on one table. Each thread gets memory of its own, and reuses it."""

    def __init__(self, data: Encoded) -> None:
        self._exponent = 0
        if not data.n_classes:
            self._exponent = _TARGET_EXPONENT - math.frexp(np.abs(data.target).max())[1]
            data = data._replace(target=frozen(np.ldexp(data.target, self._exponent), np.float64))
        self._data, self._work = data, allocate(data)
        n_rows, k = len(data.target), data.n_classes
        nodes = np.empty(2 * n_rows, NODE)
        # A leaf has no more classes than rows. The grower writes one value ahead.
        values = np.empty(k + n_rows + 1)
        classes = np.empty(len(values) if k else 0, CLASS)
        values[:k] = classes["is_last"][:k] = 1
        classes["label"][:k] = np.arange(k)
        routes = np.empty(8 * n_rows, np.int32)
        self._room = Room(nodes, nodes.view(LEAF_NODE), values, classes, routes)

    def _add_tree(self, collector: Collector, sampler: Sampler, rules: Rules, index: int) -> None:
        weights, room = sampler.for_tree(index, self._data), self._room
        sizes = grow_tree(self._data, weights, rules, sampler.seed, index, self._work, room)
        if sizes[2] == OUT_OF_ROUTES:
            self._room = room._replace(routes=np.empty(4 * len(room.routes), np.int32))
            return self._add_tree(collector, sampler, rules, index)
        n_nodes, n_values, n_routes = sizes
        values, classes = room.values[:n_values], room.classes[:n_values]
        if not self._data.n_classes:
            values = np.ldexp(values, -self._exponent)
            collector.tree_outputs.append(0)
        return collector.add(room.nodes[:n_nodes], values, classes, room.routes[:n_routes], [sizes])

    def grow(
        self, sampler: Sampler, rules: Rules, indexes: range = range(1), threads: int = 1
    ) -> Trees:
        """Grow the trees that have these indexes in the forest."""
        if rules.min_gain and self._exponent:
            with np.errstate(over="ignore"):
                rules = rules._replace(min_gain=float(np.ldexp(rules.min_gain, 2 * self._exponent)))

        def grow_some(some: range) -> Trees:
            collector = Collector()
            for index in some:
                self._add_tree(collector, sampler, rules, index)
            return collector.trees(self._data.n_classes or 1)

        if len(indexes) == 1:
            return grow_some(indexes)
        total_rows = len(indexes) * len(sampler.weights)
        threads = useful_threads(threads, 20 * total_rows)
        parts = slices(len(indexes), threads * (1 + total_rows // (threads * _ROWS_PER_TASK)))
        return Trees.join(in_order(grow_some, [indexes[part] for part in parts], threads))
