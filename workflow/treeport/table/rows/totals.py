"""Finds the rows at the foot of a table that are not data: totals and notes."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.rows.cells import Cells, is_text
from treeport.table.text.names import name_key

FOOT = 8  # how many of the last rows are looked at
_LABEL = re.compile(
    r"((grand |sub-?)?totals?|sum|average|mean|median|summe|gesamt|合计|总计|平均):?"
)
_PROSE = r"[A-Za-z].*[ :]|[ :].*[A-Za-z]|："


def names_a_total(cell: str) -> bool:
    return bool(_LABEL.fullmatch(name_key(cell)))


def is_prose(cell: str) -> bool:
    return bool(re.search(_PROSE, cell.strip()))


def _is_labelled(cells: Cells, index: int, categories: Collection[str]) -> bool:
    for column in cells.columns.values():
        if (label := column[index].as_py()) is not None:
            is_label = is_text(column) and names_a_total(label)
            is_label = is_label and name_key(label) not in categories
            return is_label and pc.sum(pc.equal(column, label)).as_py() == 1
    return False


def labelled_totals(cells: Cells, categories: Collection[str] = ()) -> NDArray[np.bool_]:
    """The last rows that start with a word such as Total, unless it is among `categories`."""
    is_total = np.zeros(len(cells.rows), bool)
    for index in np.flatnonzero(~cells.blank)[1:][-FOOT:].tolist():
        is_total[index] = _is_labelled(cells, index, categories)
    return is_total


def footnotes(cells: Cells, categories: Collection[str] = ()) -> NDArray[np.bool_]:
    """The last rows, if they hold only words in a first column that otherwise has none, or
    only words below an empty line."""
    is_note = np.zeros(len(cells.rows), bool)
    used = (column for column in cells.columns.values() if column.null_count < len(column))
    first, *others = list(used) or [None]
    if not others or not is_text(first):
        return is_note
    indices = np.flatnonzero(~cells.blank)
    for index in indices[1:][-FOOT:][::-1].tolist():
        text = first[index].as_py() or ""
        is_alone = not any(column[index].is_valid for column in others)
        if not (is_alone and is_prose(text)) or name_key(text) in categories:
            break
        is_note[index] = True
    if not is_note.any():
        return is_note
    top, last_row = int(is_note.argmax()), indices[~is_note[indices]][-1]
    is_set_apart = cells.rows[top] > cells.rows[last_row] + 1
    is_unusual = not pc.any(pc.match_substring_regex(first[:top], _PROSE)).as_py()
    return is_note & (is_set_apart or is_unusual)


def ends_in_its_sum(values: NDArray[np.float64]) -> bool:
    """Whether the last number is the sum of many before it, and so far larger than any."""
    rest, last = values[:-1], values[-1]
    is_large = len(rest) >= 10 and abs(last) > 3 * np.abs(rest).max()
    return bool(is_large and np.isclose(rest.sum(), last, 1e-4, 0))
