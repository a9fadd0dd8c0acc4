"""Finds a file's header and yields its rows as tidy cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.errors import InputError
from treeport.limits import within_limit
from treeport.table.files import SEPARATORS, Rows, cell_text, open_grid
from treeport.table.names import header_key, name_key, tidy

_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt|合计|总计")


class Cells(NamedTuple):
    """Rows of a table. Text is trimmed, a gap is null, and typed columns keep their type."""

    columns: dict[str, pa.Array]
    rows: NDArray[np.int64]  # as a spreadsheet would number them
    missing_as: dict[str, Counter[str]]  # the words, other than blanks, that were taken as missing

    def take(self, places: NDArray[np.intp]) -> "Cells":
        columns = {name: column.take(places) for name, column in self.columns.items()}
        return Cells(columns, self.rows[places], self.missing_as)


def missing_words(options: dict[str, Any]) -> list[str]:
    kept = set(map(name_key, options["not_missing"]))
    return [word for word in map(name_key, options["missing"]) if word not in kept]


def _as_arrow(column: pd.Series) -> pa.Array:
    try:
        array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # a mix of kinds, as workbooks have
        array = pa.array(column.map(cell_text, na_action="ignore").astype(object), from_pandas=True)
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    array = array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
    kind = array.type
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(array), None, array)
    if pa.types.is_integer(kind) or pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return array
    if pa.types.is_decimal(kind):
        return array.cast(pa.large_string()).cast(pa.float64())
    if not (pa.types.is_string(kind) or pa.types.is_large_string(kind)):
        array = pa.array([None if cell is None else cell_text(cell) for cell in array.to_pylist()])
    return pc.utf8_trim_whitespace(array.cast(pa.large_string()))


def is_text(column: pa.Array) -> bool:
    return pa.types.is_large_string(column.type)


def tidy_cells(
    frame: pd.DataFrame, names: Sequence[str], missing: list[str], first_row: int = 1
) -> Cells:
    columns, missing_as = {}, {}
    words = pa.array(["", *missing], pa.large_string())
    for name, (_, series) in zip(names, frame.items(), strict=True):
        column = _as_arrow(series)
        if is_text(column):
            is_missing = pc.is_in(pc.utf8_lower(column), words)
            found = pc.value_counts(column.filter(is_missing)).to_pylist()
            missing_as[name] = Counter(
                {one["values"]: one["counts"] for one in found if one["values"]}
            )
            column = pc.if_else(is_missing, None, column) if found else column
        columns[name] = column
    return Cells(columns, np.arange(first_row, first_row + len(frame)), missing_as)


def _width(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _find_header(head: Rows, wanted: set[str]) -> int:
    """The first row with the most wanted names; failing that, the first that is not a title."""
    usual = float(np.median([_width(row) for row in head if _width(row)]))

    def fit(row: list[str]) -> tuple[int, bool]:
        return len(wanted.intersection(map(header_key, row))) * (
            _width(row) > 1 or usual < 2
        ), _width(row) > usual / 2

    fits = list(map(fit, head))
    return fits.index(max(fits))


def _separators(line: str, wanted: set[str]) -> str:
    """The separators between which a line has a wanted name. A title that uses one has none."""

    def shows_a_name(separator: str) -> bool:
        cells = next(csv.reader([line.strip("\r\n")[:100_000]], delimiter=separator), [])
        return len(cells) > 1 and any(header_key(cell).strip("\"'") in wanted for cell in cells)

    return "".join(filter(shows_a_name, SEPARATORS.strip(" ")))


class TableFile:
    """A table on disk. Its header is the row that holds the `wanted` names."""

    def __init__(
        self,
        path: str | Path,
        options: dict[str, Any],
        wanted: Sequence[object],
        header: bool = True,
    ) -> None:
        self.path, self._missing = Path(path), missing_words(options)
        keys = set(map(header_key, wanted))
        self._grid = open_grid(self.path, options, lambda line: _separators(line, keys) * header)
        head = self._grid.head
        if not any(map(_width, head)):
            raise InputError(f"{path} is empty.")
        place = _find_header(head, keys if header else set())
        self._has_header = header or self._grid.named
        self._skip = place + self._has_header
        self._width = max(map(len, head[place:]))
        within_limit("columns", self._width, str(path), "Leave some out of the file.")
        given = [tidy(cell) for cell in head[place]] if self._has_header else []
        self._unnamed = [i for i in range(self._width) if i >= len(given) or not given[i]]
        self.names = [
            f"column_{i + 1}" if i in self._unnamed else given[i] for i in range(self._width)
        ]
        # Cells past this column belong to no header, so a separator has gone astray before them.
        self._edge = len(head[place]) if self._has_header else self._width
        if all(len(row) == self._edge + 1 and row[-1] for row in head[self._skip : -1] if row) and (
            self._width == self._edge + 1 and len(head) > self._skip + 2
        ):
            self.names, self._edge = ["column_1", *self.names[:-1]], self._width  # R's row names
        self.names = self.names[: self._edge]
        twice = [name for name, count in Counter(self.names).items() if count > 1]
        if twice and keys.intersection(map(header_key, self.names)):
            raise InputError(f"{path} has more than one column named {twice[0]!r}. Rename one.")

    def chunks(self, as_typed: str | None = None) -> Iterator[Cells]:
        """The rows, a bounded number at a time, without empty ones or repeats of the header.

        In the column `as_typed`, a word such as NA is not taken as missing.
        """
        first_row = 1 if self._grid.named else self._skip + 1
        for frame in self._grid.body(self._skip, self._width):
            names = [*self.names, *(f"\0{i}" for i in range(self._edge, frame.shape[1]))]
            cells = tidy_cells(frame, names, self._missing, first_row)
            first_row += len(frame)
            for place, name in enumerate(self.names if as_typed else []):
                if header_key(name) == header_key(as_typed):
                    cells.columns.update(tidy_cells(frame[[place]], [name], []).columns)
            for name in names[self._edge :]:
                self._refuse_overflow(cells.columns.pop(name), cells)
            real = self._real_rows(cells)
            yield cells if real.all() else cells.take(np.flatnonzero(real))

    def _refuse_overflow(self, extra: pa.Array, cells: Cells) -> None:
        if extra.null_count < len(extra):
            row = cells.rows[pc.index(extra.is_valid(), True).as_py()]
            raise InputError(
                f"{self.path} has more cells in row {row} than in its header. "
                "Put quotes around any value that holds the separator."
            )

    def _real_rows(self, cells: Cells) -> NDArray[np.bool_]:
        filled = np.zeros(len(cells.rows), bool)
        is_header = np.full(len(cells.rows), self._has_header)
        for place, (name, column) in enumerate(cells.columns.items()):
            filled |= np.asarray(column.is_valid())
            if is_header.any() and place not in self._unnamed:
                is_header &= is_text(column) and np.asarray(pc.equal(column, name).fill_null(False))
        return filled & ~is_header

    def read(self) -> Cells:
        """All the rows."""
        advice, parts, n_rows = "Train on a sample of its rows.", [], 0
        within_limit(
            "cells",
            self._grid.size() * len(self.names) * 3 // 4,
            f"{self.path}, by its size,",
            advice,
        )
        for part in self.chunks():
            parts.append(part)
            n_rows += len(part.rows)
            within_limit("cells", n_rows * len(self.names), f"{self.path}, so far,", advice)
        if not n_rows:
            raise InputError(f"{self.path} has a header but no rows.")
        rows, missing_as, columns = np.concatenate([part.rows for part in parts]), {}, {}
        for place, name in enumerate(self.names):
            column = pa.concat_arrays([part.columns.pop(name) for part in parts])
            if place in self._unnamed and self._has_header and column.null_count == n_rows:
                continue  # left by a separator at the end of each line
            columns[name] = column
            missing_as[name] = sum(
                (part.missing_as.get(name, Counter()) for part in parts), Counter()
            )
        return Cells(columns, rows, missing_as)


def ends_in_a_total(cells: Cells) -> bool:
    """Whether the last row is a sum of the others, as its first cell says."""
    for column in cells.columns.values():
        label = column[-1].as_py()
        if label is not None:
            is_label = is_text(column) and _TOTAL.fullmatch(name_key(label))
            return bool(is_label) and pc.sum(pc.equal(column, label)).as_py() == 1
    return False
