"""Speeds up a search: candidates that differ only in growth limits are cut from the same trees."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treeport.models.exact.forest_tuning import quick_search
from treeport.models.exact.growing import grow_trees
from treeport.models.exact.settings import ExactParams
from treeport.models.exact.tree_limits import GrowthLimits, loosest, unlimited
from treeport.models.trainer import CandidateOutputs, Candidates, Trainer, TrainingSet
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.prune import add_cut_predictions
from treeport.trees.summary import summarise
from treeport.trees.walk import find_leaves

_CELLS_AT_ONCE = 1 << 23


class Family(NamedTuple):
    """Candidates whose trees can all be cut from the same ones."""

    indexes: list[int]
    n_trees: Array
    grown: ExactParams
    limits: GrowthLimits

    def predict(self, training: TrainingSet, X: Array, threads: int) -> Iterator[CandidateOutputs]:
        trees = grow_trees(self.grown, training, threads)
        step = max(1, _CELLS_AT_ONCE // (len(X) * trees.n_outputs))
        for start in range(0, len(self.indexes), step):
            yield self._cut_and_predict(slice(start, start + step), trees, X)

    def _cut_and_predict(self, part: slice, trees: Trees, X: Array) -> CandidateOutputs:
        n_trees = self.n_trees[part]
        sums, n_leaves = np.zeros((len(n_trees), len(X), trees.n_outputs)), np.zeros(len(n_trees))
        for index, tree in enumerate(trees.each()):
            # A small forest is the first trees of a large one, and the largest come first.
            using = slice(np.count_nonzero(n_trees > index))
            summary = summarise(tree)
            stops = self.limits.stops(tree, summary)[part][using]
            add_cut_predictions(summary, stops, find_leaves(tree, X)[0], sums, n_leaves)
        if trees.n_trees > 1:
            sums /= n_trees[:, None, None]
        return CandidateOutputs(self.indexes[part], sums, n_leaves)


class SharedTrees(Candidates):
    """Groups the candidates into families, and grows one set of trees for each."""

    def __init__(self, trainers: Sequence[Trainer], settings: Sequence[ExactParams]) -> None:
        super().__init__(trainers)
        self._settings, self._indexes = settings, dict[object, list[int]]()
        for index, candidate in enumerate(settings):
            key = index if candidate.pruning else unlimited(candidate)
            self._indexes.setdefault(key, []).append(index)
        self._by_size: dict[int, list[Family]] = {}

    def _families(self, training: TrainingSet) -> list[Family]:
        """The families depend on the fold's size, since a limit may be a proportion of the rows."""
        n_rows = len(training.weights)
        if n_rows not in self._by_size:
            families = []
            for indexes in self._indexes.values():
                indexes.sort(key=lambda index: -self._settings[index].n_estimators)
                members = [self._settings[index] for index in indexes]
                n_trees = np.array([member.n_estimators for member in members])
                limits = GrowthLimits(members, n_rows, training.n_classes)
                families.append(Family(indexes, n_trees, loosest(members, n_rows), limits))
            self._by_size[n_rows] = families
        return self._by_size[n_rows]

    def predict(self, training: TrainingSet, X: Array, threads: int) -> Iterator[CandidateOutputs]:
        for family in self._families(training):
            if len(family.indexes) == 1:
                ensemble = self.trainers[family.indexes[0]].fit(training, threads).ensemble
                yield CandidateOutputs.of(family.indexes[0], ensemble, X, threads)
            else:
                yield from family.predict(training, X, threads)

    def quick_search(self, training: TrainingSet, threads: int) -> int:
        return quick_search(self._settings, training, threads)
