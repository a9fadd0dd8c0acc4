"""Compares a saved model with the one that it would replace, on the same labelled rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from treeport.errors import InputError, listed, suggestion
from treeport.evaluate.monitoring.later_rows import (
    Outcomes,
    PredictedTable,
    has_learned_from,
    predict_table,
    read_outcomes,
)
from treeport.evaluate.monitoring.prediction_changes import PredictionChanges, prediction_changes
from treeport.evaluate.monitoring.score_changes import (
    BETTER,
    WORSE,
    change_since_test,
    paired_change,
    sign_of,
)
from treeport.evaluate.monitoring.scoring_rules import ScoringRules, class_codes
from treeport.evaluate.scoring.model_scores import Predictions, answer_scores
from treeport.evaluate.scoring.score_differences import Contender, score_differences
from treeport.models.fitted.model import Model
from treeport.progress import portion
from treeport.scores.decision import EQUAL
from treeport.scores.metrics import LEAST_PROBABILITY, log_losses, loss_metric
from treeport.scores.score import Scores
from treeport.table.columns.parser import Parser
from treeport.table.read import TableFile
from treeport.trees.compiled import Array
from treeport.wording import plural

AGES = ("old", "new")
Verdict = Literal["better", "worse", "same", "no_clear_difference", "unknown"]


class ModelOnTable(NamedTuple):
    """Each model reads the table itself, as each has its own columns and missing values."""

    model: Model
    rows: TableFile
    parser: Parser


class Gate(NamedTuple):
    metric: str | None = None  # by default, the one that suits the models
    tolerance: float = 0.0


class Comparison(NamedTuple):
    verdict: Verdict
    metric: str
    tolerance: float
    n_rows: int
    old: Scores
    new: Scores
    differences: Scores
    changes: PredictionChanges
    learned_from_table: list[str]  # of `AGES`
    notes: list[str]  # on how the models were scored
    warnings: list[str]


@contextmanager
def _naming_the_model(age: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"For the {age} model: {error}") from None


def _on_same_rows(old: PredictedTable, new: PredictedTable, source: str) -> PredictedTable:
    """The old model's predictions for the rows of `new`."""
    found = old.take(np.searchsorted(old.cells.rows[:-1], new.cells.rows))
    targets = (next(iter(table.cells.columns.values())).cast(pa.string()) for table in (found, new))
    have_same_targets = compute.all(compute.equal(*targets), min_count=0).as_py()
    if not (have_same_targets and np.array_equal(found.cells.rows, new.cells.rows)):
        raise InputError(
            f"The two models read different rows from {source}. Give them one table, with a "
            "header and the columns of both. For a workbook, name it with --sheet."
        )
    return found


def _in_shared_classes(
    model: Model, predicted: Predictions, rules: ScoringRules
) -> tuple[Predictions, Array]:
    """The outputs and the answers. A class that the model lacks has a probability of 0."""
    answers = model.decide(predicted.outputs)
    if not model.is_classifier:
        return predicted, answers
    codes = class_codes(model.target.levels, rules.target)
    outputs = np.zeros((len(answers), len(rules.target.levels)))
    np.add.at(outputs.T, codes, predicted.outputs.T)
    return Predictions(outputs, None), codes[answers]


def _without_rounding(old: Array, new: Array) -> Array:
    """The new values, but the old ones where only rounding tells them apart."""
    return np.where(np.isclose(new, old, rtol=EQUAL, atol=0), old, new)


def _contender(predicted: Predictions, answers: Array, outcomes: Outcomes) -> Contender:
    predicted, answers = predicted.take(outcomes.is_known), answers[outcomes.is_known]
    return Contender(predicted, answers, answer_scores(predicted, answers, outcomes.scored))


def _usual_metric(
    old: Contender, new: Contender, rules: ScoringRules, target: Array
) -> tuple[str, list[str]]:
    """The score that decides unless the user names one, with any note on the choice."""
    if "value" in new.scores:
        return "value", []
    if (loss := loss_metric(len(rules.target.levels), rules.scoring)) != "log_loss":
        return loss, []
    worst = max(log_losses(target, model.predicted.outputs).max() for model in (old, new))
    if worst < -np.log(2 * LEAST_PROBABILITY):
        return loss, []
    return "brier", [
        "The Brier score decides, since a model gives some rows' actual class a probability of 0, "
        "and those rows would swamp the log loss."
    ]


def _checked_metric(metric: str, differences: Scores) -> str:
    if metric not in (choices := [name for name in differences if sign_of(name)]):
        raise InputError(
            f"--metric {metric} is not a score by which one of these models can be worse. "
            f"{suggestion(metric, choices)}"
        )
    return metric


