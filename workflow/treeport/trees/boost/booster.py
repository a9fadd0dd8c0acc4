"""One booster on binned rows: grows round after round, and hands its trees to the node table."""

import threading

import numpy as np

from treeport.cores import usable_cores
from treeport.progress import counted
from treeport.trees.boost.bins import Bins
from treeport.trees.boost.gradients import LOGISTIC, PINBALL
from treeport.trees.boost.grower import Grown, grow_rounds
from treeport.trees.boost.meeting import GONE, STEP
from treeport.trees.boost.workspace import NODE_STATE, SPLIT, Problem, Rules, allocate
from treeport.trees.compiled import Array, frozen
from treeport.trees.nodes import LEAF_NODE, MISSING_LEFT, NO_CLASSES, NODE, SUBSET, Trees, stretches

_CELLS_PER_THREAD = 30_000
_CELLS_AT_ONCE = 500_000_000  # so that Ctrl-C is heard between calls of the kernel
_NODES_AT_ONCE = 1 << 16
_HISTOGRAM_BYTES = 1 << 31


class Booster:
    def __init__(
        self,
        bins: Bins,
        rules: Rules,
        target: Array,
        weights: Array,
        roles: Array,
        direction: Array,
        start: Array,
        threads: int = 1,
        keeps_trees: bool = True,
    ) -> None:
        """`start` is each output's score before the first tree, and `direction` is by column."""
        self._keeps_trees = keeps_trees
        self._bins, binned, n_rows = bins, bins.binned, len(target)
        most = min(
            n_rows // rules.min_rows,
            1 << min(rules.max_depth, 30),
            _HISTOGRAM_BYTES // (16 * binned.starts[-1]),
        )
        self._rules = rules._replace(max_leaves=int(max(2, min(rules.max_leaves, most))))
        scores = np.exp(start) if rules.gradient >= LOGISTIC else start
        self._problem = Problem(
            target=frozen(target, np.float64),
            weights=frozen(weights, np.float64),
            roles=frozen(roles, np.uint8),
            direction=frozen(direction[binned.source], np.float64),
            count_bits=n_rows.bit_length(),
            scores=np.repeat(scores[:, None], n_rows, axis=1),
        )
        # A leaf's quantile needs all its rows in one place.
        threads = (
            1
            if rules.gradient == PINBALL
            else min(threads, binned.by_row.size // _CELLS_PER_THREAD)
        )
        self._shared, self._owns = allocate(
            binned,
            len(start),
            self._rules.max_leaves,
            min(threads, usable_cores()) if threads > 1 else 1,
        )
        self._grown: list[Grown] = []  # the latest trees, in ten times the room that they need
        self._written: list[Trees] = []
        self.n_rounds = 0

    def raw_scores(self, rows: Array) -> Array:
        """Rows x outputs: the start and all trees so far, for rows that are learned or followed."""
        scores = self._problem.scores.take(rows, axis=1).T
        return np.log(scores) if self._rules.gradient >= LOGISTIC else scores

    def _run(self, grown: Grown) -> None:
        def work(thread: int) -> None:
            own = self._owns[thread]
            grow_rounds(
                self._bins.binned,
                self._problem,
                self._rules,
                self._shared,
                own,
                self.n_rounds,
                grown,
            )

        helpers = [threading.Thread(target=work, args=(one,)) for one in range(1, len(self._owns))]
        try:
            for helper in helpers:
                helper.start()
            work(0)
        except BaseException:
            self._shared.notes[:, STEP] = GONE
            raise
        for helper in helpers:
            helper.join()

    def grow(self, n_rounds: int) -> None:
        n_outputs, n_nodes = len(self._problem.scores), 2 * self._rules.max_leaves
        at_once = min(_CELLS_AT_ONCE // self._bins.binned.by_row.size, _NODES_AT_ONCE // n_nodes)
        step = max(1, at_once // n_outputs)
        firsts = range(0, n_rounds, step)
        for first in counted(firsts, len(firsts)):
            some = min(n_rounds - first, step)
            room = some * n_outputs * n_nodes
            grown = Grown(
                np.empty(room, NODE_STATE),
                np.empty(room, SPLIT),
                np.empty(some * n_outputs, np.int64),
            )
            self._run(grown)
            self.n_rounds += some
            if self._keeps_trees:
                self._keep(grown)

    def _keep(self, grown: Grown) -> None:
        used = grown.sizes.sum()
        self._grown.append(Grown(grown.nodes[:used], grown.splits[:used], grown.sizes))
        if sum(len(one.nodes) for one in self._grown) > _NODES_AT_ONCE:
            self._write_out()

    def _routes(self, splits: Array, tree_of: Array, n_trees: int) -> tuple[Array, Array, Array]:
        """For splits on categories: their entries, where each begins, and where each tree's do."""
        lengths, entries = np.zeros(len(splits), np.int64), []
        for column, of_rank in self._bins.of_rank.items():
            own = np.flatnonzero(splits["column"] == column)
            bits = np.zeros((len(own), -(-len(of_rank) // 32) * 32), np.uint8)
            bits[:, : len(of_rank)] = np.unpackbits(
                splits["goes_right"][own], axis=1, bitorder="little"
            )[:, of_rank]
            words = np.packbits(bits, axis=1, bitorder="little").view("<i4")
            entries.append((own, np.column_stack([np.full(len(own), len(of_rank) - 1), words])))
            lengths[own] = 1 + words.shape[1]
        firsts, routes = np.cumsum(lengths) - lengths, np.empty(lengths.sum(), np.int32)
        for own, entry in entries:
            routes[stretches(firsts[own], lengths[own])] = entry.ravel()
        by_tree = np.append(0, np.cumsum(np.bincount(tree_of, lengths, n_trees))).astype(np.int64)
        return routes, firsts - by_tree[tree_of], by_tree

    def trees(self, n_rounds: int, factor: float = 1.0) -> Trees:
        """The first rounds' trees, with their values multiplied by `factor`."""
        if self._grown:
            self._write_out()
        trees = Trees.join(self._written).part(0, n_rounds * len(self._problem.scores))
        return trees._replace(values=frozen(trees.values * factor, np.float64))

    def _write_out(self) -> None:
        binned, n_outputs = self._bins.binned, len(self._problem.scores)
        sizes = np.concatenate([one.sizes for one in self._grown])
        # Joined as bytes, since numpy copies records a field at a time.
        states = np.concatenate([one.nodes.view(np.uint8) for one in self._grown]).view(NODE_STATE)
        splits = np.concatenate([one.splits.view(np.uint8) for one in self._grown]).view(SPLIT)
        tree_of, nodes = np.repeat(np.arange(len(sizes)), sizes), np.zeros(len(states), NODE)
        inner, leaves = np.flatnonzero(states["child"]), np.flatnonzero(states["child"] == 0)
        node_starts, value_starts = (
            np.append(0, np.cumsum(one)) for one in (sizes, (sizes + 1) // 2)
        )

        as_leaves = nodes.view(LEAF_NODE)
        as_leaves["weight"][leaves] = as_leaves["rows"][leaves] = np.maximum(
            states["rows"][leaves], 1
        )
        as_leaves["value"][leaves] = np.arange(len(leaves)) - value_starts[tree_of[leaves]]
        nodes["child"][inner], columns = states["child"][inner], splits["column"][inner]
        nodes["column"][inner] = binned.source[columns]
        numbers, subsets = inner[~binned.is_category[columns]], inner[binned.is_category[columns]]
        nodes["kind"][numbers] = MISSING_LEFT + splits["missing_right"][numbers]
        nodes["threshold"][numbers] = binned.edges[
            splits["column"][numbers], splits["bin"][numbers]
        ]
        routes, firsts, route_starts = self._routes(splits[subsets], tree_of[subsets], len(sizes))
        nodes["kind"][subsets], nodes["threshold"][subsets] = SUBSET, firsts
        starts = np.column_stack([node_starts, value_starts, route_starts])
        outputs = np.arange(len(sizes)) % n_outputs
        values = states["value"][leaves]
        self._written.append(
            Trees.of(nodes, values, NO_CLASSES, routes, outputs, n_outputs, starts)
        )
        self._grown.clear()
