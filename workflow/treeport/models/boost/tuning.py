"""Tunes the hyperparameters of boosted trees.

A few sets of them, called shapes, are boosted on folds with a high learning rate and early
stopping. Their held-out scores decide the blend, which is then grown on all rows at a lower rate.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from treeport.dataset.splitter import FoldRows
from treeport.errors import TooFewRows
from treeport.models.boost.boosters import BoostingData, typical_size
from treeport.models.boost.settings import BoosterParams
from treeport.models.hyperparameters import Params
from treeport.models.trainer import Fitted, LearningCurve
from treeport.progress import counted, portion
from treeport.scores.losses import Quantile
from treeport.scores.metrics import unit_of
from treeport.trees.boost.booster import Booster
from treeport.trees.compiled import Array
from treeport.trees.threads import in_order

_BASE = BoosterParams(learning_rate=0.2, l2_regularization=1.0, category_guard=2)
# They differ in depth and in how random they are, so that their errors differ too.
_SHAPES: tuple[BoosterParams, ...] = (
    _BASE._replace(
        max_leaf_nodes=10,
        max_depth=6,
        min_samples_leaf=1,
        tree_columns=0.7,
        subsample=0.8,
        category_caution=1.5,
    ),
    _BASE._replace(
        learning_rate=0.15,
        max_leaf_nodes=31,
        max_depth=12,
        min_samples_leaf=2,
        l2_regularization=2.0,
        n_thresholds=1,
    ),
    _BASE._replace(max_leaf_nodes=8, min_samples_leaf=3, subsample=0.7, n_thresholds=2),
    _BASE._replace(
        learning_rate=0.3,
        max_leaf_nodes=3,
        min_samples_leaf=3,
        l2_regularization=2.0,
        tree_columns=0.5,
        subsample=0.7,
        n_thresholds=1,
    ),
)
_LARGE_SHAPES = (
    _BASE._replace(
        learning_rate=0.15,
        max_leaf_nodes=96,
        min_samples_leaf=20,
        l2_regularization=10.0,
        max_features=0.6,
    ),
    _BASE._replace(
        learning_rate=0.3,
        max_leaf_nodes=16,
        min_samples_leaf=10,
        l2_regularization=5.0,
        n_thresholds=8,
    ),
)
_CLASS_HESSIAN = 0.4  # a row of classes weighs less than one of numbers, and so needs less L2
_MANY_COLUMNS, _FEW_BINS = 1000, 63  # in so wide a table, searching the bins takes most time
_BLEND_STEPS = 8
_MORE_ROUNDS = 1.3  # on all rows, and in a blend, a booster can go on for longer
_PRICE_OF_SIZE = 0.002  # the part of the loss that a blend of e times the leaves must save
_SLOWING_OF_TEN_LEAVES = 5.0  # for a booster that is the whole blend
_LEAVES_FOR_A_ROW, _FEWEST_ROWS_COUNTED = 12, 100  # the most, of one booster
_MOST_OUTPUTS_COUNTED = 4  # more classes share the leaves of this many
_MANY_CLASSES, _ROWS_FOR_A_ROUND, _FEWEST_ROUNDS = 8, 2, 100
_FALLBACK_ROUNDS = 30
_STOPPING_TOLERANCE = 2e-4  # of a typical row's loss
# Where the target can be fitted exactly, the loss falls for ever, to no one's gain. So it counts
# as at least this much of a constant's.
_LEAST_CLASS_LOSS, _LEAST_NUMBER_LOSS = 0.5, 0.005
_NO_FOLDS = (
    f"There are too few rows, groups or times to tune on, so the model is {_FALLBACK_ROUNDS} "
    "rounds of boosting that nothing has checked. Set `n_estimators` to choose the rounds yourself."
)
_NO_GAIN = (
    "No boosted trees did better on held-out rows than a constant, so the model predicts the same "
    "for every row. The columns may say nothing about the target, or the rows may be too few."
)
_OUTLIERS = " If the target has outliers, try the loss `absolute_error`."


class Effort(NamedTuple):
    shapes: tuple[BoosterParams, ...]
    n_folds: int
    n_used: int  # of the folds, the last ones
    most_rounds: int
    slowing: int  # the most that divides the rate on all rows; 0 keeps the fold's boosters instead


def full_effort(boosting: BoostingData) -> Effort:
    training, n_outputs = boosting.training, len(boosting.scaled.start)
    n_rows, work = len(training.X), training.X.size * n_outputs
    in_time = training.splitter.times is not None  # early folds are short, and late rows matter
    if n_rows > 150_000:
        return Effort(_LARGE_SHAPES, 10, 1, 400, int(in_time))
    if n_rows > 15_000 or work > 1_000_000:
        shapes = (*_SHAPES[:3], _LARGE_SHAPES[0]) if n_rows > 30_000 else _SHAPES
        rounds = 500
        if n_outputs >= _MANY_CLASSES:  # each grows trees on all rows, but has few to learn from
            rounds = min(max(n_rows // n_outputs // _ROWS_FOR_A_ROUND, _FEWEST_ROUNDS), rounds)
        return Effort(shapes, 5, 1, rounds, 2)
    return Effort(_SHAPES, 5, 2 if in_time else 5, 700, 3 if work > 40_000 else 6)


def fold_effort(boosting: BoostingData) -> Effort:
    """For a model that only a cross-validation sees. It tunes itself on fewer of its folds."""
    effort = full_effort(boosting)
    return effort._replace(n_used=min(effort.n_used, 2))


def quick_effort(boosting: BoostingData) -> Effort:
    """About a fifth of the full one, and only the shallow shapes."""
    full, shapes = full_effort(boosting), _SHAPES[2:]
    if (n_used := min(full.n_used, 2)) == 1 and len(boosting.scaled.start) >= _MANY_CLASSES:
        shapes = shapes[:1]  # three leaves take hundreds of rounds to find one class among many
    return Effort(shapes, 5, n_used, min(full.most_rounds, 400), n_used)


def _shapes(boosting: BoostingData, effort: Effort, fixed: Params) -> list[BoosterParams]:
    shapes = []
    for shape in effort.shapes:
        if boosting.training.n_classes:
            shape = shape._replace(l2_regularization=shape.l2_regularization * _CLASS_HESSIAN)
        if boosting.training.X.shape[1] > _MANY_COLUMNS:
            shape = shape._replace(max_bins=_FEW_BINS)
        if isinstance(loss := boosting.loss, Quantile):  # a leaf needs rows beyond its quantile
            needed = min(5 / min(loss.quantile, 1 - loss.quantile), len(boosting.weights) / 10)
            shape = shape._replace(min_samples_leaf=int(max(shape.min_samples_leaf, needed)))
        shapes.append(shape._replace(**fixed))
    return list(dict.fromkeys(shapes))


def _leaves_of(shape: BoosterParams) -> int:
    return shape.max_leaf_nodes or BoosterParams().max_leaf_nodes or 0


def _room_for_leaves(boosting: BoostingData) -> int:
    """Of one output. On a smooth target, the loss falls for thousands of rounds, by ever less."""
    room = _LEAVES_FOR_A_ROW * max(len(boosting.weights), _FEWEST_ROWS_COUNTED)
    return min(room, room * _MOST_OUTPUTS_COUNTED // len(boosting.scaled.start))


class _HeldOut:
    """The folds' held-out rows, on which raw scores are compared with the constant model's."""

    def __init__(self, boosting: BoostingData, folds: list[FoldRows]) -> None:
        self.boosting, self.folds = boosting, folds
        self._rows = np.concatenate([rows for _, rows in folds])
        self.start = np.tile(boosting.scaled.start, (len(self._rows), 1))
        self.at_start = self.losses(self.start)
        if boosting.training.n_classes:
            self._least_loss = _LEAST_CLASS_LOSS * float(self.at_start.mean())
        else:
            middle = np.full_like(self.start, boosting.loss.middle(boosting.scaled.target))
            self._least_loss = _LEAST_NUMBER_LOSS * typical_size(self.losses(middle))

    def losses(self, raw: Array) -> Array:
        return self.boosting.losses(self._rows, raw)

    def gain(self, losses: Array) -> float:
        """The mean fall in loss. It is taken row by row, or one outlier would swamp the rest."""
        return float((self.at_start - losses).mean())

    def least_gain(self, losses: Array) -> float:
        """The tolerance of early stopping: a smaller gain does not count as an improvement."""
        return _STOPPING_TOLERANCE * max(typical_size(losses), self._least_loss)

    def beats_constant(self, raw: Array) -> bool:
        """Whether these scores beat the constant by more than half a standard error."""
        gains = self.at_start - self.losses(raw)
        gains /= unit_of(gains)
        return bool(gains.mean() > gains.std() / np.sqrt(len(gains)) / 2)


@dataclass
class _Trial:
    shape: BoosterParams
    curve: LearningCurve
    raw: Array  # of the held-out rows, at the chosen round
    booster: Booster | None  # of the last fold, if the model is made of it
    gains: list[float] = field(default_factory=lambda: [0.0])  # at each point of the curve

    @property
    def most_leaves(self) -> int:
        return self.curve.chosen * _leaves_of(self.shape)

    @property
    def gain(self) -> float:
        return self.gains[self.curve.rounds.index(self.curve.chosen)]

    def should_stop(self, best_of_others: float) -> bool:
        """Early stopping: the patience has run out, or this shape cannot catch up with another."""
        gains = self.gains
        is_hopeless = (
            len(gains) > 12 and best_of_others - gains[-1] > 12 * (gains[-1] - gains[-3]) > 0
        )
        return self.curve.rounds[-1] >= self.curve.chosen * 1.2 + 12 or is_hopeless


def _run_trial(
    shape: BoosterParams, number: int, held: _HeldOut, effort: Effort, best: float
) -> _Trial:
    """Boost one shape on the folds, with early stopping. `best` is the other shapes' best gain."""
    boosting, folds = held.boosting, held.folds
    usual = min(effort.most_rounds, _room_for_leaves(boosting) // _leaves_of(shape) + 1)
    most = min(int(usual * max(1, 0.15 / shape.learning_rate)), 20_000)
    threads = boosting.threads if len(folds) == 1 else 1
    boosters = [
        boosting.booster(shape, 16 * number + 1 + i, fold, threads, keeps_trees=not effort.slowing)
        for i, fold in enumerate(folds)
    ]
    name = f"{shape.max_leaf_nodes or 'any number of'} leaves"
    if shape.n_thresholds:
        name += ", random thresholds"
    curve = LearningCurve(name, [0], [float(held.at_start.mean())], 0, 0.0, True)
    trial = _Trial(shape, curve, held.start, None if effort.slowing else boosters[-1])

    def advance(index: int) -> Array:
        boosters[index].grow(max(5, curve.rounds[-1] // 8))
        return boosters[index].raw_scores(folds[index][1])

    while curve.rounds[-1] < most and not trial.should_stop(best):
        with portion(0.0, min(curve.rounds[-1] / most, 1.0)):
            raw = np.concatenate(list(in_order(advance, range(len(folds)), boosting.threads)))
        losses = held.losses(raw)
        curve.rounds.append(boosters[0].n_rounds)
        curve.losses.append(float(losses.mean()))
        trial.gains.append(held.gain(losses))
        if trial.gains[-1] > trial.gain + held.least_gain(losses):
            curve.chosen, trial.raw = curve.rounds[-1], raw
    return trial


def _blend(trials: list[_Trial], held: _HeldOut) -> None:
    """Set the weights by greedy ensemble selection: keep adding the trial that helps most."""
    total = np.zeros_like(held.start)
    price = _PRICE_OF_SIZE * min(typical_size(held.losses(trial.raw)) for trial in trials)

    def worth(added: _Trial, step: int) -> float:
        size = sum(trial.most_leaves for trial in trials if trial.curve.weight or trial is added)
        return held.gain(held.losses((total + added.raw) / step)) - price * math.log1p(size)

    for step in range(1, _BLEND_STEPS + 1):
        best = max(trials, key=partial(worth, step=step))
        total += best.raw
        best.curve.weight += 1 / _BLEND_STEPS
    if not held.beats_constant(total / _BLEND_STEPS):
        for trial in trials:
            trial.curve.weight = 0.0


def _slowing(trial: _Trial, most: int, room: int) -> float:
    """What divides a booster's learning rate on all rows, and multiplies its rounds.

    More rounds average out its randomness, as the blend's other boosters do too. That is worth
    most where it has much of the weight and small trees.
    """
    wanted = _SLOWING_OF_TEN_LEAVES * trial.curve.weight * math.sqrt(10 / _leaves_of(trial.shape))
    return max(min(wanted, most, room / trial.most_leaves), 1)


def tune(boosting: BoostingData, fixed: Params, seed: int, effort: Effort) -> Fitted:
    """Fit a self-tuned blend. `fixed` are the user's hyperparameters, which every shape gets."""
    shapes = _shapes(boosting, effort, fixed)
    try:
        folds = boosting.training.splitter.folds(effort.n_folds, seed)[-effort.n_used :]
    except TooFewRows:
        return boosting.fit(shapes[0], _FALLBACK_ROUNDS)._replace(warning=_NO_FOLDS)
    most_slowing = min(effort.slowing, 1) if "learning_rate" in fixed else effort.slowing
    held, trials = _HeldOut(boosting, folds), list[_Trial]()
    tried_at = 0.65 if most_slowing else 1.0
    with portion(0.0, tried_at):
        for number, shape in enumerate(counted(shapes, len(shapes))):
            best = max((trial.gain for trial in trials), default=-np.inf)
            trials.append(_run_trial(shape, number, held, effort, best))
    _blend(trials, held)
    curves = [trial.curve for trial in trials]
    used = [number for number, curve in enumerate(curves) if curve.weight and curve.chosen]

    def final(number: int) -> tuple[Booster, int, float]:
        shape, curve = trials[number].shape, trials[number].curve
        if tried := trials[number].booster:
            return tried, curve.chosen, curve.weight
        slowing = _slowing(trials[number], most_slowing, _room_for_leaves(boosting))
        slower = shape._replace(learning_rate=shape.learning_rate / slowing)
        threads = boosting.threads if len(folds) == 1 else 1
        booster = boosting.booster(slower, 16 * number, None, threads)
        booster.grow(round(curve.chosen * slowing * _MORE_ROUNDS))
        return booster, booster.n_rounds, curve.weight

    parts = in_order(final, used, 1 if len(folds) == 1 else boosting.threads)
    with portion(tried_at, 1.0):
        ensemble = boosting.balanced(boosting.ensemble(counted(parts, len(used))))
    is_robust = boosting.training.n_classes or isinstance(boosting.loss, Quantile)
    warning = None if used else _NO_GAIN + ("" if is_robust else _OUTLIERS)
    return Fitted(ensemble, learning=curves, warning=warning)
