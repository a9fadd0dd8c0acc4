"""Intervals and tests from repeated cross-validation, by Nadeau and Bengio's correction.

Folds share training rows, so their scores vary less than independent ones would. The correction
adds the ratio of held-out to training rows to the usual 1 / folds. Repeats bring no new rows, so
the degrees of freedom are those of one repeat; with all of them, equal forests differ too often.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy import special

from treeport.evaluate.uncertainty.influence import UNBOUNDED, ends_within
from treeport.evaluate.uncertainty.resampling import CONFIDENCE, t_quantile
from treeport.scores.metrics import METRICS, bounds_of
from treeport.scores.score import Score
from treeport.trees.compiled import Array


class CvDesign(NamedTuple):
    n_folds: int  # in one repeat
    held_ratio: float
    n_classes: int = 0


class Comparison(Struct):
    models: tuple[str, str]
    difference: Score  # the first less the second
    p: float
    p_adjusted: float = 1.0
    better: str | None = None


def _corrected(values: Array, design: CvDesign) -> tuple[float, float, int]:
    """The mean, standard error and degrees of freedom over the folds that have a score."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return (values[0] if len(values) else math.nan), math.nan, 1
    spread = math.hypot(*(values - values.mean())) / math.sqrt(len(values) - 1)
    return (
        values.mean(),
        spread * math.sqrt(1 / len(values) + design.held_ratio),
        min(len(values), design.n_folds) - 1,
    )


def cv_score(metric: str, values: Array, design: CvDesign) -> Score:
    mean, error, degrees = _corrected(values, design)
    bounds = bounds_of(metric, design.n_classes) if metric in METRICS else UNBOUNDED
    return Score(mean, *ends_within(mean, t_quantile(degrees) * error, bounds))


def compare(by_model: dict[str, Array], design: CvDesign, sign: int) -> list[Comparison]:
    """Test every pair of models on the same folds, with Holm's correction for the pairs."""
    pairs = []
    for first, second in combinations(by_model, 2):
        mean, error, degrees = _corrected(by_model[first] - by_model[second], design)
        half = t_quantile(degrees) * error
        # Differences that never vary come from too few rows to test anything.
        p_value = (
            2 * special.stdtr(degrees, -abs(mean) / error) if error > 1e-12 * abs(mean) else 1.0
        )
        difference = Score(mean, mean - half, mean + half)
        pairs.append(Comparison((first, second), difference, float(p_value)))
    adjusted = 0.0
    for index, pair in enumerate(sorted(pairs, key=lambda pair: pair.p)):
        pair.p_adjusted = adjusted = max(adjusted, min(1.0, pair.p * (len(pairs) - index)))
        if adjusted < 1 - CONFIDENCE:
            pair.better = pair.models[int(sign * pair.difference.value < 0)]
    return pairs
