"""The warnings about one model's results."""

from collections.abc import Iterator

import numpy as np

from treeport.dataset.constraints import constrained_columns, made_from
from treeport.dataset.dataset import Dataset
from treeport.evaluate.decisions.goal import DecisionGoal
from treeport.evaluate.scoring.evaluation import Evaluation
from treeport.evaluate.scoring.subgroups import subgroup_warnings
from treeport.models.fitted.ranges import COVERAGE
from treeport.table.text.labels import spoken
from treeport.wording import joined, percent

_LOW_COVERAGE = 0.85


def _flags_no_one(result: Evaluation, dataset: Dataset) -> bool:
    """Whether no test row is predicted as positive, which a high accuracy can hide."""
    positive = dataset.profile.positive
    return positive is not None and not np.array(result.confusion)[:, positive].any()


def cutoff_advice(result: Evaluation, dataset: Dataset, goal: DecisionGoal) -> Iterator[str]:
    """How to change the config, if the model flags no one."""
    if not _flags_no_one(result, dataset):
        return
    if goal.values is not None:
        yield "By `decision.values`, no test row is likely enough to be worth flagging."
    elif goal.threshold is not None or goal.needs_predictions:
        yield "cutoffs.csv shows what a lower `decision.threshold` would flag."
    else:
        yield "To choose a cut-off, set `decision: {maximize: f1}`, or a `capacity` or `values`."


def _off_capacity(name: str, result: Evaluation, capacity: float) -> Iterator[str]:
    flagged = next(row.proportion_flagged for row in result.cutoffs if row.chosen)
    by_chance = 3 * (capacity * (1 - capacity) / result.cutoffs[-1].flagged) ** 0.5
    if abs(flagged - capacity) > max(by_chance, capacity / 5):
        yield (
            f"{name} flags {percent(flagged)} of the test rows, for a capacity of "
            f"{percent(capacity)}. Either many rows have the same probability, and are flagged "
            "together or not at all, or the test rows differ from the training rows."
        )


def _short_ranges(name: str, result: Evaluation, dataset: Dataset) -> Iterator[str]:
    coverage = result.range.coverage if result.range else None
    if coverage and coverage.high < COVERAGE and coverage.value < _LOW_COVERAGE:
        which = "unlike" if dataset.splitter.times is None else "later than"
        yield (
            f"The {percent(COVERAGE)} ranges of {name} hold only {percent(coverage.value)} of the "
            f"test rows, so they are too narrow for rows {which} those that it learned from."
        )


def _loose_constraints(name: str, result: Evaluation, dataset: Dataset) -> Iterator[str]:
    """Warns of unconstrained columns that are computed from one in `monotonic_cst`."""
    cleaning = dataset.cleaning
    names = [column.name for column in cleaning.columns]
    plain = [names[index] for index in cleaning.plain]
    used = [names[index] for index in cleaning.used]
    constrained = constrained_columns(result.params.get("monotonic_cst"), plain)
    for column in constrained:
        changing = [column, *made_from([column], cleaning.derived)]
        changing += [
            names[edit.column]
            for edit in cleaning.edits
            if any(names[index] in changing for index in edit.reads)
        ]
        free = [other for other in used if other in changing and other not in constrained]
        if free:
            yield (
                f"The constraint of {name} on {column} does not reach what is computed from it: "
                f"{joined(free)}. So predictions can still go either way with {column}. Constrain "
                "each of those too, or remove it."
            )


def model_warnings(
    name: str, result: Evaluation, dataset: Dataset, goal: DecisionGoal
) -> Iterator[str]:
    """All of a model's warnings, the most serious first."""
    if _flags_no_one(result, dataset):
        label = spoken(dataset.profile.positive_label or "", dataset.outcome.name)
        yield (
            f"{name} flags no one: no test row is predicted as {label}, so the accuracy is that "
            "of guessing."
        )
    if result.is_constant:
        yield (
            f"{name} predicts the same for every row, as it found no split worth making. The "
            "columns may say nothing about the target, the rows may be too few, or outliers may "
            "hide the pattern."
        )
    yield from _loose_constraints(name, result, dataset)
    yield from _short_ranges(name, result, dataset)
    if goal.capacity is not None:
        yield from _off_capacity(name, result, goal.capacity)
    yield from subgroup_warnings(name, result.subgroups)
