"""Scores a saved model on a table whose outcomes have become known."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from treeport.dataset.rows.timeline import learn_timeline
from treeport.dataset.rows.weights import read_weights, weightless_warning
from treeport.dataset.rows.wild_targets import refuse_wild_values
from treeport.dataset.splitter import Splitter, groups_of
from treeport.dataset.splitting.labelled_rows import LabelledRows
from treeport.errors import InputError, listed
from treeport.evaluate.monitoring.drift import DriftCheck
from treeport.evaluate.scoring.model_scores import Predictions, ScoredRows, model_scores
from treeport.evaluate.uncertainty.resampling import Units
from treeport.models.fitted.model import Model
from treeport.scores.score import Scores
from treeport.table.columns.column import BOOLEAN, Column
from treeport.table.columns.parser import Parser
from treeport.table.columns.spellings import value_codes
from treeport.table.read import TableFile
from treeport.table.rows.cells import Cells, cell_text, joined_cells
from treeport.table.text.names import find_column, optional_column, truth_key
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array
from treeport.trees.nodes import UNSEEN


class LaterScores(NamedTuple):
    n_rows: int  # that were scored
    scores: Scores
    warnings: list[str]


def _in_any_spelling(target: Column) -> Column:
    """Classes such as 0 and 1 may come as no and yes, and any label may end in a full stop."""
    if sorted(map(truth_key, target.levels)) == ["false", "true"]:
        target = replace(target, kind=BOOLEAN)
    return replace(target, style=target.style or "label") if target.has_levels else target


def _examples(cells: pa.Array, rows: Array) -> str:
    return listed(map(cell_text, cells.filter(rows).unique().to_pylist()), 5)


class _Scoring:
    def __init__(self, model: Model, rows: TableFile, parser: Parser, threads: int) -> None:
        self._model, self._parser, self._source = model, parser, parser.source
        self._warnings: list[str] = []
        self._name = find_column(model.target.name, rows.names, "Scoring needs the", self._source)
        origin = model.origin
        as_rows = "the intervals take its rows as unrelated, and may be too narrow"
        self._group = self._optional(origin.group if origin else None, rows, as_rows)
        self._time = origin.time if origin else None
        reads = self._time.reads if self._time else []
        self._time_columns = {name: self._optional(name, rows, as_rows) for name in reads}
        unweighted = "its rows count equally, unlike those that the model was tested on"
        self._weight = self._optional(origin.weight if origin else None, rows, unweighted)
        self._drift = DriftCheck(model, self._source)
        self._cells, self._predicted = self._read(rows, threads)

    def _optional(self, name: str | None, rows: TableFile, otherwise: str) -> str | None:
        column = optional_column(name, rows.names)
        if name and not column:
            self._warnings.append(f"{self._source} has no column {name!r}, so {otherwise}.")
        return column

    def _read(self, rows: TableFile, threads: int) -> tuple[Cells, Predictions]:
        """Predict chunk by chunk, keeping only the columns that scoring needs."""
        names = list(filter(None, (self._name, self._group, self._weight)))
        names += filter(None, self._time_columns.values())
        kept, parts = [], []
        for cells, values in self._drift.parsed_chunks(rows, self._parser):
            parts.append(Predictions.by(self._model, values, threads))
            kept.append(cells._replace(columns={name: cells.columns[name] for name in names}))
        return joined_cells(kept), Predictions.join(parts)

    def _keep(self, rows: Array) -> None:
        self._cells = self._cells.take(np.flatnonzero(rows))
        self._predicted = self._predicted.take(rows)

    def _target(self) -> Array:
        """The target's values. Rows that have none are dropped."""
        column, name = _in_any_spelling(self._model.target), self._name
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
            row = listed(self._cells.rows[lacking].tolist(), 5)
            self._warnings.append(
                f"Rows with no value for {name} were set aside: {lacking.sum():,} (row {row})."
            )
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
        return splitter._replace(times=learn_timeline(self._time, cells, parser)[1])

    def _of_known_classes(self, target: Array) -> Array:
        is_new = (target == UNSEEN) & self._model.is_classifier
        if not is_new.any():
            return ~is_new
        names = _examples(self._cells.columns[self._name], is_new)
        if is_new.all():
            raise InputError(
                f"In {self._source}, {self._name} holds {names}, but the model's classes are "
                f"{listed(self._model.target.levels)}. Write the classes as the model does."
            )
        self._warnings.append(
            f"Rows of classes that the model never saw ({names}): {is_new.sum():,}. They count as "
            "wrong in the accuracy, and are left out of the other scores."
        )
        return ~is_new

    def run(self) -> LaterScores:
        model, target, weights = self._model, self._target(), self._weights()
        self._keep(counts := weights > 0)
        target, weights = target[counts], weights[counts]
        splitter, known = self._splitter(), self._of_known_classes(target)
        seed, positive = (model.origin.seed, model.origin.positive) if model.origin else (0, None)
        labelled = None if known.all() else LabelledRows(known, splitter, weights)
        units, values = Units.of(splitter).take(known), model.decision.values
        rows = ScoredRows(target[known], weights[known], units, seed, positive, values, labelled)
        scores = model_scores(model, self._predicted.take(known), rows)
        warnings = self._warnings + self._parser.warnings() + self._drift.warnings()
        return LaterScores(len(target), scores, warnings)


def score_table(model: Model, rows: TableFile, parser: Parser, threads: int = 1) -> LaterScores:
    scored = _Scoring(model, rows, parser, threads).run()
    return scored._replace(warnings=rows.warnings + rows.notes + scored.warnings)
