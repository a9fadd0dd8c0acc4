"""A model applied to a file of any size, a chunk at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from treeport.config import ReadOptions
from treeport.errors import InputError
from treeport.evaluate.monitoring.drift import DriftCheck
from treeport.explain.reasons import Reasons
from treeport.export.prediction_files import (
    NamedCells,
    probability_names,
    range_names,
    write_chunks,
)
from treeport.models.fitted.model import Model
from treeport.progress import portion
from treeport.table.read import TableFile
from treeport.table.rows.cells import Cells
from treeport.table.text.names import header_key, name_key
from treeport.table.write import Keys, as_cells
from treeport.trees.compiled import Array


def trained_on(model: Model) -> dict[str, set[str]]:
    """Each column of the model, with its categories."""
    return {
        header_key(column.name): set(map(name_key, column.levels))
        for column in model.cleaning.columns
    }


def open_table(model: Model, table: Path, options: ReadOptions) -> TableFile:
    wanted = model.feature_names_in_
    file = TableFile(table, options, wanted, model.reading.header, trained_on(model))
    if not model.reading.header and not any(file.header.as_written):
        width, last = len(file.names), file.names[-1]
        if width == model.reading.n_columns and file.ends_in_blanks and last != model.target.name:
            raise InputError(
                f"{table} has no header and its last column is blank, so it is unclear whether it "
                "has the target. Remove the separators that end its lines, or write NA there."
            )
        file.names = model.names_by_position(width)
    return file


def _ids(model: Model, cells: Cells, source: str) -> NamedCells:
    if model.id and header_key(model.id) in map(header_key, cells.columns):
        return [(model.id, Keys(model.column(cells, model.id, source)))]
    return []


def _answers(model: Model, outputs: Array) -> Keys:
    answers, labels = model.decide(outputs), model.labels
    has_integer_labels = model.is_classifier and labels.dtype.kind == "i"
    if has_integer_labels and tuple(map(str, labels)) == model.target.levels:
        return Keys(pa.array(labels[answers]))  # whole numbers keep their type in Parquet
    return Keys(as_cells(model.target, answers))


class PredictionSummary(NamedTuple):
    n_rows: int
    notes: list[str]  # on how the table was read
    shifts: list[str]  # of its columns, since training

    @property
    def warnings(self) -> list[str]:
        return self.notes + self.shifts


def write_predictions(
    model: Model,
    table: Path,
    destination: Path,
    *,
    read: ReadOptions | None = None,
    labels_only: bool = False,
    because: bool = True,
    threads: int = 1,
) -> PredictionSummary:
    parser, reasons = model.parser(table.name, read), Reasons(model, threads)
    rows, drift = open_table(model, table, parser.options), DriftCheck(model, table.name)
    sizes, notes = list[int](), []

    def chunks() -> Iterator[NamedCells]:
        for cells, values in drift.parsed_chunks(rows, parser, as_typed=model.id):
            outputs, ids = model.outputs(values, threads), _ids(model, cells, parser.source)
            if model.id and not ids and not sizes:
                notes.append(
                    f"{table.name} has no column {model.id!r}, so its predictions have no id."
                )
            sizes.append(len(values))
            columns = [*ids, (model.target.name, _answers(model, outputs))]
            if not labels_only:
                columns += zip(probability_names(model), outputs.T, strict=False)
                if model.ranges:
                    ends = model.ranges.around(values, outputs[:, 0])
                    written = (as_cells(model.target, end) for end in ends)
                    columns += zip(range_names(model), written, strict=True)
                if because or model.kind.is_readable:
                    with portion(0.0, 0.95):
                        columns.append(("because", reasons.of(values, outputs)))
            with portion(0.95, 1.0):
                yield columns

    about_the_file = write_chunks(destination, chunks(), threads)
    notes = rows.warnings + rows.notes + notes + parser.warnings() + about_the_file
    return PredictionSummary(sum(sizes), notes, drift.warnings())
