"""One model's scores on the training rows and the test rows."""

import numpy as np
from msgspec import Struct
from sklearn.metrics import confusion_matrix

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.evaluate.decisions.cutoffs import GainsCurve
from treeport.evaluate.decisions.finishing import fold_answers
from treeport.evaluate.decisions.goal import DecisionGoal, goal_of
from treeport.evaluate.folds.extra_predictions import ExtraPredictions
from treeport.evaluate.folds.out_of_fold import OutOfFold
from treeport.evaluate.scoring.curves import (
    ClassCurves,
    ResidualSample,
    class_curves,
    residual_dots,
)
from treeport.evaluate.scoring.fold_scores import FoldScores, plain_scores, score_folds
from treeport.evaluate.scoring.model_scores import overall_accuracy
from treeport.evaluate.scoring.subgroups import (
    Subgroup,
    class_measures,
    number_measures,
    score_subgroups,
)
from treeport.evaluate.scoring.usefulness import (
    CutoffRow,
    RangeScores,
    caught_in_top,
    cutoff_table,
    range_scores,
    threshold_of_top,
    value_score,
)
from treeport.evaluate.uncertainty.intervals import baseline_outputs, scores_with_intervals
from treeport.evaluate.uncertainty.resampling import Units
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.models.hyperparameters import Params
from treeport.scores.decision import decide
from treeport.scores.score import Scores
from treeport.trees.compiled import Array


class Evaluation(Struct):
    kind: str
    params: Params
    leaves: int
    train: Scores
    test: Scores
    folds: FoldScores
    is_constant: bool = False  # no tree has a split
    without_suspects: Scores | None = None
    confusion: list[list[int]] | None = None  # rows are the actual classes
    curves: list[ClassCurves | None] = []  # for each shown class
    dots: ResidualSample | None = None
    subgroups: list[Subgroup] = []
    oob: dict[str, float] | None = None
    calibration: Calibration | None = None
    threshold: float | None = None  # this and the next three are for two classes
    cutoffs: list[CutoffRow] = []
    top_tenth: float | None = None
    top_tenth_threshold: float | None = None
    range: RangeScores | None = None


def _scores(
    dataset: Dataset, rows: Array, outputs: Array, answers: Array, goal: DecisionGoal, seed: int
) -> Scores:
    units = Units.of(dataset.splitter.take(rows))
    target, weights = dataset.target[rows], dataset.weights[rows]
    scores = scores_with_intervals(target, outputs, units, seed, goal.positive, answers, weights)
    if goal.values is not None:
        scores["value"] = value_score(goal.values, target, answers, units, weights)
    return scores


def _test_scores(
    dataset: Dataset, outputs: Array, answers: Array, goal: DecisionGoal, seed: int
) -> Scores:
    scores = _scores(dataset, dataset.test, outputs, answers, goal, seed)
    if dataset.labelled:
        target = dataset.target[dataset.test]
        scores["accuracy"] = overall_accuracy(dataset.labelled, target, answers)
    return scores


def baseline_guess(dataset: Dataset) -> Array:
    """The outputs for one row."""
    train = dataset.train
    return baseline_outputs(dataset.target[train], dataset.n_classes, 1, dataset.weights[train])


def baseline_scores(dataset: Dataset, goal: DecisionGoal, seed: int) -> Scores:
    """Of always predicting the training rows' commonest class, or their mean."""
    outputs = np.repeat(baseline_guess(dataset), len(dataset.test), axis=0)
    scores = _test_scores(dataset, outputs, decide(outputs), goal, seed)
    return {name: scores[name] for name in goal.metrics(dataset.n_classes)}


def _subgroups(dataset: Dataset, answers: Array) -> list[Subgroup]:
    test, target = dataset.test, dataset.target[dataset.test]
    if dataset.n_classes:
        measures = class_measures(target, answers, dataset.profile.positive)
    else:
        measures = number_measures(target, answers)
    units = Units.of(dataset.splitter.take(test))
    return list(score_subgroups(dataset.subgroups, measures, units, dataset.weights[test]))


def _without_suspects(
    dataset: Dataset, unseen: ExtraPredictions, goal: DecisionGoal, seed: int
) -> Scores:
    if not (second := unseen.without_suspects):  # only guessing is left
        return baseline_scores(dataset, goal, seed)
    outputs, answers, _ = fold_answers(second.test, dataset, second.folds, goal)
    return _test_scores(dataset, outputs, answers, goal, seed)


def _add_usefulness(found: Evaluation, dataset: Dataset, model: Model, outputs: Array) -> None:
    """`outputs` are those of the test rows."""
    test = dataset.test
    target, weights = dataset.target[test], dataset.weights[test]
    if cutoff := model.decision.cutoff:
        sweep = GainsCurve.of(outputs[:, cutoff.positive], target == cutoff.positive, weights)
        found.threshold, found.top_tenth = cutoff.threshold, caught_in_top(sweep)
        found.top_tenth_threshold = threshold_of_top(sweep)
        found.cutoffs = cutoff_table(sweep, model.decision)
    if model.ranges:
        low, high = model.ranges.around(dataset.values[test], outputs[:, 0])
        found.range = range_scores(
            target, low, high, Units.of(dataset.splitter.take(test)), weights
        )


def evaluate(
    config: Config,
    dataset: Dataset,
    model: Model,
    folds: OutOfFold,
    unseen: ExtraPredictions,
    threads: int,
) -> Evaluation:
    seed, train, test = config.seed, dataset.train, dataset.test
    outputs, goal = model.outputs(dataset.values, threads), goal_of(config, dataset.profile)
    answers, target = model.decide(outputs), dataset.target[test]
    found = Evaluation(
        kind=model.kind.name,
        params=model.params,
        leaves=model.trees.n_leaves,
        train=_scores(dataset, train, outputs[train], answers[train], goal, seed),
        test=_test_scores(dataset, outputs[test], answers[test], goal, seed),
        folds=score_folds(dataset, folds, goal),
        is_constant=model.trees.n_leaves == model.trees.n_trees,
        calibration=model.calibration,
        subgroups=_subgroups(dataset, answers[test]),
    )
    _add_usefulness(found, dataset, model, outputs[test])
    if bag := unseen.out_of_bag:
        calibrated = model.calibrate(bag.outputs)
        found.oob = plain_scores(dataset, bag.rows, calibrated, model.decide(calibrated), goal)
    if dataset.profile.suspects:
        found.without_suspects = _without_suspects(dataset, unseen, goal, seed)
    if not dataset.n_classes:
        found.dots = residual_dots(target, outputs[test], seed)
        return found
    labels, units = np.arange(dataset.n_classes), Units.of(dataset.splitter.take(test))
    found.confusion = confusion_matrix(target.astype(int), answers[test], labels=labels).tolist()
    found.curves = [
        class_curves(target, outputs[test], label, units, seed, dataset.weights[test])
        for label in dataset.profile.shown_classes
    ]
    return found
