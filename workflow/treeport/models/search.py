"""Scores many candidates on a fold from few trees, and picks the winner."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treeport.errors import TooFewRows
from treeport.models.tree_limits import Limits, loosest, unlimited
from treeport.models.pruning import fit_trees
from treeport.scores.metrics import mean_of_defined, unit_of
from treeport.models.settings import Settings
from treeport.models.training import HeldOut, Training, grow_trees
from treeport.trees.compiled import Array
from treeport.trees.nodes import Trees
from treeport.trees.predict import find_leaves, predict
from treeport.trees.prune import ends_of
from treeport.trees.summary import summarise

# Scores predictions (candidates x rows x outputs) of held-out rows; higher is better.
FoldScorer = Callable[[HeldOut, Array], Array]
_EQUAL_SCORES = 1e-12
_CELLS_AT_ONCE = 1 << 23


class Family(NamedTuple):
    """Candidates whose trees can all be cut from the same ones."""

    places: list[int]
    members: list[Settings]
    grown: Settings
    limits: Limits


class Candidates:
    def __init__(self, settings: Sequence[Settings]) -> None:
        self.settings = settings
        self._places: dict[object, list[int]] = {}
        for place, one in enumerate(settings):
            self._places.setdefault(place if one.pruning else unlimited(one), []).append(place)
        self._families: dict[tuple[int, int], list[Family]] = {}

    def families(self, n_rows: int, n_classes: int) -> list[Family]:
        """A limit given as a share of the rows makes these depend on the fold's size."""
        if (n_rows, n_classes) not in self._families:
            families = []
            for places in self._places.values():
                members = [self.settings[place] for place in places]
                limits = Limits(members, n_rows, n_classes)
                families.append(Family(places, members, loosest(members, n_rows), limits))
            self._families[n_rows, n_classes] = families
        return self._families[n_rows, n_classes]

    def on_fold(
        self, training: Training, held: HeldOut, scorer: FoldScorer, threads: int = 1
    ) -> Array:
        """Two rows: each candidate's score, and its number of leaves."""
        results = np.empty((2, len(self.settings)))
        for family in self.families(len(training.weights), training.data.n_classes):
            for places, predictions, leaves in _predictions(family, training, held.X, threads):
                results[0, places], results[1, places] = scorer(held, predictions), leaves
        return results


def _predictions(
    family: Family, training: Training, X: Array, threads: int
) -> Iterator[tuple[list[int], Array, Array]]:
    if len(family.members) == 1:
        trees = fit_trees(family.members[0], training, threads).trees
        yield family.places, predict(trees, X, threads)[None], np.array([trees.n_leaves])
        return
    trees = grow_trees(family.grown, training, threads)
    step = max(1, _CELLS_AT_ONCE // (len(X) * trees.n_outputs))
    for start in range(0, len(family.members), step):
        part = slice(start, start + step)
        yield family.places[part], *_cut_and_predict(family, part, trees, X)


def _cut_and_predict(family: Family, part: slice, trees: Trees, X: Array) -> tuple[Array, Array]:
    n_trees = np.array([member.n_estimators for member in family.members[part]])
    sums, n_leaves = np.zeros((len(n_trees), len(X), trees.n_outputs)), np.zeros(len(n_trees))
    for index, tree in enumerate(trees.each()):
        # A small forest is the first trees of a large one.
        using = slice(None) if index < n_trees.min() else np.flatnonzero(index < n_trees)
        summary = summarise(tree)
        stops = family.limits.stops(tree, summary)[part][using]
        ends = ends_of(summary, stops)
        sums[using] += summary.value.take(ends.take(find_leaves(tree, X)[0], axis=1), axis=0)
        n_leaves[using] += (stops & (ends == np.arange(len(tree.nodes)))).sum(axis=1)
    return sums / n_trees[:, None, None], n_leaves


class Ranking(NamedTuple):
    mean: Array
    spread: Array  # the standard deviation over the folds
    leaves: Array
    rank: Array
    level: Array  # whether a candidate is within one standard error of the best
    winner: int


def rank_candidates(folds: Array, one_standard_error: bool) -> Ranking:
    """Rank the results of `on_fold`. A fold whose score is undefined counts for no candidate."""
    defined = ~np.isnan(folds[:, 0]).any(axis=1)
    if not defined.any():
        raise TooFewRows(
            "The search's score is undefined on every fold, as AUC is when a fold has one class, "
            "and any score when too few rows have weight. Use fewer folds or another metric."
        )
    scores, leaves = folds[defined, 0], mean_of_defined(folds[:, 1])
    unit = unit_of(scores)
    mean, spread = scores.mean(axis=0), (scores / unit).std(axis=0) * unit
    slack = _EQUAL_SCORES * np.abs(mean).max()
    rank = 1 + len(mean) - np.searchsorted(np.sort(mean), mean + slack, "right")
    winner = int(rank.argmin())
    level = mean >= mean[winner] - spread[winner] / np.sqrt(max(len(scores) - 1, 1)) - slack
    if one_standard_error:
        winner = int(np.lexsort((rank, np.where(level, leaves, np.inf)))[0])
    return Ranking(mean, spread, leaves, rank, level, winner)
