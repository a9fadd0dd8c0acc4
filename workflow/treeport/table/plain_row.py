"""Reads one row whose values need no parsing, as a service sends them, in microseconds."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from treeport.table.columns.column import NUMBER, Column, Values

_NUMBERS = (int, float, np.int64, np.float64)  # not bool, whose class is an int's


def _plain_value(column: Column, cell: Any) -> float | None:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return math.nan
    if column.has_levels:
        return column.codes_by_spelling.get(cell) if isinstance(cell, str) else None
    is_plain = column.kind == NUMBER and not (column.is_duration or column.missing_codes)
    return cell if is_plain and type(cell) in _NUMBERS and abs(cell) < 2**53 else None


def plain_row(columns: Sequence[Column], cells: Mapping[Any, Any]) -> Values | None:
    """What the parser would give, or None if a name or a value is not just as in training."""
    values = [_plain_value(column, cells.get(column.name, ...)) for column in columns]
    return None if None in values else np.array([values], np.float64)
