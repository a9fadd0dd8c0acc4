"""Reads numbers as people type them: 1,5 and 1.234,5 and $1,200 and 12 % and (30)."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.cells import is_text

LARGEST = float(np.finfo(np.float64).max)  # stands for infinity, since the trees need finite values
_SAMPLE = 1000
_DECORATIONS = [
    (r"^'|^([+-]?)\s*[$€£¥₹]\s*|\s*[$€£¥₹%]$", r"\1"),
    (r"^−", "-"),
    (r"(?i)^([+-]?)(inf|infinity|∞)$", r"\11e999"),
    (r"^\([$€£¥₹]?([\d.,]+)%?\)$|^([\d.,]+)-$", r"-\1\2"),
    (r"(\d)[ '’](\d{3})", r"\1\2"),
    (r"(\d)[ '’](\d{3})", r"\1\2"),  # again, since neighbouring matches overlap
]
_SHAPE = r"^[+-]?((\d+|[1-9]\d{0,2}(T\d{3})+|[1-9]\d?(T\d\d)+T\d{3})(D\d*)?|D\d+)([eE][+-]?\d+)?$"
_WITH_POINT = _SHAPE.replace("T", ",").replace("D", r"\.")
_WITH_COMMA = _SHAPE.replace("T", r"\.").replace("D", ",")


class Numbers(NamedTuple):
    values: NDArray[np.float64]  # NaN for a missing value, and for a cell that is no number
    unclear: str | None = None  # a cell such as 1,234 that nothing settles


def _cast(text: pa.Array) -> NDArray[np.float64]:
    return np.array(text.cast(pa.float64(), safe=False), np.float64)


def are_plain(text: pa.Array) -> bool:
    """Whether all cells are numbers as a program writes them. Patterns cost far more to try."""
    try:
        _cast(text)
    except pa.ArrowInvalid:
        return False
    return True


def finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return (
        np.clip(values, -LARGEST, LARGEST, dtype=np.float64) if np.isinf(values).any() else values
    )


def _both_ways(text: pa.Array) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The cells read with a decimal point, and with a decimal comma."""
    if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
        text = pc.utf8_normalize(text, "NFKC")  # full-width digits, and narrow spaces
    for pattern, replacement in _DECORATIONS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    point = pc.if_else(pc.match_substring_regex(text, _WITH_POINT), text, None)
    comma = pc.if_else(pc.match_substring_regex(text, _WITH_COMMA), text, None)
    comma = pc.replace_substring(pc.replace_substring(comma, ".", ""), ",", ".")
    return _cast(pc.replace_substring(point, ",", "")), _cast(comma)


def _marks(point: NDArray[np.float64], comma: NDArray[np.float64]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    only = {".": np.isnan(comma) & ~np.isnan(point), ",": np.isnan(point) & ~np.isnan(comma)}
    return {mark for mark, cells in only.items() if cells.any()}


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    """The mark that a table's columns of numbers agree on, if they show one."""
    marks: set[str] = set()
    for column in filter(is_text, columns):
        sample = column[:_SAMPLE].drop_null().unique()
        if "." in marks and are_plain(sample):
            continue
        if pc.any(pc.match_substring_regex(sample, r"\d[.,]\d")).as_py():
            point, comma = _both_ways(sample)
            if np.mean(np.isnan(point) & np.isnan(comma)) <= 0.2:
                marks |= _marks(point, comma)
    return marks.pop() if len(marks) == 1 else None


def read_numbers(
    column: pa.Array, mark: str | None, given: bool = False, doubt_points: bool = False
) -> Numbers:
    """`mark` settles cells that read two ways, unless it is a guess that the column refutes.

    With no mark, 1,234 is unclear. So is 1.234 with `doubt_points`; otherwise it is near 1.
    """
    if not is_text(column):
        numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        return Numbers(_cast(column) if numeric else np.full(len(column), np.nan))
    # A sample first, since a cast that fails still takes as long as the column is.
    if (mark == "." or not (mark or doubt_points)) and are_plain(column[:_SAMPLE]):
        with suppress(pa.ArrowInvalid):
            return Numbers(_cast(column))
    encoded = column.dictionary_encode()
    point, comma = _both_ways(encoded.dictionary)
    own = _marks(point, comma)
    mark = own.pop() if len(own) == 1 and not given else mark
    unclear = None
    if mark is None:
        has_comma = np.asarray(pc.match_substring(encoded.dictionary, ","))
        doubtful = np.flatnonzero((has_comma | doubt_points) & ((point < comma) | (point > comma)))
        unclear = encoded.dictionary[doubtful[0]].as_py() if len(doubtful) else None
    first, second = (comma, point) if mark == "," else (point, comma)
    values = np.append(np.where(np.isnan(first), second, first), np.nan)
    return Numbers(values[np.asarray(encoded.indices.fill_null(-1))], unclear)
