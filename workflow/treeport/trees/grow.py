"""Grows a tree or a forest on encoded rows."""

import math
import threading
from typing import NamedTuple

import numpy as np

from treeport.trees.compiled import Array, frozen
from treeport.trees.encode import Encoded
from treeport.trees.grower import OUT_OF_ROUTES, Room, grow_tree
from treeport.trees.nodes import CLASS, LEAF_NODE, NODE, Collector, Trees
from treeport.trees.sampling import draw_sample
from treeport.trees.threads import in_order, slices, useful_threads
from treeport.trees.workspace import Rules, allocate

# Targets are brought near 2 ** 200, exactly, so that squares neither overflow nor vanish.
_TARGET_EXPONENT = 200
_ROWS_PER_TASK = 50_000
_EQUAL = frozen((), np.float64)


def balanced(data: Encoded, weights: Array) -> Array:
    """For each class, the factor that gives all classes the same total weight."""
    totals = np.bincount(data.target.astype(np.intp), weights, data.n_classes)
    return totals.sum() / (np.count_nonzero(totals) or 1) / np.where(totals > 0, totals, np.inf)


class Sampler(NamedTuple):
    """The row weights of each tree: the given ones, or a bootstrap sample that follows them."""

    weights: Array
    seed: int
    n_draws: int  # from the rows that have weight; 0 for no bootstrap
    relative: Array  # the weights over their mean, or empty if they are equal
    rebalance: bool  # whether each sample's classes are weighted to be equal

    @classmethod
    def of(
        cls, weights: Array, seed: int = 0, n_draws: int = 0, rebalance: bool = False
    ) -> "Sampler":
        uneven = n_draws and weights.min() != weights.max()
        relative = frozen(weights / weights[weights > 0].mean(), np.float64) if uneven else _EQUAL
        return cls(frozen(weights, np.float64), seed, n_draws, relative, rebalance)

    @property
    def total_weight(self) -> float:
        return float(self.n_draws or self.weights.sum())

    def _draw(self, tree: int, relative: Array) -> Array:
        sample, n_draws = np.empty(len(self.weights)), self.n_draws
        if len(self.relative):  # make up for the draws that fall on rows without weight
            n_draws = n_draws * len(sample) // int(np.count_nonzero(self.weights))
        draw_sample(self.seed, tree, n_draws, relative, sample)
        return sample

    def sample(self, tree: int) -> Array:
        sample = self._draw(tree, self.relative)
        if not len(self.relative):
            return sample
        # Where a few rows hold all the weight, every draw can miss them. A tree needs some row.
        if not sample.any():
            sample = self._draw(tree, _EQUAL) * self.relative
        if not sample.any():
            sample = self.relative
        return sample / sample.sum() * self.n_draws

    def out_of_bag(self, tree: int) -> Array:
        """The rows that a tree never drew. A row's weight has no bearing on being among them."""
        undrawn = self._draw(tree, _EQUAL) == 0
        return np.flatnonzero(undrawn & (self.sample(tree) == 0) if len(self.relative) else undrawn)

    def for_tree(self, tree: int, data: Encoded) -> Array:
        if not self.n_draws:
            return self.weights
        weights = self.sample(tree)
        if self.rebalance:
            weights *= balanced(data, weights)[data.target.astype(np.intp)]
        weights.flags.writeable = False
        return weights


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
