"""The fields of "Try a row": one for each column that the model tests, derived ones included."""

from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from treeport.models.model import Model
from treeport.table.columns import DATE, Column, Values
from treeport.table.dates import DAY, date_text
from treeport.table.durations import duration_text
from treeport.table.files import cell_text
from treeport.table.names import as_number
from treeport.table.numbers import LARGEST

Control = Literal["select", "number", "date", "datetime-local", "time"]


class StandIn(Struct):
    value: float
    text: str


class IfEmpty(Struct):
    """What the model's cleaning puts in for an empty field, as a table to look it up in."""

    usual: StandIn
    by: int | None  # the column whose value chooses among the others
    others: list[tuple[float, StandIn]]


class Field(NamedTuple):
    place: int
    column: Column
    control: Control
    start: str  # the typical value, as its control writes it
    note: str
    missing_codes: list[float]  # numbers that a file would use for a missing value


def asked_columns(model: Model) -> set[int]:
    """Those that the trees test, that choose their fills, or that widen the range."""
    asked = set(np.unique(model.tested_columns()).tolist())
    fills = [edit for edit in model.cleaning.edits if edit.column in asked and edit.groups]
    asked.update(place for edit in fills for place in edit.reads)
    if model.ranges:
        asked.update(one.column for one in model.ranges.widenings if one.column is not None)
    return asked


def stand_ins(model: Model) -> dict[int, IfEmpty]:
    """Found by cleaning rows that lack the value, so that the browser needs no cleaning."""
    cleaning, found = model.cleaning, {}
    for edit in cleaning.edits:
        rows = np.full((len(edit.groups) + 1, len(cleaning.columns)), np.nan)
        by = edit.by if edit.groups else None
        if by is not None:
            rows[1:, by] = edit.groups
        usual, *others = (
            StandIn(value, cleaning.columns[edit.column].text(value))
            for value in cleaning.edited(rows)[:, edit.column].tolist()
        )
        found[edit.column] = IfEmpty(usual, by, list(zip(edit.groups, others, strict=True)))
    return found


def _typical(column: Column, values: Values) -> float | None:
    """The commonest category, or the median. None if the value is usually missing."""
    known = values[np.abs(values) < LARGEST]
    if 2 * len(known) < len(values):
        return None
    if column.has_levels:
        codes, counts = np.unique(known, return_counts=True)
        return float(codes[counts.argmax()])
    return float(np.quantile(known, 0.5, method="lower"))


def _control(column: Column, values: Values) -> Control:
    if column.has_levels:
        return "select"
    if column.kind == DATE:
        return "date" if column.whole else "datetime-local"
    fits_a_clock = not np.any((values < 0) | (values >= DAY))
    return "time" if column.style.startswith("h:") and fits_a_clock else "number"


def _written(control: Control, value: float | None) -> str:
    if value is None:
        return ""
    if control in ("date", "datetime-local"):
        return date_text(value, with_time=control != "date").replace(" ", "T")
    return duration_text(value, "h:mm") if control == "time" else cell_text(value)


def _note(model: Model, column: Column, control: Control) -> str:
    notes = [one.origin for one in model.cleaning.derived if one.name == column.name]
    if column.is_duration and control == "number":
        notes.append("in seconds")
    if len(column.units) == 1:
        notes.append(f"in {column.units[0]}")
    return ", ".join(notes)


def _missing_codes(model: Model, column: Column) -> list[float]:
    if column.has_levels or column.kind == DATE or column.is_duration:
        return []
    codes = (as_number(str(code)) for code in (*column.missing_codes, *model.reading.missing))
    return [float(code) for code in codes if code is not None]


def form_fields(model: Model, places: set[int], training: Values) -> list[Field]:
    """The most important first. Each starts from its own column's typical value, not a row's."""
    importance, fields = model.impurity_importance(entropy=False), []
    for place in sorted(places, key=lambda place: (-importance[place], place)):
        column, values = model.cleaning.columns[place], training[:, place]
        control = _control(column, values)
        start, note = _written(control, _typical(column, values)), _note(model, column, control)
        fields.append(Field(place, column, control, start, note, _missing_codes(model, column)))
    return fields