def _verdict(metric: str, tolerance: float, differences: Scores, is_same: bool) -> Verdict:
    if is_same:
        return "same"
    if not differences[metric].has_interval:
        return "unknown"
    if paired_change(metric, differences[metric], tolerance) == WORSE:
        return "worse"
    is_better = paired_change(metric, differences[metric]) == BETTER
    return "better" if is_better else "no_clear_difference"


def _own_target(model: Model, rules: ScoringRules, target: Array) -> Array:
    """The outcomes as this model numbers its classes."""
    if not model.is_classifier:
        return target
    own = class_codes(rules.target.levels, ScoringRules.of(model).target)
    return np.append(own, -1)[np.minimum(target, len(own)).astype(np.intp)].astype(float)


def _lacking_classes(age: str, model: Model, rules: ScoringRules, target: Array) -> list[str]:
    codes = class_codes(model.target.levels, rules.target)
    lacking = np.setdiff1d(np.arange(len(rules.target.levels)), codes)
    if not len(lacking):
        return []
    names = listed(rules.target.levels[code] for code in lacking)
    return [
        f"The {age} model never predicts {names}. That counts against it in every score, for "
        f"{plural(int(np.isin(target, lacking).sum()), 'row')}."
    ]


def _too_good(age: str, model: Model, scores: Scores) -> list[str]:
    """A table with only some of the training rows has another fingerprint, but may show so."""
    loss = "log_loss" if model.is_classifier else "rmse"
    then = model.tested.scores.get(loss) if model.tested else None
    if not then or change_since_test(loss, scores[loss], then) != BETTER:
        return []
    return [
        f"The {age} model does clearly better on these rows than on its test rows. They may be "
        "easier, or it may have learned from some of them, which would favour it."
    ]


def _merged(old: list[str], new: list[str]) -> list[str]:
    """A warning of both models comes once, and another names its model."""
    return [
        *(warning for warning in new if warning in old),
        *(f"For the old model: {warning}" for warning in old if warning not in new),
        *(f"For the new model: {warning}" for warning in new if warning not in old),
    ]


def _predict(
    old: ModelOnTable, new: ModelOnTable, rules: ScoringRules, threads: int
) -> tuple[list[PredictedTable], Outcomes]:
    """Both models' predictions for the rows that have an outcome, and all the warnings."""
    tables = []
    for start, age, (model, rows, parser) in zip((0.0, 0.4), AGES, (old, new), strict=True):
        with _naming_the_model(age), portion(start, start + 0.4):  # the intervals take the rest
            tables.append(predict_table(model, rules, rows, parser, threads))
    outcomes = read_outcomes(rules, tables[1], new.parser)
    of_each = (
        rows.warnings + rows.notes + parser.warnings() + table.warnings
        for (_, rows, parser), table in zip((old, new), tables, strict=True)
    )
    outcomes = outcomes._replace(warnings=outcomes.warnings + _merged(*of_each))
    labelled = tables[1].take(outcomes.places)
    return [_on_same_rows(tables[0], labelled, new.parser.source), labelled], outcomes


def compare_models(
    old: ModelOnTable, new: ModelOnTable, rules: ScoringRules, gate: Gate, threads: int = 1
) -> Comparison:
    tables, outcomes = _predict(old, new, rules, threads)
    was, old_answers = _in_shared_classes(old.model, tables[0].predicted, rules)
    now, new_answers = _in_shared_classes(new.model, tables[1].predicted, rules)
    now = now._replace(outputs=_without_rounding(was.outputs, now.outputs))
    new_answers = _without_rounding(old_answers, new_answers)
    changes = prediction_changes(
        outcomes.target, old_answers, new_answers, now.outputs - was.outputs, rules.target.levels
    )
    before, after = _contender(was, old_answers, outcomes), _contender(now, new_answers, outcomes)
    differences = score_differences(before, after, outcomes.scored)
    if gate.metric:
        metric, notes = _checked_metric(gate.metric, differences), list[str]()
    else:
        metric, notes = _usual_metric(before, after, rules, outcomes.scored.target)
    learned, warnings = [], list(outcomes.warnings)
    sides = zip(AGES, (old.model, new.model), tables, (before, after), strict=True)
    for age, model, table, contender in sides:
        notes += _lacking_classes(age, model, rules, outcomes.target)
        if has_learned_from(model, table.hashes, _own_target(model, rules, outcomes.target)):
            learned.append(age)
        else:
            warnings += _too_good(age, model, contender.scores)
    is_same = not (changes.changed or changes.largest_shift)
    return Comparison(
        verdict=_verdict(metric, gate.tolerance, differences, is_same),
        metric=metric,
        tolerance=gate.tolerance,
        n_rows=len(outcomes.target),
        old=before.scores,
        new=after.scores,
        differences=differences,
        changes=changes,
        learned_from_table=learned,
        notes=notes,
        warnings=warnings,
    )
