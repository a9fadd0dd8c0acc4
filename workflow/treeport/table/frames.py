"""Turns a DataFrame into the engine's matrix by its dtypes alone. Nothing here guesses."""

from collections.abc import Mapping
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pandas.api.types import infer_dtype, is_list_like

from treeport.errors import InputError, suggestion
from treeport.table.text.names import as_number, value_key
from treeport.trees.nodes import UNSEEN

# numpy's letter for each kind of objects that pandas tells apart.
_OBJECT_KINDS = {"integer": "i", "boolean": "b", "datetime64": "M", "datetime": "M", "date": "M"}
_OBJECT_KINDS |= dict.fromkeys(["floating", "mixed-integer-float", "decimal", "empty"], "f")


def as_pandas(X: Any) -> Any:
    """A polars frame or an Arrow table as a pandas frame. Anything else is left as it is."""
    if isinstance(X, pd.DataFrame | np.ndarray):
        return X
    if hasattr(X, "collect_schema") and hasattr(X, "sink_parquet"):
        raise InputError("A lazy frame has no rows yet. Call its `collect()` first.")
    if not (hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")):
        return X
    # Beside a missing value, whole numbers would become floats, and long ones would merge.
    return pa.table(X).to_pandas(date_as_object=False, integer_object_nulls=True)


def frame_of_dict(columns: Mapping[Any, Any]) -> pd.DataFrame:
    """One row's values, or columns of values. Beside columns, a lone value is that of every row."""
    lengths = {name: len(values) for name, values in columns.items() if is_list_like(values)}
    if len(set(lengths.values())) > 1:
        short, long = min(lengths, key=lengths.__getitem__), max(lengths, key=lengths.__getitem__)
        raise InputError(
            f"The dict's columns must be equally long, but {short!r} has {lengths[short]} "
            f"and {long!r} has {lengths[long]} values."
        )
    return pd.DataFrame(dict(columns) if lengths else [dict(columns)])


def as_frame(X: Any, has_categories: bool) -> pd.DataFrame | None:
    """X as a frame, or None if it is an array of plain numbers, or nothing that could be one."""
    if not isinstance(X, pd.DataFrame):
        if isinstance(X, list | tuple):
            X = np.array(X, dtype=object)
        if not isinstance(X, np.ndarray) or X.ndim != 2:
            return None
        are_text = (isinstance(cell, str) for cell in X.flat)
        if not (has_categories or (X.dtype.kind in "OU" and any(are_text))):
            return None
        X = pd.DataFrame(X)
    if 0 in X.shape:
        raise InputError(f"X has the shape {X.shape}, but needs at least one row and one column.")
    return X


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, such as an id or a date, is a column like the others."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _kinds(frame: pd.DataFrame) -> list[str]:
    """numpy's letter for what each column holds, even as objects or periods."""

    def kind(index: int, dtype: Any) -> str:
        if dtype == np.dtype(object):
            return _OBJECT_KINDS.get(infer_dtype(frame.iloc[:, index].dropna()), "O")
        return "M" if isinstance(dtype, pd.PeriodDtype) else dtype.kind

    return [kind(*column) for column in enumerate(frame.dtypes)]


def held_types(X: Any, n_columns: int) -> list[str]:
    """What each column's numbers stand for: "whole", "moment", "duration" or just "number"."""
    by_kind = {"b": "whole", "i": "whole", "u": "whole", "M": "moment", "m": "duration"}
    if not isinstance(X, pd.DataFrame):
        is_whole = isinstance(X, np.ndarray) and X.dtype.kind in "biu"
        return ["whole" if is_whole else "number"] * n_columns
    return [by_kind.get(kind, "number") for kind in _kinds(X)]


def _marked(frame: pd.DataFrame, wanted: Any) -> set[int]:
    """The positions of the columns that `categorical_features` names, numbers or masks."""
    names = list(frame.columns)
    if wanted is None:
        return set()
    wanted = [wanted] if np.isscalar(wanted) else list(wanted)
    if np.asarray(wanted).dtype == bool:
        if len(wanted) != len(names):
            raise InputError(f"As a mask, `categorical_features` needs {len(names)} entries.")
        return set(np.flatnonzero(wanted).tolist())
    indices = set()
    for entry in wanted:
        if isinstance(entry, int | np.integer) and 0 <= entry < len(names):
            indices.add(int(entry))
        elif entry in names:
            indices.add(names.index(entry))
        else:
            hint = suggestion(entry, names)
            raise InputError(f"`categorical_features` names {entry!r}, which X lacks. {hint}")
    return indices


def _merge_as_floats(column: pd.Series) -> bool:
    """Whether it has whole numbers too long for a float to tell apart, as account numbers are."""
    if infer_dtype(column) != "integer" or not (np.abs(_numbers(column)) >= 2**53).any():
        return False
    distinct = column.dropna().drop_duplicates()
    return distinct.astype(float).nunique() < len(distinct)


def category_codes(categories: pd.Index) -> dict[Any, int]:
    """Each category's code, also under its other types: 2, 2.0 and "2" are one category."""
    codes = {value: code for code, value in enumerate(categories)}
    for value, code in list(codes.items()):
        if isinstance(value, str):
            if (number := as_number(value_key(value))) is not None:
                codes.setdefault(number, code)
        elif isinstance(value, Real | np.bool_):
            for text in (str(value), value_key(value), str(float(value))):
                codes.setdefault(text, code)
    return codes


def _distinct(column: pd.Series) -> list[Any]:
    if isinstance(array := column.array, pd.Categorical):
        counts = np.bincount(array.codes.astype(np.intp) + 1, minlength=len(array.categories) + 1)
        return list(compress(array.categories.tolist(), counts[1:]))
    return list(column.dropna().unique())


def find_categories(frame: pd.DataFrame, wanted: Any) -> list[pd.Index | None]:
    """Each column's sorted categories, or None for a column of numbers, booleans or dates."""
    marked = _marked(frame, wanted)
    categories: list[pd.Index | None] = []
    for index, ((_, column), kind) in enumerate(zip(frame.items(), _kinds(frame), strict=True)):
        is_ordered = kind in "bfcmM" or (kind in "iu" and not _merge_as_floats(column))
        if is_ordered and index not in marked:
            categories.append(None)
            continue
        values = _distinct(column)
        mixed = len({isinstance(value, str) for value in values}) > 1
        categories.append(pd.Index(sorted(values, key=str if mixed else None), dtype=object))
    return categories


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _numbers(column: pd.Series) -> NDArray[np.float64]:
    if _is_plain(column.dtype):
        return np.asarray(column.array, np.float64)
    column = column.dt.start_time if isinstance(column.dtype, pd.PeriodDtype) else column
    kind = column.dtype.kind
    if kind == "M" or (column.dtype == object and _OBJECT_KINDS.get(infer_dtype(column)) == "M"):
        column, kind = pd.to_datetime(column, utc=True) - pd.Timestamp(0, unit="s", tz="UTC"), "m"
    if kind == "m":
        column = column.dt.total_seconds()
    try:
        if kind == "c":
            raise ValueError("Complex data not supported")
        return column.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Column {column.name!r} must hold real numbers: {error}") from None


def _codes(column: pd.Series, known: dict[Any, int]) -> NDArray[np.float64]:
    array = column.array
    if isinstance(array, pd.Categorical):
        positions, values = array.codes, array.categories
    else:
        positions, values = pd.factorize(array)
    if len(positions) < len(values):  # a few rows need not look up every category
        return np.array([np.nan if n < 0 else known.get(values[n], UNSEEN) for n in positions])
    return np.array([*(known.get(value, UNSEEN) for value in values.tolist()), np.nan])[positions]


def to_matrix(frame: pd.DataFrame, codes: list[dict[Any, int] | None]) -> NDArray[np.float64]:
    """`codes` numbers each column's categories, and is None for the other columns."""
    if all(known is None for known in codes) and all(map(_is_plain, frame.dtypes)):
        return frame.to_numpy(np.float64)
    matrix = np.empty(frame.shape[::-1])
    for index, ((_, column), known) in enumerate(zip(frame.items(), codes, strict=True)):
        matrix[index] = _numbers(column) if known is None else _codes(column, known)
    return matrix.T
