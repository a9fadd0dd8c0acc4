"""Scores a saved model on a table whose outcomes have become known."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from treeport.dataset.rows.set_aside import lacking_warning
from treeport.dataset.rows.timeline import learn_timeline
from treeport.dataset.rows.weights import read_weights, weightless_warning
from treeport.dataset.rows.wild_targets import refuse_wild_values
from treeport.dataset.splitter import Splitter, groups_of
from treeport.dataset.splitting.labelled_rows import LabelledRows
from treeport.dataset.splitting.panels import combined
from treeport.errors import InputError, listed
from treeport.evaluate.monitoring.drift import DriftCheck
from treeport.evaluate.monitoring.scoring_rules import ScoringRules
from treeport.evaluate.scoring.model_scores import Predictions, ScoredRows, model_scores
from treeport.evaluate.uncertainty.resampling import Units
from treeport.models.fitted.fingerprint import fingerprint, row_hashes
from treeport.models.fitted.model import Model
from treeport.scores.score import Scores
from treeport.table.columns.parser import Parser
from treeport.table.columns.spellings import value_codes
from treeport.table.read import TableFile
from treeport.table.rows.cells import Cells, cell_text, joined_cells
from treeport.table.text.names import find_column, optional_column
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array
from treeport.trees.nodes import UNSEEN


class LaterScores(NamedTuple):
    n_rows: int  # that were scored
    scores: Scores
    warnings: list[str]


class PredictedTable(NamedTuple):
    """What a model made of a table's rows."""

    cells: Cells  # of the columns that scoring needs
    predicted: Predictions
    hashes: Array
    warnings: list[str]

    def take(self, rows: Array) -> "PredictedTable":
        return PredictedTable(
            self.cells.take(rows), self.predicted.take(rows), self.hashes[rows], self.warnings
        )


class Outcomes(NamedTuple):
    """The rows of a table that have an outcome and a weight."""

    places: Array  # among all its rows
    target: Array
    is_known: Array  # whether the row's class can be predicted
    scored: ScoredRows  # the rows for which it can
    warnings: list[str]


def predict_table(
    model: Model, rules: ScoringRules, rows: TableFile, parser: Parser, threads: int
) -> PredictedTable:
    """Predict chunk by chunk, keeping only the columns that scoring needs."""
    target = find_column(rules.target.name, rows.names, "Scoring needs the", parser.source)
    wanted = (rules.group, *rules.time_columns, *rules.subject, rules.weight)
    others = (optional_column(name, rows.names) for name in wanted)
    names, drift = [target, *filter(None, others)], DriftCheck(model, parser.source)
    kept, parts, hashes = [], [], []
    for cells, values in drift.parsed_chunks(rows, parser):
        parts.append(Predictions.by(model, values, threads))
        hashes.append(row_hashes(model.cleaning.columns, values))
        kept.append(cells._replace(columns={name: cells.columns[name] for name in names}))
    return PredictedTable(
        joined_cells(kept), Predictions.join(parts), np.concatenate(hashes), drift.warnings()
    )


def has_learned_from(model: Model, hashes: Array, target: Array) -> bool:
    """Whether these are the model's training rows, with or without its test rows."""
    known = [record.fingerprint for record in (model.origin, model.tested) if record]
    return fingerprint(hashes, target) in known


def _examples(cells: pa.Array, rows: Array) -> str:
    return listed(map(cell_text, cells.filter(rows).unique().to_pylist()), 5)


