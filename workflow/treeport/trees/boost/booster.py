"""A gradient booster on binned rows: runs the rounds, and writes its trees as a node table."""

import numpy as np

from treeport.progress import counted
from treeport.trees.boost.bins import Binning
from treeport.trees.boost.gradients import LOGISTIC
from treeport.trees.boost.grower import GrownTrees
from treeport.trees.boost.team import Team
from treeport.trees.boost.workspace import GrowerParams, Problem
from treeport.trees.compiled import Array, frozen
from treeport.trees.nodes import LEAF_NODE, MISSING_LEFT, NO_CLASSES, NODE, SUBSET, Trees, aranges

_CELLS_AT_ONCE = 50_000_000  # so that Ctrl-C is heard between calls of the kernel
_NODES_AT_ONCE = 1 << 16
_HISTOGRAM_BYTES = 1 << 31


class Booster:
    def __init__(
        self,
        bins: Binning,
        params: GrowerParams,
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
            n_rows // params.min_rows,
            1 << min(params.max_depth, 30),
            _HISTOGRAM_BYTES // (16 * binned.starts[-1]),
        )
        self._params = params._replace(max_leaves=int(max(2, min(params.max_leaves, most))))
        scores = np.exp(start) if params.gradient >= LOGISTIC else start
        self._problem = Problem(
            target=frozen(target, np.float64),
            weights=frozen(weights, np.float64),
            roles=frozen(roles, np.uint8),
            direction=frozen(direction[binned.source], np.float64),
            count_bits=n_rows.bit_length(),
            scores=np.repeat(scores[:, None], n_rows, axis=1),
        )
        self._team = Team(binned, self._problem, self._params, threads)
        self._grown: list[GrownTrees] = []  # the latest trees, in ten times the room that they need
        self._written: list[Trees] = []
        self.n_rounds = 0

    def raw_scores(self, rows: Array) -> Array:
        """Rows x outputs: the start and all trees so far, for rows that are learned or followed."""
        scores = self._problem.scores.take(rows, axis=1).T
        return np.log(scores) if self._params.gradient >= LOGISTIC else scores

    def grow(self, n_rounds: int) -> None:
        n_outputs, n_cells = len(self._problem.scores), self._bins.binned.by_row.size
        most = min(_CELLS_AT_ONCE // n_cells, _NODES_AT_ONCE // (2 * self._params.max_leaves))
        most, stop = max(1, most // n_outputs), self.n_rounds + n_rounds
        ends = [*range(self.n_rounds, stop, most), stop][1:]
        for end in counted(ends, len(ends)):
            while self.n_rounds < end:
                grown = self._team.grow(self.n_rounds, end - self.n_rounds)
                self.n_rounds += len(grown.sizes) // n_outputs
                if self._keeps_trees:
                    self._keep(grown)

    def _keep(self, grown: GrownTrees) -> None:
        used = grown.sizes.sum()
        self._grown.append(GrownTrees(grown.nodes[:used], grown.splits[:used], grown.sizes))
        if sum(len(batch.nodes) for batch in self._grown) > _NODES_AT_ONCE:
            self._write_out()

    def _routes(self, splits: Array, tree_of: Array, n_trees: int) -> tuple[Array, Array, Array]:
        """For splits on categories: their entries, where each begins, and where each tree's do."""
        lengths, entries = np.zeros(len(splits), np.int64), []
        for column, of_rank in self._bins.of_rank.items():
            indices = np.flatnonzero(splits["column"] == column)
            bits = np.zeros((len(indices), -(-len(of_rank) // 32) * 32), np.uint8)
            bits[:, : len(of_rank)] = np.unpackbits(
                splits["goes_right"][indices], axis=1, bitorder="little"
            )[:, of_rank]
            words = np.packbits(bits, axis=1, bitorder="little").view("<i4")
            last_bit = np.full(len(indices), len(of_rank) - 1)
            entries.append((indices, np.column_stack([last_bit, words])))
            lengths[indices] = 1 + words.shape[1]
        firsts, routes = np.cumsum(lengths) - lengths, np.empty(lengths.sum(), np.int32)
        for indices, entry in entries:
            routes[aranges(firsts[indices], lengths[indices])] = entry.ravel()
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
        # Joined as bytes, since numpy copies records a field at a time.
        states, splits, sizes = (
            np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
            for parts in zip(*self._grown, strict=True)
        )
        tree_of, nodes = np.repeat(np.arange(len(sizes)), sizes), np.zeros(len(states), NODE)
        inner, leaves = np.flatnonzero(states["child"]), np.flatnonzero(states["child"] == 0)
        node_starts = np.append(0, np.cumsum(sizes))
        value_starts = np.append(0, np.cumsum((sizes + 1) // 2))

        as_leaves = nodes.view(LEAF_NODE)
        n_rows = np.maximum(states["rows"][leaves], 1)
        as_leaves["weight"][leaves] = as_leaves["rows"][leaves] = n_rows
        as_leaves["value"][leaves] = np.arange(len(leaves)) - value_starts[tree_of[leaves]]
        nodes["child"][inner], columns = states["child"][inner], splits["column"][inner]
        nodes["column"][inner] = binned.source[columns]
        numbers, subsets = inner[~binned.is_category[columns]], inner[binned.is_category[columns]]
        nodes["kind"][numbers] = MISSING_LEFT + splits["missing_right"][numbers]
        edges = splits["column"][numbers], splits["bin"][numbers]
        nodes["threshold"][numbers] = binned.edges[edges]
        routes, firsts, route_starts = self._routes(splits[subsets], tree_of[subsets], len(sizes))
        nodes["kind"][subsets], nodes["threshold"][subsets] = SUBSET, firsts
        starts = np.column_stack([node_starts, value_starts, route_starts])
        outputs = np.arange(len(sizes)) % n_outputs
        values = states["value"][leaves]
        trees = Trees.of(nodes, values, NO_CLASSES, routes, outputs, n_outputs, starts)
        self._written.append(trees)
        self._grown.clear()
