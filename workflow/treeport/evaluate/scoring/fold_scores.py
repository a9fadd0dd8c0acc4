"""The cross-validated scores. Each fold is calibrated and given its cut-off without its rows."""

import numpy as np
from msgspec import Struct

from treeport.dataset.dataset import Dataset
from treeport.dataset.splitter import FoldRows
from treeport.evaluate.decisions.finishing import fold_answers
from treeport.evaluate.decisions.goal import DecisionGoal
from treeport.evaluate.folds.out_of_fold import CvPlan, OutOfFold, PredictedFold
from treeport.evaluate.scoring.model_scores import baseline_outputs
from treeport.evaluate.scoring.usefulness import row_values
from treeport.scores.decision import decide
from treeport.scores.metrics import metrics_for, score_once
from treeport.scores.scoring import Scoring
from treeport.trees.compiled import Array

_OF_PREDICTED_CLASSES = ("accuracy", "balanced_accuracy", "value")


class FoldScores(Struct):
    plan: CvPlan
    held_ratio: float  # of the rows scored to the rows learned from
    scores: dict[str, Array]  # for each metric, its value on each fold


def plain_scores(
    dataset: Dataset,
    rows: Array,
    outputs: Array,
    answers: Array,
    goal: DecisionGoal,
    scoring: Scoring,
) -> dict[str, float]:
    """The scores of these predictions, without intervals."""
    target, weights, scores = dataset.target[rows], dataset.weights[rows], {}
    certain = (answers[:, None] == np.arange(dataset.n_classes)).astype(float)
    for metric in metrics_for(dataset.n_classes, scoring):
        scored = certain if metric in _OF_PREDICTED_CLASSES else outputs
        scores[metric] = score_once(metric, target, scored, weights, goal.positive, scoring)
    if goal.values is not None:
        scores["value"] = np.average(row_values(goal.values, target, answers), weights=weights)
    return scores


def score_folds(
    dataset: Dataset, out_of_fold: OutOfFold, goal: DecisionGoal, scoring: Scoring
) -> FoldScores:
    def scores_of(fold: PredictedFold | None) -> dict[str, float]:
        if fold is None:
            return {}
        outputs, answers, is_decided = fold_answers(fold, dataset, out_of_fold.folds, goal)
        scores = plain_scores(dataset, fold.held, outputs, answers, goal, scoring)
        return {
            metric: score
            for metric, score in scores.items()
            if is_decided or metric not in _OF_PREDICTED_CLASSES
        }

    by_fold = list(map(scores_of, out_of_fold.folds))
    metrics = goal.metrics(dataset.n_classes, scoring)
    scores = {name: np.array([fold.get(name, np.nan) for fold in by_fold]) for name in metrics}
    return FoldScores(out_of_fold.plan, out_of_fold.held_ratio, scores)


def guessing_by_fold(
    dataset: Dataset, folds: list[FoldRows], goal: DecisionGoal, scoring: Scoring, like: FoldScores
) -> dict[str, Array]:
    """The scores of guessing on each fold, where those of a model are defined."""
    by_fold = []
    for learned, held in folds:
        outputs = baseline_outputs(dataset, learned, len(held), scoring)
        by_fold.append(plain_scores(dataset, held, outputs, decide(outputs), goal, scoring))
    return {
        name: np.where(np.isnan(like.scores.get(name, 0)), np.nan, [one[name] for one in by_fold])
        for name in by_fold[0]
    }
