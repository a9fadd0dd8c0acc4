"""A scorecard's term, which is one column's lines or a pair's, and the tree that it becomes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from treeport.models.scorecard.axes import MISSING, RARE, Axis
from treeport.trees.compiled import Array, frozen
from treeport.trees.nodes import LEAF, LEAF_NODE, LISTED, MISSING_LEFT, MISSING_RIGHT, NODE, Trees


@dataclass(eq=False)
class Term:
    axes: tuple[Axis, ...]  # of a pair: the outer one, whose bands each divide the inner one
    bins: Array  # of each row; a pair's count through the inner axis first
    lines: Array  # of each bin
    points: Array  # lines x outputs
    bands: Array | None = None  # of each of a pair's outer bins

    @classmethod
    def empty(cls, n_outputs: int, *axes: Axis) -> "Term":
        bins, n_bins = axes[0].bins, axes[0].n_bins
        for inner in axes[1:]:
            bins, n_bins = bins * inner.n_bins + inner.bins, n_bins * inner.n_bins
        lines, points = np.zeros(n_bins, np.intp), np.zeros((1, n_outputs))
        return cls(axes, frozen(bins, np.uint16), lines, points)

    @property
    def is_pair(self) -> bool:
        return len(self.axes) == 2

    @property
    def n_lines(self) -> int:
        """A term whose rows all get the same points is left out."""
        return len(self.points) if len(self.points) > 1 else 0

    def as_tree(self) -> Trees:
        """Its leaves point to the lines, and give the first output's points."""
        writer = _TreeWriter()
        if self.bands is None:
            writer.divide(0, self.axes[0], self.lines, writer.leaf)
        else:
            by_outer, bands = self.lines.reshape(len(self.bands), -1), self.bands.tolist()

            def band(node: int, number: int) -> None:
                writer.divide(node, self.axes[1], by_outer[bands.index(number)], writer.leaf)

            writer.divide(0, self.axes[0], self.bands, band)
        return writer.tree(self.points[:, 0])


def constant_tree() -> Trees:
    writer = _TreeWriter()
    writer.leaf(0, 0)
    return writer.tree(np.zeros(1))


class _TreeWriter:
    """Writes a number's steps as a chain of tests, and a category's sets as one test."""

    def __init__(self) -> None:
        self._nodes: list[tuple[float, int, int, int]] = [(0.0, 0, 0, LEAF)]
        self._routes: list[int] = []

    def tree(self, values: Array) -> Trees:
        return Trees.of_scores(np.array(self._nodes, NODE), values, np.array(self._routes))

    def leaf(self, node: int, line: int) -> None:
        self._nodes[node] = np.array([(1.0, line, 1, LEAF)], LEAF_NODE).view(NODE)[0].item()

    def _test(self, node: int, axis: Axis, kind: int, threshold: float, count: int = 2) -> range:
        children = range(len(self._nodes), len(self._nodes) + count)
        self._nodes[node] = (threshold, children[0], axis.column, kind)
        self._nodes += [self._nodes[node]] * count  # until they are written
        return children

    def _by_category(self, node: int, axis: Axis, groups: Array) -> dict[int, int]:
        assert axis.of_level is not None
        distinct, child_of_bin = np.unique(groups, return_inverse=True)
        by_rank = child_of_bin[np.append(MISSING, axis.of_level)]
        ranks = np.flatnonzero(by_rank != child_of_bin[RARE])
        children = self._test(node, axis, LISTED, len(self._routes), len(distinct))
        self._routes += [len(distinct), child_of_bin[RARE], len(ranks), *ranks, *by_rank[ranks]]
        return dict(zip(distinct.tolist(), children, strict=True))

    def _by_number(self, node: int, axis: Axis, groups: Array) -> dict[int, int]:
        assert axis.thresholds is not None
        test, of_missing, steps, nodes = partial(self._test, axis=axis), groups[0], groups[1:], {}
        if of_missing not in steps:
            node, nodes[of_missing] = test(node, kind=MISSING_RIGHT, threshold=np.inf)
        for last in np.flatnonzero(np.diff(steps)):
            kind = MISSING_LEFT if steps[last] == of_missing else MISSING_RIGHT
            nodes[steps[last]], node = test(node, kind=kind, threshold=axis.thresholds[last])
        return nodes | {steps[-1]: node}

    def divide(
        self, node: int, axis: Axis, groups: Array, go_on: Callable[[int, int], None]
    ) -> None:
        """`groups` has a number for each bin. `go_on` is given a node for each, and its number."""
        if not np.ptp(groups):
            return go_on(node, int(groups[0]))
        by_kind = self._by_category if axis.thresholds is None else self._by_number
        for group, child in by_kind(node, axis, groups).items():
            go_on(child, int(group))
        return None
