"""Writes CSV that a spreadsheet opens as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from treeport.progress import counted
from treeport.table.columns.column import DATE, Column, Values
from treeport.table.rows.cells import is_text
from treeport.table.values.numbers import LARGEST
from treeport.trees.threads import in_order

_CELLS_AT_ONCE, _FEWEST_ROWS = 1_000_000, 1000
_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"
_HARMLESS_KEY = rf"{_NUMBER}|^[+-][\pL\pM\pN _-]*$"  # it has nothing to call a function with
_SEPARATING = '[",;\t\r\n]'  # in one locale's spreadsheet or another's


@dataclass(frozen=True)
class Keys:
    """Ids or classes. Users join on them, so fewer are escaped as possible formulas."""

    cells: pa.Array

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: slice) -> "Keys":
        return Keys(self.cells[rows])

    @property
    def are_altered(self) -> bool:
        cells = self.cells
        cells = cells.unique().dictionary_decode() if pa.types.is_dictionary(cells.type) else cells
        return _formulas(cells, _HARMLESS_KEY) is not None


def _formulas(array: pa.Array, harmless: str) -> pa.Array | None:
    """Which cells a spreadsheet would run, or None if none."""
    if not is_text(array) or not (risky := pc.match_substring_regex(array, _FORMULA)).true_count:
        return None
    risky = pc.and_not(risky, pc.match_substring_regex(array, harmless))
    return risky if risky.true_count else None


def _field(values: Any, harmless: str = _NUMBER) -> pa.Array:
    """The cells of one column, ready to stand between commas."""
    if isinstance(values, Keys):
        return _field(values.cells, _HARMLESS_KEY)
    array = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
    if pa.types.is_dictionary(array.type):
        return _field(array.dictionary, harmless).take(array.indices).fill_null("")
    text = array.cast(pa.large_string())
    if (formulas := _formulas(array, harmless)) is not None:
        text = pc.if_else(formulas, pc.utf8_replace_slice(text, 0, 0, "'"), text)
    if is_text(array) and (special := pc.match_substring_regex(text, _SEPARATING)).true_count:
        # pyarrow's own writer quotes all text or none, and pandas' is several times slower.
        escaped = pc.replace_substring(text, '"', '""')
        text = pc.if_else(special, pc.replace_substring_regex(escaped, "(?s)^(.*)$", r'"\1"'), text)
    return text.fill_null("")


def write_rows(file: IO[bytes], columns: list[Any], threads: int = 1) -> None:
    comma, newline = (pa.scalar(mark, pa.large_string()) for mark in ",\n")
    step = max(_FEWEST_ROWS, _CELLS_AT_ONCE // max(len(columns), 20))

    def text_from(start: int) -> pa.Buffer:
        fields = [_field(column[start : start + step]) for column in columns]
        lines = pc.binary_join_element_wise(*fields, comma)
        text = pc.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), newline)
        return text[0].as_buffer()

    starts = range(0, len(columns[0]), step)
    for text in counted(in_order(text_from, starts, threads), len(starts)):
        file.writelines([text, b"\n"])


def write_header(file: IO[bytes], names: list[str]) -> None:
    file.write((",".join(_field(names).to_pylist()) + "\n").encode())


def write_csv(
    path: Path, columns: Mapping[str, Any] | list[tuple[str, Any]], threads: int = 1
) -> None:
    pairs = list(columns.items()) if isinstance(columns, Mapping) else columns
    with path.open("wb") as file:
        write_header(file, [name for name, _ in pairs])
        write_rows(file, [values for _, values in pairs], threads)


def write_records(path: Path, records: Sequence[Struct]) -> None:
    """A row for each record, and a column for each of its fields."""
    fields = records[0].__struct_fields__
    write_csv(path, {field: [getattr(record, field) for record in records] for field in fields})


def as_cells(column: Column, values: Values) -> pa.Array:
    """The engine's numbers in the user's terms again. A category that is new is left blank."""
    if column.has_levels:
        known = values < len(column.levels)
        codes = pa.array(np.where(known, values, 0).astype(np.int32), mask=~known)
        return pa.DictionaryArray.from_arrays(codes, pa.array(column.levels, pa.large_string()))
    if column.is_duration:
        return pa.array([None if np.isnan(value) else column.text(value) for value in values])
    values = np.where(np.abs(values) == LARGEST, np.copysign(np.inf, values), values)
    numbers = pa.array(values, from_pandas=True)
    if column.kind == DATE:
        moments = pc.floor(numbers).cast(pa.int64()).cast(pa.timestamp("s"))
        return moments.cast(pa.date32()) if column.whole else moments
    if column.whole and not np.any((np.abs(values) >= 2**53) | (values > np.floor(values))):
        return numbers.cast(pa.int64())
    return numbers
