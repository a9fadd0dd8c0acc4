"""Scores many candidates from few trees: those that differ only in limits are cut from the same."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treeport.models.exact.growing import grow_trees
from treeport.models.exact.settings import ExactParams
from treeport.models.exact.tree_limits import GrowthLimits, loosest, unlimited
from treeport.models.trainer import CandidateOutputs, TrainingSet
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import find_leaves
from treeport.trees.prune import add_cut_predictions
from treeport.trees.summary import summarise

_CELLS_AT_ONCE = 1 << 23


class Family(NamedTuple):
    """Candidates whose trees can all be cut from the same ones."""

    places: list[int]
    n_trees: Array
    grown: ExactParams
    limits: GrowthLimits

    def trials(self, training: TrainingSet, X: Array, threads: int) -> Iterator[CandidateOutputs]:
        trees = grow_trees(self.grown, training, threads)
        step = max(1, _CELLS_AT_ONCE // (len(X) * trees.n_outputs))
        for start in range(0, len(self.places), step):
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
        return CandidateOutputs(self.places[part], sums, n_leaves)


class Families:
    def __init__(self, settings: Sequence[ExactParams]) -> None:
        self._settings = settings
        self._places: dict[object, list[int]] = {}
        for place, one in enumerate(settings):
            self._places.setdefault(place if one.pruning else unlimited(one), []).append(place)
        self._by_size: dict[int, list[Family]] = {}

    def on(self, training: TrainingSet) -> list[Family]:
        """A limit given as a proportion of the rows makes these depend on the fold's size."""
        n_rows = len(training.weights)
        if n_rows not in self._by_size:
            families = []
            for places in self._places.values():
                places.sort(key=lambda place: -self._settings[place].n_estimators)
                members = [self._settings[place] for place in places]
                n_trees = np.array([member.n_estimators for member in members])
                limits = GrowthLimits(members, n_rows, training.n_classes)
                families.append(Family(places, n_trees, loosest(members, n_rows), limits))
            self._by_size[n_rows] = families
        return self._by_size[n_rows]
