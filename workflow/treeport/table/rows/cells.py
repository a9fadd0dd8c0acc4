"""A table's rows as Arrow columns, with text trimmed and missing values as nulls."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, time
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from treeport.config import ReadOptions
from treeport.table.text.names import name_key


class Cells(NamedTuple):
    """Rows of a table. Text is trimmed, missing values are null, and typed columns stay typed."""

    columns: dict[str, pa.Array]
    rows: NDArray[np.int64]  # as a spreadsheet would number them
    missing_as: dict[str, Counter[str]]  # the words, other than blanks, that were taken as missing
    blank: NDArray[np.bool_]  # the rows that have nothing in them, not even such a word
    separator: str = ""  # of a text file

    def take(self, indices: NDArray[np.intp]) -> "Cells":
        columns = {name: column.take(indices) for name, column in self.columns.items()}
        return self._replace(columns=columns, rows=self.rows[indices], blank=self.blank[indices])


def joined_cells(parts: Sequence[Cells]) -> Cells:
    """The parts' columns are moved, so that a large table is never held twice."""
    columns, missing_as = {}, {}
    for name in list(parts[0].columns):
        columns[name] = pa.concat_arrays([part.columns.pop(name) for part in parts])
        missing_as[name] = sum((part.missing_as.get(name, Counter()) for part in parts), Counter())
    rows = np.concatenate([part.rows for part in parts])
    blank = np.concatenate([part.blank for part in parts])
    return Cells(columns, rows, missing_as, blank, parts[0].separator)


def cell_text(cell: object) -> str:
    """A number or a date as a person would write it."""
    if isinstance(cell, float):
        return repr(float(cell)).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def missing_words(options: ReadOptions) -> list[str]:
    kept = set(map(name_key, options.not_missing))
    return [word for word in map(name_key, options.missing) if word not in kept]


def _plain(array: pa.Array) -> pa.Array:
    """Few of Arrow's functions take dictionaries, or the views in which polars keeps text."""
    if pa.types.is_dictionary(array.type):
        return _plain(array.dictionary).take(array.indices)
    return array.cast(pa.large_string()) if pa.types.is_string_view(array.type) else array


def _mixes_zones(column: pd.Series) -> bool:
    """Arrow would give all the first one's zone, or drop their times if that is a bare date."""
    if column.dtype != object or infer_dtype(column) not in ("date", "datetime"):
        return False
    return len({getattr(moment, "tzinfo", "date") for moment in column.dropna()}) > 1


def as_arrow(column: pd.Series) -> pa.Array:
    """Numbers and dates as they are, and anything else as trimmed text."""
    # Arrow would store a period as a count, and an interval, as from pd.cut, as a pair.
    held = column.cat.categories.dtype if column.dtype == "category" else column.dtype
    if isinstance(held, pd.PeriodDtype):
        column = column.astype(held).dt.start_time
    elif isinstance(held, pd.IntervalDtype):
        column = column.astype(str)
    elif _mixes_zones(column):
        column = column.map(cell_text, na_action="ignore")
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a mix of kinds, as workbooks have
        array = pa.array(column.map(cell_text, na_action="ignore").astype(object), from_pandas=True)
    array = _plain(array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array)
    kind = array.type
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(array), None, array)
    if pa.types.is_integer(kind) or pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array
    if pa.types.is_decimal(kind):
        return array.cast(pa.large_string()).cast(pa.float64())
    if not is_text(array):
        array = pa.array([None if cell is None else cell_text(cell) for cell in array.to_pylist()])
    return pc.utf8_trim_whitespace(array.cast(pa.large_string()))


def is_text(column: pa.Array) -> bool:
    return pa.types.is_large_string(column.type) or pa.types.is_string(column.type)


def cell_codes(column: pa.Array) -> NDArray[np.int32]:
    """A number for each row, equal where the cells are but for letter case; -1 where missing."""
    column = pc.utf8_lower(column) if is_text(column) else column
    return np.asarray(column.dictionary_encode().indices.fill_null(-1))


def count_values(column: pa.Array) -> dict[str, int]:
    return {entry["values"]: entry["counts"] for entry in pc.value_counts(column).to_pylist()}


def tidy_cells(frame: pd.DataFrame, names: Sequence[str], missing: list[str]) -> Cells:
    columns, missing_as, blank = {}, {}, np.ones(len(frame), bool)
    words = pa.array(["", *missing], pa.large_string())
    for name, (_, series) in zip(names, frame.items(), strict=True):
        column = as_arrow(series)
        if blank.any():
            is_blank = pc.equal(column, "").fill_null(True) if is_text(column) else column.is_null()
            blank &= np.asarray(is_blank)
        if is_text(column):
            is_missing = pc.is_in(pc.utf8_lower(column), words)
            counts = count_values(column.filter(is_missing))
            missing_as[name] = Counter({word: count for word, count in counts.items() if word})
            column = pc.if_else(is_missing, None, column) if counts else column
        columns[name] = column
    return Cells(columns, np.arange(1, len(frame) + 1), missing_as, blank)
