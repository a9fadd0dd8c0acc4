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
from treeport.evaluate.scoring.curves import ClassCurves, ResidualSample, class_curves
from treeport.evaluate.scoring.deciles import Decile, deciles
from treeport.evaluate.scoring.fold_scores import FoldScores, plain_scores, score_folds
from treeport.evaluate.scoring.model_scores import ScoredRows, baseline_outputs
from treeport.evaluate.scoring.subgroups import Subgroup, measures_for, score_subgroups
from treeport.evaluate.scoring.usefulness import (
    CutoffRow,
    RangeScores,
    cutoff_table,
    range_scores,
    top_rows,
)
from treeport.models.fitted.calibration import Calibration
from treeport.models.fitted.model import Model
from treeport.models.hyperparameters import Params
from treeport.scores.decision import decide
from treeport.scores.score import Scores
from treeport.scores.scoring import SQUARED_ERROR, Scoring
from treeport.trees.compiled import Array


class Evaluation(Struct):
    kind: str
    params: Params
    leaves: int
    train: Scores
    test: Scores
    folds: FoldScores
    scoring: Scoring
    is_constant: bool = False  # no tree has a split
    without_suspects: Scores | None = None
    confusion: list[list[int]] | None = None  # rows are the actual classes
    curves: list[ClassCurves | None] = []  # for each shown class
    dots: ResidualSample | None = None
    deciles: list[Decile] = []
    subgroups: list[Subgroup] = []
    oob: dict[str, float] | None = None
    calibration: Calibration | None = None
    threshold: float | None = None  # this and the next three are for two classes
    cutoffs: list[CutoffRow] = []
    top_tenth: float | None = None
    top_tenth_threshold: float | None = None
    range: RangeScores | None = None


def baseline_scores(dataset: Dataset, test: ScoredRows, goal: DecisionGoal) -> Scores:
    """The test scores of always predicting the training rows' commonest class or best constant."""
    outputs = baseline_outputs(dataset, dataset.train, len(test.target), test.scoring)
    scores = test.scores(outputs, decide(outputs))
    return {name: scores[name] for name in goal.metrics(dataset.n_classes, test.scoring)}


def _add_class_results(result: Evaluation, model: Model, test: ScoredRows, outputs: Array) -> None:
    labels, answers = np.arange(outputs.shape[1]), model.decide(outputs)
    result.confusion = confusion_matrix(test.target.astype(int), answers, labels=labels).tolist()
    if cutoff := model.decision.cutoff:
        positive = cutoff.positive
        gains = GainsCurve.of(outputs[:, positive], test.target == positive, test.weights)
        result.threshold, result.cutoffs = cutoff.threshold, cutoff_table(gains, model.decision)
        result.top_tenth, result.top_tenth_threshold = top_rows(gains)


def evaluate(
    config: Config,
    dataset: Dataset,
    model: Model,
    folds: OutOfFold,
    extra: ExtraPredictions,
    threads: int,
    scoring: Scoring = SQUARED_ERROR,
) -> Evaluation:
    seed, goal = config.seed, goal_of(config, dataset.profile)
    train, test = (
        ScoredRows.of(dataset, seed, goal.values, scoring, is_test) for is_test in (False, True)
    )
    on_train, outputs = np.split(model.outputs(dataset.values, threads), [dataset.n_train])
    answers = model.decide(outputs)
    measures = measures_for(test.target, answers, dataset.n_classes, goal.positive)
    result = Evaluation(
        kind=model.kind.name,
        params=model.params,
        leaves=model.trees.n_leaves,
        train=train.scores(on_train, model.decide(on_train)),
        test=test.scores(outputs, answers),
        folds=score_folds(dataset, folds, goal, scoring),
        scoring=scoring,
        is_constant=model.trees.n_leaves == model.trees.n_trees,
        calibration=model.calibration,
        subgroups=list(score_subgroups(dataset.subgroups, measures, test.units, test.weights)),
    )
    if (bag := extra.out_of_bag) is not None and len(rows := np.flatnonzero(~np.isnan(bag[:, 0]))):
        calibrated = model.calibrate(bag[rows])
        decided = model.decide(calibrated)
        result.oob = plain_scores(dataset, rows, calibrated, decided, goal, scoring)
    if second := extra.without_suspects:
        finished = fold_answers(second.test, dataset, second.folds, goal)
        result.without_suspects = test.scores(finished.outputs, finished.answers)
    elif dataset.profile.suspects:  # only guessing is left
        result.without_suspects = baseline_scores(dataset, test, goal)
    if model.ranges:
        ends = np.stack(model.ranges.around(dataset.values[dataset.test], outputs[:, 0]))
        result.range = range_scores(test.target, ends, test.units, test.weights)
        if horizon := model.ranges.horizon:
            result.range.growth = float(horizon.of(dataset.values[dataset.test]).max())
    if not dataset.n_classes:
        result.dots = ResidualSample.of(test.target, outputs, seed)
        result.deciles = deciles(test.target, answers, test.units, test.weights, scoring.level)
        return result
    _add_class_results(result, model, test, outputs)
    result.curves = [
        class_curves(test.target, outputs, label, test.units, seed, test.weights)
        for label in dataset.profile.shown_classes
    ]
    return result
