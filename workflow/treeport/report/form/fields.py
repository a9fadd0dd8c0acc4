"""The fields of "Try a row": one for each column that the model tests, and for their sources."""

from typing import Literal

import numpy as np
from msgspec import Struct

from treeport.cleaning.cleaning import needed_for
from treeport.cleaning.formulas.formula import Formula
from treeport.models.fitted.model import Model
from treeport.report.form.derivations import Derivations
from treeport.report.form.usual_values import Usual, usual_values
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.rows.cells import cell_text
from treeport.table.text.names import as_number
from treeport.table.values.dates import date_text
from treeport.table.values.durations import duration_text
from treeport.table.values.numbers import LARGEST
from treeport.wording import joined

ValueType = Literal["category", "number", "date", "datetime", "time"]


class StandIn(Struct):
    value: float
    text: str


class IfEmpty(Struct):
    """What the model's cleaning puts in for an empty field, as a table to look it up in."""

    usual: StandIn
    by: int | None  # the column whose value chooses among the others
    others: list[tuple[float, StandIn]]


class Field(Struct):
    place: int
    name: str
    type: ValueType
    levels: tuple[str, ...]
    start: str  # the typical value, as it is typed; a category's code
    note: str
    missing_codes: list[float]  # numbers that a file would use for a missing value
    usual: Usual | None
    is_computed: bool  # from other fields
    takes_new_value: bool  # a category, unless something would have to be computed from it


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


def _value_type(column: Column) -> ValueType:
    if column.has_levels:
        return "category"
    if column.kind == DATE:
        return "date" if column.whole else "datetime"
    return "time" if column.style.startswith("h:") else "number"


def _written(value_type: ValueType, value: float | None) -> str:
    if value is None:
        return ""
    if value_type in ("date", "datetime"):
        return date_text(value, with_time=value_type == "datetime")
    return duration_text(value, "h:mm") if value_type == "time" else cell_text(value)


def _not_followed(model: Model, name: str, places: set[int]) -> list[str]:
    """The fields that a formula reads, if it has to be asked for all the same."""
    formulas = [one for one in model.cleaning.derived if isinstance(one, Formula)]
    reads = {read for formula in needed_for(formulas, [name]) for read in formula.reads}
    names = (model.cleaning.columns[place].name for place in sorted(places))
    return [other for other in names if other in reads]


def _note(model: Model, place: int, places: set[int], derived: Derivations) -> str:
    column = model.cleaning.columns[place]
    notes = [derived.origins[place]] if place in derived.origins else []
    if place not in derived.sources and (others := _not_followed(model, column.name, places)):
        notes.append(f"not updated when you change {joined(others, 'or')}")
    if column.is_duration and _value_type(column) == "number":
        notes.append("in seconds")
    if len(column.units) == 1:
        notes.append(f"in {column.units[0]}")
    return ", ".join(notes)


def _missing_codes(model: Model, column: Column) -> list[float]:
    if column.has_levels or column.kind == DATE or column.is_duration:
        return []
    codes = (as_number(str(code)) for code in (*column.missing_codes, *model.reading.missing))
    return [float(code) for code in codes if code is not None]


def _ordered(model: Model, places: set[int], sources: dict[int, set[int]]) -> list[int]:
    """The most important first, and a computed column after the last field that it follows."""
    own = model.impurity_importance(entropy=False)
    importance = own.copy()
    for place, followed in sources.items():
        importance[list(followed)] += own[place]

    def rank(place: int) -> tuple[float, int]:
        return -importance[place], place

    return sorted(
        places,
        key=lambda place: (max(map(rank, sources.get(place) or [place])), place in sources, place),
    )


def form_fields(
    model: Model, used: set[int], derived: Derivations, training: Values
) -> list[Field]:
    """Each starts from its own column's typical value, not a row's."""
    sources = {place: followed for place, followed in derived.sources.items() if place in used}
    followed = set[int]().union(*sources.values())
    places, fields = used | followed, []
    for place in _ordered(model, places, sources):
        column, values = model.cleaning.columns[place], training[:, place]
        field = Field(
            place=place,
            name=column.name,
            type=_value_type(column),
            levels=column.levels,
            start=_written(_value_type(column), _typical(column, values)),
            note=_note(model, place, places, derived),
            missing_codes=_missing_codes(model, column),
            usual=usual_values(column, values),
            is_computed=place in sources,
            takes_new_value=place not in followed,
        )
        fields.append(field)
    return fields
