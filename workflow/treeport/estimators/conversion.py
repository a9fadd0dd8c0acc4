"""Converts a fitted estimator to the `Model` that the workflow draws, exports and saves."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from treeport.cleaning.cleaning import Cleaning
from treeport.errors import InputError
from treeport.models.ensemble import Ensemble
from treeport.models.fitted.model import USUAL_DIGITS, FileReading, Model
from treeport.models.kinds import Kind
from treeport.records import as_builtins
from treeport.table.columns.column import BOOLEAN, CATEGORY, DATE, NUMBER, Column, extremes_of
from treeport.table.frames import held_types
from treeport.table.rows.cells import as_arrow, cell_text
from treeport.table.text.names import tidy
from treeport.table.values.clocks import Clock
from treeport.table.values.dates import DAY, first_year_around
from treeport.trees.compiled import Array

_SAMPLE = 256  # rows
_MOST_DIGITS = 17


class TrainingNotes(NamedTuple):
    """What a fit keeps of its table, to word conditions as the user would. It holds no row."""

    target: str
    types: list[str]  # of each column, as `held_types` names them
    has_missing: Array
    digits: Array
    details: dict[int, dict[str, Any]]  # more fields of `Column`, for whole numbers and times

    @classmethod
    def of(cls, X: Any, y: Any, matrix: Array, clocks: Mapping[int, Clock]) -> "TrainingNotes":
        name, types = getattr(y, "name", None), held_types(X, matrix.shape[1])
        details: dict[int, dict[str, Any]] = {}
        for index, held in enumerate(types):
            if held == "whole":
                details[index] = {"extremes": extremes_of(matrix[:, index])}
            elif held in ("day", "moment"):
                details[index] = {"first_year": first_year_around(matrix[:, index])}
                if not (matrix[:, index] % DAY > 0).any():
                    types[index] = "day"
        for index, clock in clocks.items():
            details.setdefault(index, {})["clock"] = clock
        has_missing = np.zeros(len(types), bool)
        if np.isnan(matrix.min()):  # far quicker than a look at each column
            has_missing |= np.isnan(matrix).any(axis=0)
        return cls("y" if name is None else str(name), types, has_missing, _digits(matrix), details)


def _digits(matrix: Array) -> Array:
    """The digits for each column's thresholds: more where values are close, as latitudes are."""
    sample = matrix[:: len(matrix) // _SAMPLE + 1]
    low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
    with np.errstate(all="ignore"):
        shared = np.log10(np.abs(high) / (high - low))
    shared = np.where(np.isfinite(shared), shared, 0)
    return np.clip(USUAL_DIGITS + shared, USUAL_DIGITS, _MOST_DIGITS).astype(int)


def _spelled(values: Iterable[Any]) -> tuple[str, ...]:
    """The categories' names as a loaded model will read them."""
    cells = as_arrow(pd.Series(list(values))).to_pylist()
    return tuple(tidy(cell_text(cell)) for cell in cells)


def _column(name: str, held: str, categories: pd.Index | None) -> Column:
    if categories is not None:
        # The engine counts one category in a column that had none.
        return Column(name, CATEGORY, _spelled(categories) or ("(none)",))
    if held in ("day", "moment"):
        return Column(name, DATE, whole=held == "day")
    return Column(name, NUMBER, whole=held == "whole", style="days" if held == "duration" else "")


def _target(name: str, classes: Array | None) -> Column:
    if classes is None:
        return Column(name, NUMBER)
    return Column(name, BOOLEAN if classes.dtype == bool else CATEGORY, _spelled(classes))


def model_of(
    kind: Kind,
    params: Mapping[str, Any],
    ensemble: Ensemble,
    notes: TrainingNotes,
    categories: Sequence[pd.Index | None],
    names: Sequence[str],
    classes: Array | None,
) -> Model:
    columns = tuple(
        replace(column, has_missing=bool(notes.has_missing[index]), **notes.details.get(index, {}))
        for index, column in enumerate(map(_column, names, notes.types, categories))
    )
    return Model(
        kind=kind,
        params=as_builtins({key: given for key, given in params.items() if key in kind.parameters}),
        ensemble=ensemble,
        cleaning=Cleaning(columns, plain=tuple(range(len(columns)))),
        target=_target(notes.target, classes),
        id=None,
        # To an estimator, text such as NA is a category like any other.
        reading=FileReading(True, len(columns) + 1, missing=[], not_missing=[], decimal="."),
        digits=notes.digits.tolist(),
    )


def check_portable(model: Model) -> None:
    """Refuse a model whose saved file or query would read its categories differently."""
    if len(model.target.levels) == 1:
        raise InputError("The estimator has seen only one class. Fit it on two or more.")
    for column in (*model.cleaning.columns, model.target):
        levels = pd.Index(column.levels)
        if "" in levels:
            raise InputError(
                f"Column {column.name!r} has blank text as a category, which a saved model or a "
                "query would read as a missing value. Replace it with None, and fit again."
            )
        if levels.has_duplicates:
            raise InputError(
                f"Column {column.name!r} has {levels[levels.duplicated()][0]!r} as several "
                "categories that differ only in spaces or in type, which a saved model or a query "
                "could not tell apart. Make them one, as with `.str.strip()`, and fit again."
            )