class _OutcomeReader:
    def __init__(self, rules: ScoringRules, cells: Cells, parser: Parser) -> None:
        self._rules, self._parser, self._source = rules, parser, parser.source
        self._cells, self._places = cells, np.arange(len(cells.rows))
        self._warnings: list[str] = []
        self._name = next(iter(cells.columns))
        as_rows = "the intervals take its rows as unrelated, and may be too narrow"
        self._group, self._time = self._optional(rules.group, as_rows), rules.time
        self._time_columns = {name: self._optional(name, as_rows) for name in rules.time_columns}
        unweighted = "its rows count equally, unlike those that the model was tested on"
        self._weight = self._optional(rules.weight, unweighted)

    def _optional(self, name: str | None, otherwise: str) -> str | None:
        column = optional_column(name, list(self._cells.columns))
        if name and not column:
            self._warnings.append(f"{self._source} has no column {name!r}, so {otherwise}.")
        return column

    def _keep(self, rows: Array) -> None:
        self._cells, self._places = self._cells.take(np.flatnonzero(rows)), self._places[rows]

    def _target(self) -> Array:
        """The target's values. Rows that have none are dropped."""
        column, name = self._rules.target, self._name
        target = self._parser.values(column, self._cells.columns[name])
        del self._parser.new_values[column.name]  # unknown classes get a warning of their own
        if (lacking := np.isnan(target)).all():
            raise InputError(f"No row of {self._source} has a {name}, so nothing can be scored.")
        if (is_infinite := np.abs(target) == LARGEST).any():
            row = listed(self._cells.rows[is_infinite].tolist(), 5)
            raise InputError(f"{name} is infinite in row {row} of {self._source}. Replace it.")
        if not column.has_levels:
            refuse_wild_values(name, target, self._cells.rows, self._parser)
        if lacking.any():
            self._warnings.append(lacking_warning(name, self._cells, lacking))
            self._keep(~lacking)
        return target[~lacking]

    def _weights(self) -> Array:
        if not self._weight:
            return np.ones(len(self._cells.rows))
        weights = read_weights(self._weight, self._cells, self._parser)
        if not weights.all():
            self._warnings.append(weightless_warning(self._weight, self._cells.rows[weights == 0]))
        return weights / weights.max()

    def _splitter(self) -> Splitter:
        splitter = Splitter(len(self._cells.rows))
        if self._group:
            subjects = value_codes(self._cells.columns[self._group])
            return splitter._replace(groups=groups_of(subjects))
        spelt = {name: column for name, column in self._time_columns.items() if column}
        if not self._time or len(spelt) < len(self._time_columns):
            return splitter
        columns = {name: self._cells.columns[column] for name, column in spelt.items()}
        cells, parser = self._cells._replace(columns=columns), self._parser.for_rereading(*spelt)
        times = learn_timeline(self._time, cells, parser)[1]
        return splitter._replace(times=times, subjects=self._subjects())

    def _subjects(self) -> Array | None:
        columns = self._cells.columns
        names = [optional_column(name, list(columns)) for name in self._rules.subject]
        codes = [value_codes(columns[name]) for name in names if name]
        return groups_of(combined(codes)) if codes else None

    def _of_known_classes(self, target: Array) -> Array:
        is_new = (target == UNSEEN) & self._rules.target.has_levels
        if not is_new.any():
            return ~is_new
        names = _examples(self._cells.columns[self._name], is_new)
        if is_new.all():
            raise InputError(
                f"In {self._source}, {self._name} holds {names}, but the model's classes are "
                f"{listed(self._rules.target.levels)}. Write the classes as the model does."
            )
        self._warnings.append(
            f"Rows of classes that the model never saw ({names}): {is_new.sum():,}. They count as "
            "wrong in the accuracy, and are left out of the other scores."
        )
        return ~is_new

    def read(self) -> Outcomes:
        rules, target, weights = self._rules, self._target(), self._weights()
        self._keep(counts := weights > 0)
        target, weights = target[counts], weights[counts]
        splitter, known = self._splitter(), self._of_known_classes(target)
        labelled = None if known.all() else LabelledRows(known, splitter, weights)
        units = Units.of(splitter).take(known)
        settings = rules.seed, rules.positive, rules.values
        rows = ScoredRows(target[known], weights[known], units, *settings, labelled, rules.scoring)
        return Outcomes(self._places, target, known, rows, self._warnings)


def read_outcomes(rules: ScoringRules, table: PredictedTable, parser: Parser) -> Outcomes:
    return _OutcomeReader(rules, table.cells, parser).read()


def score_table(model: Model, rows: TableFile, parser: Parser, threads: int = 1) -> LaterScores:
    rules = ScoringRules.of(model)
    table = predict_table(model, rules, rows, parser, threads)
    outcomes = read_outcomes(rules, table, parser)
    predicted = table.predicted.take(outcomes.places[outcomes.is_known])
    warnings = rows.warnings + rows.notes + outcomes.warnings + parser.warnings() + table.warnings
    if has_learned_from(model, table.hashes[outcomes.places], outcomes.target):
        warnings.append(
            f"The model learned from the rows of {parser.source}, so these scores flatter it. "
            "Score it on rows that it has not seen."
        )
    scores = model_scores(model, predicted, outcomes.scored)
    return LaterScores(len(outcomes.target), scores, warnings)
