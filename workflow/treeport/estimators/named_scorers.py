"""Turns a scikit-learn scorer, or its name, into a scorer of a fold's shared predictions."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from treeport.models.search import FoldScorer, metric_scorer
from treeport.models.trainer import HeldOutSet
from treeport.scores.decision import decide
from treeport.scores.metrics import metrics_for
from treeport.trees.compiled import Array

_OUR_METRICS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "r2": "r2",
    "neg_root_mean_squared_error": "rmse",
    "neg_mean_absolute_error": "mae",
}


class _ReplayedClasses(ClassifierMixin, BaseEstimator):
    """Lets scikit-learn's scorers read predictions that exist already: its X is the outputs."""

    def __init__(self, classes_: Array) -> None:
        self.classes_ = classes_

    def predict_proba(self, outputs: Array) -> Array:
        return outputs

    def predict(self, outputs: Array) -> Array:
        return self.classes_[decide(outputs)]


class _ReplayedNumbers(RegressorMixin, BaseEstimator):
    def predict(self, outputs: Array) -> Array:
        return outputs[:, 0]


def fold_scorer(scoring: Any, classes: Array | None, is_weighted: bool) -> FoldScorer:
    name = scoring or ("r2" if classes is None else "accuracy")
    if _OUR_METRICS.get(name) in metrics_for(0 if classes is None else len(classes)):
        return metric_scorer(_OUR_METRICS[name])
    scorer = get_scorer(name)
    replay = _ReplayedNumbers() if classes is None else _ReplayedClasses(classes)

    def by_scikit_learn(held: HeldOutSet, outputs: Array) -> Array:
        y = held.target if classes is None else classes[held.target.astype(int)]
        weights = {"sample_weight": held.weights} if is_weighted else {}
        try:
            return np.array([scorer(replay, predicted, y, **weights) for predicted in outputs])
        except ValueError as error:  # as log loss raises on a fold that lacks a class
            warnings.warn(f"A fold could not be scored: {error}", stacklevel=1)
            return np.full(len(outputs), np.nan)

    return by_scikit_learn
