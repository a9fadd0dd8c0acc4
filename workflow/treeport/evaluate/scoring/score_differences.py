"""The differences between two models' scores on the same labelled rows."""

from typing import NamedTuple

import numpy as np

from treeport.evaluate.scoring.model_scores import RANGE_COVERAGE, Predictions, ScoredRows
from treeport.evaluate.scoring.usefulness import row_values
from treeport.evaluate.uncertainty import paired
from treeport.evaluate.uncertainty.resampling import Units
from treeport.scores.score import Score, Scores
from treeport.trees.compiled import Array


class Contender(NamedTuple):
    """What one model made of the rows."""

    predicted: Predictions
    answers: Array
    scores: Scores


def _influence(metric: str, model: Contender, rows: ScoredRows) -> paired.Influence:
    (outputs, ends), answers = model.predicted, model.answers
    target, weights = rows.target, rows.weights
    if metric == RANGE_COVERAGE and ends is not None:
        return paired.on_proportion(((ends[0] <= target) & (target <= ends[1])) * 1.0, weights)
    if metric == "value" and rows.values is not None:
        return paired.on_mean(row_values(rows.values, target, answers), weights)
    if metric == "accuracy" and (labelled := rows.labelled):
        right = np.zeros(len(labelled.is_known))
        right[labelled.is_known] = answers == target
        return paired.on_proportion(right, labelled.weights)
    if outputs.shape[1] == 1:
        return paired.on_number_score(metric, target, answers, weights, rows.scoring)
    return paired.on_class_score(metric, target, outputs, answers, weights, rows.positive)


def score_differences(old: Contender, new: Contender, rows: ScoredRows) -> Scores:
    """New less old, with paired intervals, for each score that both have."""

    pairs = zip((*old.predicted, old.answers), (*new.predicted, new.answers), strict=True)
    are_same = all(np.array_equal(np.asarray(before), np.asarray(after)) for before, after in pairs)

    def difference(metric: str) -> Score:
        plain = Score(new.scores[metric].value - old.scores[metric].value)
        if not plain.is_defined:
            return plain
        if are_same:
            return Score(0.0, 0.0, 0.0)
        units, weights = rows.units, rows.weights
        if metric == "accuracy" and rows.labelled:
            units, weights = Units.of(rows.labelled.splitter), rows.labelled.weights
        before, after = (_influence(metric, model, rows) for model in (old, new))
        return paired.paired_difference(plain.value, before, after, units, weights)

    return {metric: difference(metric) for metric in new.scores if metric in old.scores}
