"""A finished model's scores on labelled rows: the same for its test rows as for later ones."""

from typing import NamedTuple

import numpy as np

from treeport.dataset.dataset import Dataset
from treeport.dataset.splitting.labelled_rows import LabelledRows
from treeport.evaluate.scoring.usefulness import range_scores, value_score
from treeport.evaluate.uncertainty.intervals import proportion_of, scores_with_intervals
from treeport.evaluate.uncertainty.resampling import Units
from treeport.models.fitted.model import Model
from treeport.models.fitted.stored_scores import StoredScores
from treeport.scores.score import Score, Scores
from treeport.trees.compiled import Array

RANGE_COVERAGE = "range_coverage"


class Predictions(NamedTuple):
    outputs: Array
    ends: Array | None  # low and high x rows, if the model has ranges

    @classmethod
    def by(cls, model: Model, values: Array, threads: int) -> "Predictions":
        outputs = model.outputs(values, threads)
        if not model.ranges:
            return cls(outputs, None)
        return cls(outputs, np.stack(model.ranges.around(values, outputs[:, 0])))

    @classmethod
    def join(cls, parts: list["Predictions"]) -> "Predictions":
        ends = [part.ends for part in parts if part.ends is not None]
        return cls(np.vstack([part.outputs for part in parts]), np.hstack(ends) if ends else None)

    def take(self, rows: Array) -> "Predictions":
        return Predictions(self.outputs[rows], None if self.ends is None else self.ends[:, rows])


def model_scores(
    model: Model, predicted: Predictions, target: Array, units: Units, weights: Array
) -> Scores:
    seed, positive = (model.origin.seed, model.origin.positive) if model.origin else (0, None)
    outputs, answers = predicted.outputs, model.decide(predicted.outputs)
    scores = scores_with_intervals(target, outputs, units, seed, positive, answers, weights)
    if model.decision.values is not None:
        scores["value"] = value_score(model.decision.values, target, answers, units, weights)
    if predicted.ends is not None:
        low, high = predicted.ends
        scores[RANGE_COVERAGE] = range_scores(target, low, high, units, weights).coverage
    return scores


def overall_accuracy(rows: LabelledRows, target: Array, answers: Array) -> Score:
    """`target` and `answers` are those of the rows of known classes. The others are wrong."""
    right = np.zeros(len(rows.is_known))
    right[rows.is_known] = answers == target
    return proportion_of(right, np.ones(len(right), bool), Units.of(rows.splitter), rows.weights)


def on_test_rows(model: Model, dataset: Dataset, threads: int = 1) -> StoredScores:
    test = dataset.test
    predicted = Predictions.by(model, dataset.values[test], threads)
    units, weights = Units.of(dataset.splitter.take(test)), dataset.weights[test]
    target = dataset.target[test]
    scores = model_scores(model, predicted, target, units, weights)
    if dataset.labelled:
        answers = model.decide(predicted.outputs)
        scores["accuracy"] = overall_accuracy(dataset.labelled, target, answers)
    return StoredScores.of(dataset.profile.rows.test, scores)
