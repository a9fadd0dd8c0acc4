"""Reads numbers as people type them: 1,5 and 1.234,5 and $1,200 and 12 % and (30)."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.table.rows.cells import is_text
from treeport.table.values.conventions import Evidence, distinct_cells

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


def _cast(text: pa.Array) -> NDArray[np.float64]:
    return np.array(text.cast(pa.float64(), safe=False), np.float64)


def are_plain_numbers(text: pa.Array) -> bool:
    """Whether all cells are numbers as a program writes them. Patterns cost far more to try."""
    try:
        _cast(text)
    except pa.ArrowInvalid:
        return False
    return True


def finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    has_infinity = np.isinf(values).any()
    return np.clip(values, -LARGEST, LARGEST, dtype=np.float64) if has_infinity else values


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


def _read_distinct(
    text: pa.Array, counts: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64], Evidence[str]]:
    point, comma = _both_ways(text)
    only = {".": np.isnan(comma) & ~np.isnan(point), ",": np.isnan(point) & ~np.isnan(comma)}
    doubtful = (point < comma) | (point > comma)
    evidence = Evidence.of(text, counts, only, doubtful)
    # 1,234 is the better example, since 1.234 is seldom asked about.
    if (with_comma := doubtful & (np.abs(comma) < np.abs(point))).any():
        evidence = replace(evidence, doubtful=str(text[int(with_comma.argmax())]))
    return point, comma, evidence


def shown_mark(evidence: Evidence[str], usual: str | None, doubt_points: bool) -> str | None:
    """With no usual mark, 1.234 is near 1 unless `doubt_points`, whatever a few slips show."""
    if not usual and not doubt_points and evidence.doubtful and "," not in evidence.doubtful:
        usual = "."
    return evidence.way(usual)


def evidence_of_marks(
    columns: Iterable[pa.Array], usual: str | None = None, doubt_points: bool = False
) -> Evidence[str]:
    """What a sample of a table's columns of numbers shows of its decimal mark."""
    samples = [column[:_SAMPLE].drop_null() for column in columns if is_text(column)]
    evidence = Evidence[str]()
    are_plain = list(map(are_plain_numbers, samples))
    for index in np.argsort(are_plain, kind="stable"):
        if are_plain[index] and shown_mark(evidence, usual, doubt_points) == ".":
            break  # the rest could only agree
        text, counts, _ = distinct_cells(samples[index])
        if pc.any(pc.match_substring_regex(text, r"\d[.,]\d")).as_py():
            point, comma, of_column = _read_distinct(text, counts)
            if np.mean(np.isnan(point) & np.isnan(comma)) <= 0.2:
                evidence += of_column
    return evidence


def decimal_mark(columns: Iterable[pa.Array]) -> str | None:
    return shown_mark(evidence_of_marks(columns), None, False)


def _fractions(text: pa.Array, values: NDArray[np.float64]) -> Evidence[str]:
    """An estimate for plain numbers: any that has a fraction may have been meant as thousands."""
    sample = values[:_SAMPLE]
    indices = np.flatnonzero(sample > np.floor(sample))
    if not len(indices):
        return Evidence()
    n_doubtful = len(indices) * len(text) // len(sample)
    return Evidence(n_doubtful=n_doubtful, doubtful=str(text[indices[0]]))


def read_numbers(
    column: pa.Array, mark: Callable[[Evidence[str]], str], expects_points: bool
) -> NDArray[np.float64]:
    """NaN for a cell that is no number. `mark` settles the cells that read in two ways."""
    if not is_text(column):
        numeric = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
        return _cast(column) if numeric else np.full(len(column), np.nan)
    # A sample first, since a cast that fails still takes as long as the column is.
    if expects_points and are_plain_numbers(column[:_SAMPLE]):
        with suppress(pa.ArrowInvalid):
            values = _cast(column)
            if mark(_fractions(column, values)) == ".":
                return values
    text, counts, of_row = distinct_cells(column)
    point, comma, evidence = _read_distinct(text, counts)
    first, second = (comma, point) if mark(evidence) == "," else (point, comma)
    return np.append(np.where(np.isnan(first), second, first), np.nan)[of_row]
