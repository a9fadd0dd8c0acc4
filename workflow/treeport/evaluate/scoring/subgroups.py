"""A model's scores in each subgroup of the test rows, and whether it serves one clearly worse."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy import special

from treeport.dataset.subgroups import Subgrouping
from treeport.evaluate.uncertainty.influence import UNBOUNDED, ends_within, mean_of
from treeport.evaluate.uncertainty.intervals import proportion_of
from treeport.evaluate.uncertainty.resampling import CONFIDENCE, Units, efficiency
from treeport.limits import FEWEST_ROWS
from treeport.scores.score import Score, Scores
from treeport.trees.compiled import Array
from treeport.wording import joined, number, percent

_WORTH_NAMING = 1.25  # times the other rows' errors; on many rows any trifle is beyond chance
_MOST_NAMED = 3
_FEWEST_UNITS = 5  # fewer cannot show how a number varies
TITLES = {
    "base_rate": "base rate",
    "flag_rate": "flag rate",
    "error_rate": "error rate",
    "false_negative_rate": "false negative rate",
    "false_positive_rate": "false positive rate",
    "actual": "mean actual value",
    "predicted": "mean prediction",
    "bias": "bias",
    "mae": "MAE",
}


class ErrorComparison(Struct):
    """One kind of error in a subgroup, against the same in all other rows."""

    others: float
    p: float  # one-sided
    p_adjusted: float = 1.0


class Subgroup(Struct):
    column: str
    value: str
    rows: int
    scores: Scores
    against_others: dict[str, ErrorComparison]
    worse: list[str] = []  # the errors that are clearly higher than in the other rows


class RowMetric(NamedTuple):
    """A metric that is the mean of `values` over the rows `among`."""

    values: Array
    among: Array
    is_error: bool = False


def measures_for(
    target: Array, answers: Array, n_classes: int, positive: int | None
) -> dict[str, RowMetric]:
    everyone, wrong = np.ones(len(target), bool), answers != target
    if not n_classes:
        return {
            "actual": RowMetric(target, everyone),
            "predicted": RowMetric(answers, everyone),
            "bias": RowMetric(answers - target, everyone),
            "mae": RowMetric(np.abs(answers - target), everyone, is_error=True),
        }
    if positive is None:
        return {"error_rate": RowMetric(wrong, everyone, is_error=True)}
    return {
        "base_rate": RowMetric(target == positive, everyone),
        "flag_rate": RowMetric(answers == positive, everyone),
        "error_rate": RowMetric(wrong, everyone, is_error=True),
        "false_negative_rate": RowMetric(wrong, target == positive, is_error=True),
        "false_positive_rate": RowMetric(wrong, target != positive, is_error=True),
    }


def _score(measure: RowMetric, rows: Array, units: Units, weights: Array) -> Score:
    if (scored := rows & measure.among).sum() < FEWEST_ROWS:
        return Score(math.nan)
    values, units, weights = measure.values[scored], units.take(scored), weights[scored]
    if values.dtype == bool:
        return proportion_of(values * 1.0, units, weights)
    bounds = (0, math.inf) if measure.is_error else UNBOUNDED
    score = mean_of(values, units, weights, bounds)
    if not score.has_interval or units.n_units * efficiency(weights) < _FEWEST_UNITS:
        return Score(score.value)
    # A small subgroup's skew may point the wrong way, so it shortens neither side.
    half = (score.high - score.low) / 2
    low = min(score.low, ends_within(score.value, half, bounds)[0])
    return Score(score.value, low, max(score.high, score.value + half))


def _compare(
    measure: RowMetric, rows: Array, units: Units, weights: Array
) -> ErrorComparison | None:
    """Welch's test on whole units. None if either side has too few to show how it varies."""
    sides = [rows & measure.among, ~rows & measure.among]
    if any(side.sum() < FEWEST_ROWS for side in sides):
        return None
    n_units = min(units.count(side) * efficiency(weights[side]) for side in sides)
    if n_units < 2:
        return None
    scale = float(measure.values.max()) or 1.0
    values, parts = measure.values / scale, [weights * side / weights[side].sum() for side in sides]
    inside, others = (float((values * part).sum()) for part in parts)
    influence = (values - inside) * parts[0] - (values - others) * parts[1]
    seen = np.square(units.totals(influence)).sum() * n_units / (n_units - 1)
    # A few rows that are all wrong show no spread, so assume at least that of all the rows.
    assumed = values[measure.among].var() * np.square(parts[0] - parts[1]).sum()
    error = math.sqrt(max(seen, assumed))
    p_value = special.stdtr(n_units - 1, (others - inside) / error) if error > 1e-12 else 1.0
    return ErrorComparison(others * scale, float(p_value))


def score_subgroups(
    groupings: Sequence[Subgrouping], measures: dict[str, RowMetric], units: Units, weights: Array
) -> Iterator[Subgroup]:
    for grouping in groupings:
        for index, label in enumerate(grouping.labels):
            rows, scores, comparisons = grouping.of_row == index, {}, {}
            for name, measure in measures.items():
                scores[name] = _score(measure, rows, units, weights)
                if measure.is_error and (comparison := _compare(measure, rows, units, weights)):
                    comparisons[name] = comparison
            yield Subgroup(grouping.column, label, int(rows.sum()), scores, comparisons)


def mark_worse(subgroups: Sequence[Subgroup]) -> None:
    """Mark the significantly worse errors, with Bonferroni's correction over all models."""
    n_tests = sum(len(subgroup.against_others) for subgroup in subgroups)
    for subgroup in subgroups:
        for comparison in subgroup.against_others.values():
            comparison.p_adjusted = min(1.0, comparison.p * n_tests)
        subgroup.worse = [
            name
            for name, comparison in subgroup.against_others.items()
            if comparison.p_adjusted < 1 - CONFIDENCE
            and subgroup.scores[name].value >= _WORTH_NAMING * comparison.others
        ]


def measure_text(name: str, value: float) -> str:
    if math.isnan(value):
        return "too few"
    return percent(value) if name.endswith("_rate") else number(value)


def _clearest(subgroup: Subgroup) -> str:
    return min(subgroup.worse, key=lambda name: subgroup.against_others[name].p)


def _described(subgroup: Subgroup) -> str:
    name = _clearest(subgroup)
    inside = measure_text(name, subgroup.scores[name].value)
    others = measure_text(name, subgroup.against_others[name].others)
    return f"{subgroup.column} = {subgroup.value} ({TITLES[name]} {inside} against {others})"


def subgroup_warnings(model: str, subgroups: Sequence[Subgroup]) -> Iterator[str]:
    if worse := [subgroup for subgroup in subgroups if subgroup.worse]:
        worse.sort(key=lambda subgroup: subgroup.against_others[_clearest(subgroup)].p)
        named = joined(list(map(_described, worse)), most=_MOST_NAMED)
        yield f"{model} does clearly worse than on the other test rows for {named}."


def subgroup_table(by_model: Mapping[str, Sequence[Subgroup]]) -> dict[str, list[object]]:
    """The columns of subgroups.csv."""
    table: dict[str, list[object]] = {}
    for model, subgroups in by_model.items():
        for group in subgroups:
            row = {"model": model, "column": group.column, "value": group.value, "rows": group.rows}
            for name, score in group.scores.items():
                row |= {name: score.value, f"{name}_low": score.low, f"{name}_high": score.high}
            row["worse"] = " ".join(group.worse)
            for key, cell in row.items():
                table.setdefault(key, []).append(cell)
    return table
