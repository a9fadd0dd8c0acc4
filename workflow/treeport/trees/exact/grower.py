"""Grows a tree or a forest on encoded rows."""

import math
import threading

import numpy as np

from treeport.progress import counted
from treeport.trees.compiled import frozen
from treeport.trees.encode import Encoded
from treeport.trees.exact.grow_tree import TreeBuffers, grow_trees
from treeport.trees.exact.workspace import GrowerParams, allocate
from treeport.trees.nodes import CLASS, LEAF_NODE, NODE, Trees
from treeport.trees.sampling import Sampler
from treeport.trees.threads import in_order, slices, useful_threads

# Targets are brought near 2 ** 200, exactly, so that squares neither overflow nor vanish.
_TARGET_EXPONENT = 200
_ROWS_PER_TASK = 150_000


class Grower(threading.local):
    """Grows trees on one table. Each thread gets memory of its own, and reuses it."""

    def __init__(self, data: Encoded) -> None:
        self._exponent = 0
        if not data.n_classes:
            self._exponent = _TARGET_EXPONENT - math.frexp(np.abs(data.target).max())[1]
            data = data._replace(target=frozen(np.ldexp(data.target, self._exponent), np.float64))
        self._data, self._work = data, allocate(data)
        self._routes_per_row = 8 if data.n_levels.any() else 0
        self._buffers, self._capacity = self._new_buffers(1), 1

    def _new_buffers(self, n_trees: int) -> TreeBuffers:
        """Buffers for the largest possible trees. Pages that are never touched cost nothing."""
        n_rows, n_classes = n_trees * len(self._data.target), self._data.n_classes
        nodes = np.empty(2 * n_rows, NODE)
        # A leaf has no more classes than rows. The grower writes one value ahead.
        values = np.empty(n_trees * n_classes + n_rows + 1)
        classes = np.empty(len(values) if n_classes else 0, CLASS)
        routes = np.empty(self._routes_per_row * n_rows, np.int32)
        return TreeBuffers(nodes, nodes.view(LEAF_NODE), values, classes, routes)

    def _grow_some(self, sampler: Sampler, params: GrowerParams, some: range) -> Trees:
        if len(some) > self._capacity:
            self._buffers, self._capacity = self._new_buffers(len(some)), len(some)
        data, starts = self._data, np.zeros((len(some) + 1, 3), np.int64)
        samples, seed = sampler.for_trees(some, data), sampler.seed
        while not grow_trees(
            data, samples, params, seed, some.start, self._work, self._buffers, starts
        ):
            self._routes_per_row *= 4
            self._buffers = self._new_buffers(self._capacity)
        buffers, (n_nodes, n_values, n_routes) = self._buffers, starts[-1].tolist()
        return Trees.of(
            np.frombuffer(buffers.nodes[:n_nodes].tobytes(), NODE),
            np.ldexp(buffers.values[:n_values], -self._exponent),
            np.frombuffer(buffers.classes[:n_values].tobytes(), CLASS),
            buffers.routes[:n_routes].copy(),
            [] if data.n_classes else [0] * len(some),
            data.n_classes or 1,
            starts,
        )

    def grow(
        self, sampler: Sampler, params: GrowerParams, indexes: range = range(1), threads: int = 1
    ) -> Trees:
        """Grow the trees that have these indexes in the forest."""
        if params.min_gain and self._exponent:
            with np.errstate(over="ignore"):
                min_gain = float(np.ldexp(params.min_gain, 2 * self._exponent))
            params = params._replace(min_gain=min_gain)
        if len(indexes) == 1:
            return self._grow_some(sampler, params, indexes)
        total_rows = len(indexes) * len(sampler.weights)
        threads = useful_threads(threads, 20 * total_rows)
        parts = slices(len(indexes), threads * (1 + total_rows // (threads * _ROWS_PER_TASK)))
        grown = in_order(
            lambda part: self._grow_some(sampler, params, indexes[part]), parts, threads
        )
        return Trees.join(counted(grown, len(parts)))
