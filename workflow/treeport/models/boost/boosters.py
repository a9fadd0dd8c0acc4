"""Prepares training rows for boosters, and joins boosters into one ensemble."""

from collections.abc import Iterable

import numpy as np

from treeport.dataset.splitter import FoldRows
from treeport.models.boost.settings import BoosterParams
from treeport.models.ensemble import Ensemble
from treeport.models.trainer import Fitted, LearningCurve, TrainingSet
from treeport.progress import counted
from treeport.scores.losses import Loss
from treeport.trees.boost.bins import Binning, bin_columns
from treeport.trees.boost.booster import Booster
from treeport.trees.boost.workspace import FOLLOWED, LEARNED
from treeport.trees.compiled import Array, frozen
from treeport.trees.nodes import LEAF_NODE, NODE, Trees
from treeport.wording import plural

_CURVE_POINTS, _CURVE_ROWS = 10, 2000
_MOST_MEDIANS = 20


def typical_size(values: Array) -> float:
    """The mean of numbers that are not negative, unless a few vast ones make up most of it."""
    if values.min() == values.max():
        return float(values[0])
    above_zero = values[values > 0]
    if not len(above_zero):
        return 0.0
    return float(min(values.mean(), _MOST_MEDIANS * np.median(above_zero)))


def divided(values: Array, size: float) -> Array:
    """Without a copy where nothing would change, as for a million rows that all weigh 1."""
    return values if size in (0, 1) else values / size


class BoostingData:
    """The binned columns, scaled target and weights that all of one fit's boosters share."""

    def __init__(
        self,
        training: TrainingSet,
        weights: Array,
        loss: Loss,
        direction: Array,
        seed: int,
        threads: int,
    ) -> None:
        self.training, self.loss, self.threads = training, loss, threads
        self.weights = divided(weights, typical_size(weights))  # limits on hessians count in rows
        self.scaled = loss.scaled(training.target, self.weights)
        self.direction, self._seed = direction, seed
        self._bins: dict[int, Binning] = {}

    def bins(self, most: int) -> Binning:
        if most not in self._bins:
            X, n_levels = self.training.X, self.training.n_levels
            self._bins[most] = bin_columns(X, n_levels, most, self.threads)
        return self._bins[most]

    def booster(
        self,
        shape: BoosterParams,
        number: int = 0,
        fold: FoldRows | None = None,
        threads: int = 1,
        keeps_trees: bool = True,
    ) -> Booster:
        """A new booster for all rows or a fold's. Each `number` seeds other random samples."""
        roles, start = np.full(len(self.weights), LEARNED, np.uint8), self.scaled.start
        if fold is not None:
            roles[:], roles[fold[0]], roles[fold[1]] = 0, LEARNED, FOLLOWED
        rules = shape.rules(self.loss, len(roles), self._seed + (number << 32))
        bins, target = self.bins(shape.max_bins), self.scaled.target
        return Booster(
            bins, rules, target, self.weights, roles, self.direction, start, threads, keeps_trees
        )

    def losses(self, rows: Array, raw: Array) -> Array:
        """Each row's loss times its relative weight, so that their mean is the weighted mean."""
        weights = self.weights[rows]
        return self.loss.of_rows(self.scaled.target[rows], raw) * (weights / weights.mean())

    def ensemble(self, parts: Iterable[tuple[Booster, int, float]]) -> Ensemble:
        """Sums boosters. Each part is a booster, how many of its rounds to take, and its weight."""
        scaled, leaf = self.scaled, np.array([(1.0, 0, 1, 0)], LEAF_NODE).view(NODE)
        constants = scaled.offset + scaled.unit * scaled.start
        trees = [
            Trees.of_scores(leaf, constants[[output]], np.empty(0), output, len(constants))
            for output in range(len(constants))
        ]
        for booster, n_rounds, weight in parts:
            trees += [booster.trees(n_rounds, weight * scaled.unit)] if n_rounds else []
        return Ensemble(Trees.join(trees), self.loss.link)

    def balanced(self, ensemble: Ensemble) -> Ensemble:
        """Moves the constant of a model of amounts, so that its predictions add up to the total."""
        if ensemble.link != "exp":
            return ensemble
        raw = ensemble.raw_scores(self.training.X, self.threads) - self.scaled.offset
        values = ensemble.trees.values.copy()
        values[0] += self.loss.imbalance(self.scaled.target, raw, self.weights)
        return ensemble._replace(trees=ensemble.trees._replace(values=frozen(values, np.float64)))

    def fit(self, shape: BoosterParams, n_rounds: int) -> Fitted:
        """Fit one booster on all rows for a fixed number of rounds, without early stopping."""
        booster = self.booster(shape, threads=self.threads)
        rows = np.arange(0, len(self.weights), 1 + len(self.weights) // _CURVE_ROWS)
        curve = LearningCurve(plural(n_rounds, "round"), [], [], n_rounds, 1.0, False)
        points = np.unique(np.linspace(0, n_rounds, _CURVE_POINTS + 1).astype(int)).tolist()
        for rounds in counted(points, len(points)):
            booster.grow(rounds - booster.n_rounds)
            curve.rounds.append(rounds)
            curve.losses.append(float(self.losses(rows, booster.raw_scores(rows)).mean()))
        return Fitted(self.ensemble([(booster, n_rounds, 1.0)]), learning=[curve])
