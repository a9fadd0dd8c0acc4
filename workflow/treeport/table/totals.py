"""Finds the rows at the foot of a table that sum up the others."""

import re

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.cells import Cells, is_text
from treeport.table.names import name_key

_LABEL = re.compile(
    r"((grand |sub-?)?totals?|sum|average|mean|median|summe|gesamt|合计|总计|平均):?"
)
_FOOT = 8


def _is_labelled(cells: Cells, place: int) -> bool:
    for column in cells.columns.values():
        if (label := column[place].as_py()) is not None:
            is_label = is_text(column) and _LABEL.fullmatch(name_key(label))
            return bool(is_label) and pc.sum(pc.equal(column, label)).as_py() == 1
    return False


def labelled_totals(cells: Cells) -> NDArray[np.bool_]:
    """The rows whose first cell says so."""
    found = np.zeros(len(cells.rows), bool)
    for place in range(max(len(found) - _FOOT, 0), len(found)):
        found[place] = _is_labelled(cells, place)
    return found


def ends_in_its_sum(values: NDArray[np.float64]) -> bool:
    """Whether the last number is the sum of many before it, and so far larger than any."""
    rest, last = values[:-1], values[-1]
    return (
        len(rest) >= 10
        and abs(last) > 3 * np.abs(rest).max()
        and bool(np.isclose(rest.sum(), last, 1e-4, 0))
    )
