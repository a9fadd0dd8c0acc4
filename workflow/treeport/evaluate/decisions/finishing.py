"""Gives fitted trees their calibration, decision and range, from out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from treeport.dataset.dataset import Dataset
from treeport.evaluate.decisions.calibrating import choose_calibration
from treeport.evaluate.decisions.conformal import choose_ranges
from treeport.evaluate.decisions.cutoffs import choose_decision
from treeport.evaluate.decisions.goal import DecisionGoal
from treeport.evaluate.decisions.horizons import choose_ranges_ahead
from treeport.evaluate.folds.out_of_fold import OutOfFold, PredictedFold, pool_for, traits_of
from treeport.models.fitted.model import Model
from treeport.scores.decision import decide
from treeport.trees.compiled import Array


class FoldAnswers(NamedTuple):
    outputs: Array
    answers: Array
    is_decided: bool  # as the goal asks; that may take predictions that do not exist


def finish(model: Model, dataset: Dataset, out_of_fold: OutOfFold, goal: DecisionGoal) -> Model:
    if not dataset.n_classes and dataset.splitter.times is not None:
        return replace(model, ranges=choose_ranges_ahead(out_of_fold.folds, dataset))
    predict = partial(model.uncalibrated, dataset.values[: dataset.n_train])
    traits = traits_of(model.kind, model.params, dataset, dataset.train, predict)
    pool = pool_for(out_of_fold.folds, dataset, dataset.train, traits)
    if not dataset.n_classes:
        return replace(model, ranges=choose_ranges(pool, dataset))
    calibration = choose_calibration(pool, traits, dataset.n_train)
    decision = choose_decision(goal, pool, traits, calibration)
    return replace(model, calibration=calibration, decision=decision)


def fold_answers(
    fold: PredictedFold, dataset: Dataset, folds: Sequence[PredictedFold | None], goal: DecisionGoal
) -> FoldAnswers:
    """A fold's predictions, with a calibration and a cut-off chosen without its held-out rows."""
    if not dataset.n_classes:
        return FoldAnswers(fold.outputs, decide(fold.outputs), True)
    pool = pool_for(folds, dataset, fold.learned, fold.traits)
    calibration = choose_calibration(pool, fold.traits, len(fold.learned))
    decision = choose_decision(goal, pool, fold.traits, calibration)
    outputs = calibration.apply(fold.outputs)
    is_decided = pool is not None or not goal.needs_predictions
    return FoldAnswers(outputs, decide(outputs, decision), is_decided)
