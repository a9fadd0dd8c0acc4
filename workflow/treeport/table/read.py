"""Reads a file's rows, a chunk at a time or all at once."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from treeport.config import ReadOptions
from treeport.errors import InputError, listed
from treeport.limits import within_limit
from treeport.progress import portion
from treeport.table.formats.content import reading
from treeport.table.formats.detect import open_raw_table
from treeport.table.rows.cells import Cells, is_text, joined_cells, missing_words, tidy_cells
from treeport.table.rows.header import ReadRequest, column_names, find_header, n_filled
from treeport.table.rows.raw_table import check_size
from treeport.table.rows.subheaders import with_subheaders
from treeport.table.rows.totals import FOOT, footnotes, labelled_totals
from treeport.table.text.names import header_key, tidy
from treeport.wording import plural

TOTALS = "Rows that sum up the others were set aside"
_SUBHEADERS = "Rows below the header that describe the columns were skipped"
_REPEATS = "Repeats of the header were skipped"
_FOOTNOTES = "Notes below the table were skipped"
_EMPTY = "Empty rows were skipped"


def about_rows(what: str, rows: list[int]) -> str:
    return f"{what}: row {listed(rows)}."


class TableFile:
    """A table on disk. Its header is the row that holds the `wanted` names."""

    def __init__(
        self,
        path: str | Path,
        options: ReadOptions,
        wanted: Sequence[object],
        header: bool = True,
        trained_on: Mapping[str, set[str]] | None = None,
    ) -> None:
        """With `trained_on` (see `ReadRequest`) it is a table to predict, whose empty rows stay."""
        self.path, self._missing = Path(path), missing_words(options)
        self._is_to_predict = trained_on is not None
        self._categories = set[str]().union(*(trained_on or {}).values())
        self._skipped: dict[str, list[int]] = {}
        keys = set(map(header_key, wanted))
        request = ReadRequest(options, keys, header, trained_on)
        with reading(self.path):
            self._raw = raw = open_raw_table(self.path, request)
        if not any(map(n_filled, raw.head)):
            raise InputError(f"{path} is empty.")
        self._has_header = header or raw.named
        self.header = find_header(raw.head, request._replace(has_header=self._has_header))
        check_size(path, 0, self.header.width)
        if header:
            self.header = with_subheaders(self.header, raw.head, request)
            self._skipped[_SUBHEADERS] = list(self.header.subheaders)
        self.names = column_names(self.header)
        twice = [name for name, count in Counter(self.names).items() if count > 1]
        twice = [name for name in twice if not self._is_to_predict or header_key(name) in keys]
        if twice and keys.intersection(map(header_key, self.names)):
            raise InputError(f"{path} has more than one column named {twice[0]!r}. Rename one.")

    @property
    def ends_in_blanks(self) -> bool:
        return not any(row[-1].strip() for row in self._raw.head[self.header.skip :] if row)

    @property
    def notes(self) -> list[str]:
        """What was chosen, filled or skipped so far, other than `warnings`."""
        notes = list(self._raw.notes(self.header))
        if self.header.n_titles:
            notes.append(f"Skipped above the table: {plural(self.header.n_titles, 'title row')}.")
        return notes + self._about(_REPEATS, _EMPTY, _FOOTNOTES)

    @property
    def warnings(self) -> list[str]:
        """The skipped rows that could have been data."""
        return self._about(_SUBHEADERS, TOTALS)

    def _about(self, *kinds: str) -> list[str]:
        return [about_rows(kind, rows) for kind in kinds if (rows := self._skipped.get(kind))]

    def chunks(self, as_typed: str | None = None) -> Iterator[Cells]:
        """The rows of data, a bounded number at a time.

        In the column `as_typed`, a word such as NA is not taken as missing.
        """
        expected, n_rows = self._raw.size(), 0
        for cells in self._chunks(as_typed):
            before, n_rows = n_rows, n_rows + len(cells.rows)
            expected = max(expected, n_rows, 1)
            with portion(before / expected, n_rows / expected):
                yield cells

    def _chunks(self, as_typed: str | None) -> Iterator[Cells]:
        held: list[Cells] = []  # until it is clear that they are not the foot of the table
        with reading(self.path):
            for frame in self._raw.body(self.header):
                cells = self._tidy(frame, as_typed)
                held.append(self._without(cells, self._repeats_header(cells), _REPEATS))
                while sum(np.count_nonzero(~later.blank) for later in held[1:]) > FOOT:
                    yield self._without_empty(held.pop(0))
        if held:
            yield self._without_empty(self._without_foot(joined_cells(held)))

    def _tidy(self, frame: pd.DataFrame, as_typed: str | None) -> Cells:
        beyond = [f"\0{index}" for index in range(len(self.names), frame.shape[1])]
        cells = tidy_cells(frame, self.names + beyond, self._missing)
        cells = cells._replace(rows=frame.index.to_numpy(), separator=self._raw.separator)
        for index, name in enumerate(self.names if as_typed else []):
            if header_key(name) == header_key(as_typed):
                cells.columns.update(tidy_cells(frame[[index]], [name], []).columns)
        for extra in map(cells.columns.pop, beyond):
            if len(rows := cells.rows[np.asarray(extra.is_valid())]):
                raise InputError(
                    f"{self.path} has more cells in row {rows[0]} than in its header. "
                    "Put quotes around any value that holds the separator."
                )
        # A format such as Parquet has no empty lines: there, a row of nulls is a row.
        return cells._replace(blank=cells.blank & (not self._raw.named))

    def _without(self, cells: Cells, unwanted: NDArray[np.bool_], kind: str) -> Cells:
        if not unwanted.any():
            return cells
        self._skipped.setdefault(kind, []).extend(cells.rows[unwanted].tolist())
        return cells.take(np.flatnonzero(~unwanted))

    def _without_empty(self, cells: Cells) -> Cells:
        """In a table to predict they stay, so that the predictions line up with its rows."""
        return cells if self._is_to_predict else self._without(cells, cells.blank, _EMPTY)

    def _without_foot(self, cells: Cells) -> Cells:
        cells = self._without(cells, labelled_totals(cells, self._categories), TOTALS)
        if not self._raw.named:
            cells = self._without(cells, footnotes(cells, self._categories), _FOOTNOTES)
        end = np.flatnonzero(~cells.blank).max(initial=-1) + 1
        return cells if end == len(cells.rows) else cells.take(np.arange(end))

    def _repeats_header(self, cells: Cells) -> NDArray[np.bool_]:
        repeats = np.full(len(cells.rows), self._has_header)
        for name, written in zip(self.names, map(tidy, self.header.as_written), strict=True):
            column = cells.columns[name]
            if repeats.any() and not written:
                repeats &= np.asarray(column.is_null())
            elif repeats.any():
                repeats &= is_text(column) and np.asarray(pc.is_in(column, pa.array([written])))
        return repeats

    def read(self) -> Cells:
        """All the rows."""
        advice, parts, n_rows = "Train on a sample of its rows.", [], 0
        expected = self._raw.size() * len(self.names)
        within_limit("cells", expected, f"{self.path}, by its size,", advice)
        for part in self.chunks():
            parts.append(part)
            n_rows += len(part.rows)
            within_limit("cells", n_rows * len(self.names), f"{self.path}, so far,", advice)
        if not n_rows:
            raise InputError(f"{self.path} has a header but no rows.")
        cells = joined_cells(parts)
        for name, written in zip(self.names, self.header.as_written, strict=True):
            is_unnamed = self._has_header and not written.strip()
            if is_unnamed and cells.columns[name].null_count == n_rows:
                del cells.columns[name]  # left by a separator at the end of each line
        return cells
