"""Gives fitted trees their calibration, decision and range, from out-of-fold predictions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from treeport.dataset.dataset import Dataset
from treeport.evaluate.decisions.calibrating import choose_calibration
from treeport.evaluate.decisions.conformal import choose_ranges
from treeport.evaluate.decisions.cutoffs import choose_decision
from treeport.evaluate.decisions.goal import DecisionGoal
from treeport.evaluate.folds.out_of_fold import (
    OutOfFold,
    OutputTraits,
    PooledFolds,
    PredictedFold,
    pool_for,
    traits_of_model,
)
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.scores.decision import Decision, decide
from treeport.trees.compiled import Array


class FoldAnswers(NamedTuple):
    outputs: Array
    answers: Array
    is_decided: bool  # as the goal asks; that may take predictions that do not exist


def _choices(
    goal: DecisionGoal, pool: PooledFolds | None, traits: OutputTraits, n_rows: int
) -> tuple[Calibration, Decision]:
    calibration = choose_calibration(pool, traits, n_rows)
    return calibration, choose_decision(goal, pool, traits, calibration)


def finish(model: Model, dataset: Dataset, found: OutOfFold, goal: DecisionGoal) -> Model:
    traits = traits_of_model(model, dataset)
    pool = pool_for(found.folds, dataset, dataset.train, traits)
    if not dataset.n_classes:
        return replace(model, ranges=choose_ranges(pool, dataset))
    calibration, decision = _choices(goal, pool, traits, dataset.n_train)
    return replace(model, calibration=calibration, decision=decision)


def fold_answers(
    fold: PredictedFold, dataset: Dataset, folds: Sequence[PredictedFold | None], goal: DecisionGoal
) -> FoldAnswers:
    """For a fold's held rows, as its trees would answer if finished without those rows."""
    if not dataset.n_classes:
        return FoldAnswers(fold.outputs, decide(fold.outputs), True)
    pool = pool_for(folds, dataset, fold.learned, fold.traits)
    calibration, decision = _choices(goal, pool, fold.traits, len(fold.learned))
    outputs = calibration.apply(fold.outputs)
    is_decided = pool is not None or not goal.needs_predictions
    return FoldAnswers(outputs, decide(outputs, decision), is_decided)
