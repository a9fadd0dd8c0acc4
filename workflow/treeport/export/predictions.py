"""predictions.csv: a model applied to a file of any size, a chunk at a time."""

import io
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from treeport.errors import InputError
from treeport.evaluate.drift import DriftCheck
from treeport.explain.reasons import Reasons
from treeport.models.model import Model
from treeport.progress import portion
from treeport.table.cells import Cells
from treeport.table.names import header_key, name_key
from treeport.table.read import TableFile
from treeport.table.write import as_cells, write_header, write_rows


def trained_on(model: Model) -> dict[str, set[str]]:
    """Each column of the model, with its categories."""
    return {
        header_key(column.name): set(map(name_key, column.levels))
        for column in model.cleaning.columns
    }


def open_table(model: Model, table: Path, options: dict[str, Any]) -> TableFile:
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


def _ids(model: Model, cells: Cells, source: str) -> list[tuple[str, pa.Array]]:
    if model.id and header_key(model.id) in map(header_key, cells.columns):
        return [(model.id, model.column(cells, model.id, source))]
    return []


def probability_names(model: Model) -> list[str]:
    return [f"p_{label}" for label in model.target.levels]


def range_names(model: Model) -> list[str]:
    if not model.ranges:
        return []
    is_taken = {"low", "high"} & {header_key(name) for name in (model.target.name, model.id or "")}
    return [f"{model.target.name}_{end}" if is_taken else end for end in ("low", "high")]


def holds_predictions(path: Path, model: Model) -> bool:
    """Whether the file starts with a header that this model's predictions can have."""
    answer, proportions = [model.target.name], probability_names(model)
    ids = [[], [model.id]] if model.id else [[]]
    for first, middle, last in product(
        ids, [[], proportions, range_names(model)], [[], ["because"]]
    ):
        header = io.BytesIO()
        write_header(header, first + answer + middle + last)
        with path.open("rb") as file:
            if file.read(header.tell()) == header.getvalue():
                return True
    return False


class Written(NamedTuple):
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
    read: dict[str, Any],
    labels_only: bool = False,
    because: bool = True,
    threads: int = 1,
) -> Written:
    parser, reasons = model.parser(table.name, **read), Reasons(model, threads)
    n_rows, notes = 0, []
    rows, drift = open_table(model, table, parser.options), DriftCheck(model, table.name)
    with destination.open("wb") as file:
        for cells, values in drift.parsed_chunks(rows, parser, as_typed=model.id):
            outputs = model.outputs(values, threads)
            answers = as_cells(model.target, model.decide(outputs))
            columns = [*_ids(model, cells, parser.source), (model.target.name, answers)]
            if model.id and len(columns) == 1 and not n_rows:
                notes.append(
                    f"{table.name} has no column {model.id!r}, so its predictions have no id."
                )
            if not labels_only:
                columns += [
                    (name, outputs[:, i]) for i, name in enumerate(probability_names(model))
                ]
                if model.ranges:
                    ends = model.ranges.around(values, outputs[:, 0])
                    written = (as_cells(model.target, end) for end in ends)
                    columns += zip(range_names(model), written, strict=True)
                if because or model.kind.is_single_tree:
                    with portion(0.0, 0.95):
                        columns.append(("because", reasons.of(values, outputs)))
            if not n_rows:
                write_header(file, [name for name, _ in columns])
            with portion(0.95, 1.0):
                write_rows(file, [column for _, column in columns], threads)
            n_rows += len(values)
    return Written(n_rows, rows.warnings + rows.notes + notes + parser.warnings(), drift.warnings())
