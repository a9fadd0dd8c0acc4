"""One model's scores on the training rows and the test rows."""

from dataclasses import replace

import numpy as np
from msgspec import Struct
from sklearn.metrics import confusion_matrix

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.evaluate.cross_validation import FoldScores
from treeport.evaluate.curves import ClassCurves, Dots, class_curves, residual_dots
from treeport.evaluate.intervals import baseline_outputs, scores_with_intervals
from treeport.evaluate.resampling import Units
from treeport.models.builder import ModelBuilder
from treeport.models.kinds import Params
from treeport.models.model import Model
from treeport.scores.decision import decide
from treeport.scores.metrics import metrics_for
from treeport.scores.score import Scores
from treeport.trees.compiled import Array


class Evaluation(Struct):
    kind: str
    params: Params
    leaves: int
    train: Scores
    test: Scores
    folds: FoldScores
    without_suspects: Scores | None = None
    confusion: list[list[int]] | None = None  # rows are the actual classes
    curves: list[ClassCurves | None] = []  # for each shown class
    dots: Dots | None = None


def _scores(dataset: Dataset, rows: Array, outputs: Array, answers: Array, seed: int) -> Scores:
    units, positive = Units.of(dataset.layout.take(rows)), dataset.profile.positive
    target, weights = dataset.target[rows], dataset.weights[rows]
    return scores_with_intervals(target, outputs, units, seed, positive, answers, weights)


def baseline_guess(dataset: Dataset) -> Array:
    """The outputs for one row."""
    train = dataset.train
    return baseline_outputs(dataset.target[train], dataset.n_classes, 1, dataset.weights[train])


def baseline_scores(dataset: Dataset, seed: int) -> Scores:
    """Of always predicting the training rows' commonest class, or their mean."""
    outputs = np.repeat(baseline_guess(dataset), len(dataset.test), axis=0)
    scores = _scores(dataset, dataset.test, outputs, decide(outputs), seed)
    return {name: scores[name] for name in metrics_for(dataset.n_classes)}


def _without_suspects(config: Config, dataset: Dataset, name: str, threads: int) -> Scores:
    cleaning, seed = dataset.cleaning.without(list(dataset.profile.suspects)), config["seed"]
    if not cleaning.used:  # only guessing is left
        return baseline_scores(dataset, seed)
    model = ModelBuilder(
        config, replace(dataset, cleaning=cleaning), name, threads
    ).search_and_fit()
    outputs = model.outputs(dataset.values[dataset.n_train :], threads)
    return _scores(dataset, dataset.test, outputs, model.decide(outputs), seed)


def evaluate(
    config: Config, dataset: Dataset, name: str, model: Model, folds: FoldScores, threads: int
) -> Evaluation:
    seed, train, test = config["seed"], dataset.train, dataset.test
    outputs = model.outputs(dataset.values, threads)
    answers, target = model.decide(outputs), dataset.target[test]
    found = Evaluation(
        kind=model.kind.name,
        params=model.params,
        leaves=model.trees.n_leaves,
        train=_scores(dataset, train, outputs[train], answers[train], seed),
        test=_scores(dataset, test, outputs[test], answers[test], seed),
        folds=folds,
    )
    if dataset.profile.suspects:
        found.without_suspects = _without_suspects(config, dataset, name, threads)
    if not dataset.n_classes:
        found.dots = residual_dots(target, outputs[test], seed)
        return found
    labels, units = np.arange(dataset.n_classes), Units.of(dataset.layout.take(test))
    found.confusion = confusion_matrix(target.astype(int), answers[test], labels=labels).tolist()
    found.curves = [
        class_curves(target, outputs[test], label, units, seed, dataset.weights[test])
        for label in dataset.profile.shown_classes
    ]
    return found
