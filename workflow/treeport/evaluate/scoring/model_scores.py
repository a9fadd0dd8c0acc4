"""A finished model's scores on labelled rows: the same for its test rows as for later ones."""

from typing import NamedTuple

import numpy as np
from msgspec import structs

from treeport.dataset.dataset import Dataset
from treeport.dataset.splitting.labelled_rows import LabelledRows
from treeport.evaluate.scoring.usefulness import ValueTable, range_scores, value_score
from treeport.evaluate.uncertainty.intervals import proportion_of, scores_with_intervals
from treeport.evaluate.uncertainty.resampling import Units
from treeport.models.fitted.fingerprint import fingerprint_of
from treeport.models.fitted.model import Model
from treeport.models.fitted.stored_scores import StoredScores
from treeport.scores.metrics import best_constant
from treeport.scores.score import Scores
from treeport.scores.scoring import SQUARED_ERROR, Scoring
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


class ScoredRows(NamedTuple):
    """Rows with known outcomes, and all else that it takes to score predictions for them."""

    target: Array
    weights: Array
    units: Units
    seed: int
    positive: int | None
    values: ValueTable | None
    labelled: LabelledRows | None  # these rows and those of unknown classes, if there are any
    scoring: Scoring = SQUARED_ERROR

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        seed: int,
        values: ValueTable | None,
        scoring: Scoring,
        is_test: bool = True,
    ) -> "ScoredRows":
        """A dataset's test rows, or its training rows."""
        rows, labelled = (dataset.test, dataset.labelled) if is_test else (dataset.train, None)
        target, weights = dataset.target[rows], dataset.weights[rows]
        units = Units.of(dataset.splitter.take(rows))
        positive = dataset.profile.positive
        return cls(target, weights, units, seed, positive, values, labelled, scoring)

    def scores(self, outputs: Array, answers: Array) -> Scores:
        target, weights, units, seed, positive, values, labelled, scoring = self
        scores = scores_with_intervals(
            target, outputs, units, seed, positive, answers, weights, scoring
        )
        if values is not None:
            scores["value"] = value_score(values, target, answers, units, weights)
        if labelled:  # the rows of unknown classes count as wrong
            right = np.zeros(len(labelled.is_known))
            right[labelled.is_known] = answers == target
            scores["accuracy"] = proportion_of(right, Units.of(labelled.splitter), labelled.weights)
        return scores


def baseline_outputs(dataset: Dataset, learned: Array, n_rows: int, scoring: Scoring) -> Array:
    """The outputs of guessing: the `learned` rows' class proportions, or their best constant."""
    target, weights = dataset.target[learned], dataset.weights[learned]
    if not dataset.n_classes:
        return np.full((n_rows, 1), best_constant(target, weights, scoring.level))
    totals = np.bincount(target.astype(np.intp), weights, dataset.n_classes)
    return np.tile(totals / totals.sum(), (n_rows, 1))


def model_scores(model: Model, predicted: Predictions, rows: ScoredRows) -> Scores:
    return answer_scores(predicted, model.decide(predicted.outputs), rows)


def answer_scores(predicted: Predictions, answers: Array, rows: ScoredRows) -> Scores:
    scores = rows.scores(predicted.outputs, answers)
    if (ends := predicted.ends) is not None:
        scores[RANGE_COVERAGE] = range_scores(rows.target, ends, rows.units, rows.weights).coverage
    return scores


def scoring_of_saved(model: Model) -> Scoring:
    """The scoring that a model was tested by, or else the one that its loss asks for."""
    tested = model.tested.scoring if model.tested else SQUARED_ERROR
    return Scoring.of(model.params) if tested == SQUARED_ERROR else tested


def on_test_rows(
    model: Model, dataset: Dataset, scoring: Scoring = SQUARED_ERROR, threads: int = 1
) -> StoredScores:
    predicted = Predictions.by(model, dataset.values[dataset.test], threads)
    seed = model.origin.seed if model.origin else 0
    rows = ScoredRows.of(dataset, seed, model.decision.values, scoring)
    stored = StoredScores.of(
        dataset.profile.rows.test, model_scores(model, predicted, rows), scoring
    )
    return structs.replace(stored, fingerprint=fingerprint_of(dataset, len(dataset.target)))
