"""The fields of "Try a row": one for each column that the model tests, and for their sources."""

from typing import Literal

import numpy as np
from msgspec import Struct

from treeport.cleaning.cleaning import needed_for
from treeport.cleaning.formulas.formula import Formula
from treeport.models.fitted.model import Model
from treeport.report.form.derivations import Derivations
from treeport.report.form.usual_values import UsualValues, usual_values
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.rows.cells import cell_text
from treeport.table.text.names import as_number
from treeport.table.values.dates import date_text
from treeport.table.values.durations import duration_text
from treeport.table.values.numbers import LARGEST
from treeport.wording import joined

ValueType = Literal["category", "number", "date", "datetime", "time"]


class Field(Struct):
    column: int  # its index
    name: str
    type: ValueType
    levels: tuple[str, ...]
    start: str  # the typical value, as it is typed; a category's code
    note: str
    missing_codes: list[float]  # numbers that a file would use for a missing value
    usual: UsualValues | None
    is_computed: bool  # from other fields
    takes_new_value: bool  # whether it offers a new category: not if fields are computed from it


def asked_columns(model: Model) -> set[int]:
    """The columns that the trees test, that choose a fill value, or that widen the range."""
    asked = set(np.unique(model.tested_columns()).tolist())
    fills = [edit for edit in model.cleaning.edits if edit.column in asked and edit.groups]
    asked.update(index for edit in fills for index in edit.reads)
    return asked | (model.ranges.columns if model.ranges else set())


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


def _formula_inputs(model: Model, name: str, asked: set[int]) -> list[str]:
    """The fields that a column's formula reads, for one that the browser cannot compute."""
    formulas = [step for step in model.cleaning.derived if isinstance(step, Formula)]
    reads = {read for formula in needed_for(formulas, [name]) for read in formula.reads}
    names = (model.cleaning.columns[index].name for index in sorted(asked))
    return [other for other in names if other in reads]


def _note(model: Model, index: int, asked: set[int], derived: Derivations) -> str:
    column = model.cleaning.columns[index]
    notes = [derived.origins[index]] if index in derived.origins else []
    if index not in derived.sources and (others := _formula_inputs(model, column.name, asked)):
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


def _ordered(model: Model, asked: set[int], sources: dict[int, set[int]]) -> list[int]:
    """The most important first, and a computed column after the last field that it follows."""
    direct = model.impurity_importance(entropy=False)
    importance = direct.copy()
    for index, followed in sources.items():
        importance[list(followed)] += direct[index]

    def rank(index: int) -> tuple[float, int]:
        return -importance[index], index

    return sorted(
        asked,
        key=lambda index: (max(map(rank, sources.get(index) or [index])), index in sources, index),
    )


def form_fields(
    model: Model, used: set[int], derived: Derivations, training: Values
) -> list[Field]:
    """Each field starts at its own column's typical value, so that no training row is shown."""
    sources = {index: followed for index, followed in derived.sources.items() if index in used}
    followed = set[int]().union(*sources.values())
    asked, fields = used | followed, []
    for index in _ordered(model, asked, sources):
        column, values = model.cleaning.columns[index], training[:, index]
        field = Field(
            column=index,
            name=column.name,
            type=_value_type(column),
            levels=column.levels,
            start=_written(_value_type(column), _typical(column, values)),
            note=_note(model, index, asked, derived),
            missing_codes=_missing_codes(model, column),
            usual=usual_values(column, values),
            is_computed=index in sources,
            takes_new_value=index not in followed,
        )
        fields.append(field)
    return fields
