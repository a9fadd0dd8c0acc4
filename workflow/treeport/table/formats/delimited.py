"""CSV and other delimited text. Libraries find the dialect and split the lines."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from treeport.errors import InputError
from treeport.limits import LIMITS
from treeport.table.formats.content import FileContent
from treeport.table.formats.dialect import CsvDialect, find_dialect, find_separator
from treeport.table.formats.encoding import as_text, encoding_of
from treeport.table.formats.short_rows import SplitLines, find_damaged
from treeport.table.rows.header import ReadRequest, TableHeader
from treeport.table.rows.raw_table import RawTable, first_rows, numbered, rows_in_a_chunk
from treeport.table.text.names import tidy

_CHARACTERS_IN_A_CELL = 5  # a guess, to turn a chunk's cells into a length of text
_LINES_TO_CLOSE_A_QUOTE = 30
_NEWLINE, _SPACE, _TAB = b"\n \t"


def _lines(file: IO[str]) -> Iterator[str]:
    return (line.replace("\0", "") for line in file)


def _is_quoted(data: NDArray[np.uint8], quote: str) -> NDArray[np.bool_]:
    return np.logical_xor.accumulate(data == ord(quote))


def _has_stray_quotes(data: NDArray[np.uint8], separator: str, quote: str) -> bool:
    """Such as an inch mark, after which counting quotes no longer tells what is quoted."""
    opening = np.flatnonzero(data == ord(quote))[::2]
    return not np.isin(data[opening - 1], list(f"\n{quote}{separator}".encode())).all()


def _single_spaced(data: NDArray[np.uint8], quote: str) -> NDArray[np.uint8]:
    """Lines with one space between their cells, and none at their ends."""
    data = np.where(data == _TAB, np.uint8(_SPACE), data)
    is_gap = (data == _SPACE) & ~_is_quoted(data, quote)
    kept = ~(is_gap & np.roll(is_gap | (data == _NEWLINE), 1))
    data, is_gap = data[kept], is_gap[kept]
    return data[~(is_gap & np.roll(data == _NEWLINE, -1))]


class _Body:
    """The rows below the header, a block of text at a time."""

    def __init__(
        self,
        path: Path,
        file: IO[str],
        header: TableHeader,
        dialect: CsvDialect,
        whole_file_dialect: Callable[[], CsvDialect],
    ) -> None:
        self.whole_file_dialect = whole_file_dialect
        self.path, self.file, self.dialect, self.width = path, file, dialect, header.width
        named = [index + 1 for index, name in enumerate(header.as_written) if name.strip()]
        self.n_cells = max(named, default=header.width)
        above = dialect.split(_lines(file))
        self.n_rows = len(list(islice(above, header.skip)))
        self.n_lines: int = above.line_num

    def __iter__(self) -> Iterator[pd.DataFrame]:
        size = rows_in_a_chunk(self.width) * self.width * _CHARACTERS_IN_A_CELL
        while block := self._block(size):
            frame = None if self.dialect.may_be_escaped(block) else self._by_arrow(block)
            if frame is None and self.dialect.is_in_doubt(block):
                self.dialect = self.whole_file_dialect()
                frame = self._by_arrow(block)
            yield self._by_csv_module(block) if frame is None else frame

    def _block(self, size: int) -> str:
        """Whole lines and, where a few more lines close a quote, whole rows."""
        parts = [self.file.read(size), self.file.readline()]
        quote = self.dialect.quote
        n_quotes = sum(part.count(quote) for part in parts if quote in part)
        while n_quotes % 2 and len(parts) < _LINES_TO_CLOSE_A_QUOTE:
            parts.append(self.file.readline())
            n_quotes += parts[-1].count(quote)
        return "".join(parts).replace("\0", "")

    def _by_arrow(self, block: str) -> pd.DataFrame | None:
        """Arrow is several times faster, but only where every row has all its cells."""
        separator, quote, escape, *_ = self.dialect
        block = self.dialect.standard(block)
        # Arrow would let stray quotes pass, and keep those that follow a space.
        if not self.dialect.is_well_quoted(block, allow_indent=self.dialect.is_aligned):
            return None
        data = np.frombuffer((block if block.endswith("\n") else block + "\n").encode(), np.uint8)
        if self.dialect.is_aligned:
            data = _single_spaced(data, quote)
            if _has_stray_quotes(data, separator, quote):
                return None
        names = list(map(str, range(self.width)))
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
                arrow_csv.ParseOptions(
                    delimiter=separator,
                    quote_char=quote,
                    escape_char=escape or False,
                    newlines_in_values=True,
                    ignore_empty_lines=self.width > 1,
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        if not len(table):
            return None
        # Arrow does not say which rows it skipped as blank.
        ends = line_ends = np.flatnonzero(data == _NEWLINE)
        indices = np.arange(len(ends))
        if len(table) != len(ends):
            if _has_stray_quotes(data, separator, quote):
                return None
            ends = ends[~_is_quoted(data, quote)[ends]]
            indices = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
            if len(table) != len(indices):
                return None
        frame = numbered(table.to_pandas(types_mapper=pd.ArrowDtype), 0)
        frame.index = indices + self.n_rows + 1
        self.n_rows += len(ends)
        self.n_lines += len(line_ends)
        return frame

    def _by_csv_module(self, block: str) -> pd.DataFrame:
        rows, lines = self._split(block)
        # In a table of one column, a blank line is how a missing value looks.
        indices = [
            index
            for index, row in enumerate(rows)
            if len(row) > 1 or self.width == 1 or tidy("".join(row))
        ]
        if (index := find_damaged(rows, indices, self.n_cells, block[-1] != "\n")) is not None:
            raise InputError(
                f"{self.path} has only {len(rows[index])} of {self.n_cells} cells in line "
                f"{lines[index]}, which may have been cut short. Complete it, or remove it."
            )
        for index in indices:
            if len(row := rows[index]) != self.width:
                if "".join(row[self.width :]).strip():
                    raise InputError(
                        f"{self.path} has more cells in line {lines[index]} than in its header. "
                        "Check it for a stray separator or an unclosed quote."
                    )
                rows[index] = (row + ("",) * self.width)[: self.width]
        cells = list(chain.from_iterable(rows[index] for index in indices))
        kept = pa.array(cells, pa.large_string())
        columns = (pd.arrays.ArrowExtensionArray(kept[n :: self.width]) for n in range(self.width))
        frame = pd.DataFrame(dict(enumerate(columns)), np.array(indices, int) + self.n_rows + 1)
        self.n_rows += len(rows)
        return frame

    def _split(self, block: str) -> tuple[SplitLines, list[int]]:
        """The rows, and the line in which each starts. The last may run on past the block."""
        rows: SplitLines = []
        starts = [self.n_lines + 1]
        lines = io.StringIO(block).readlines()
        reader = self.dialect.split(chain(lines, _lines(self.file)), strict=True)
        try:
            for row in reader:
                rows.append(tuple(row))
                starts.append(self.n_lines + reader.line_num + 1)
                if reader.line_num >= len(lines):
                    break
        except csv.Error:
            raise InputError(
                f"{self.path} has a stray or unclosed quote in row {self.n_rows + len(rows) + 1}. "
                'Remove it, or put the whole cell in quotes and double those within: "a ""b"" c".'
            ) from None
        self.n_lines += reader.line_num
        return rows, starts


def read_delimited(content: FileContent, request: ReadRequest) -> RawTable:
    encoding = encoding_of(content, request)
    with as_text(content, encoding) as file:
        lines = first_rows(_lines(file))
    dialect, n_titles = find_separator(lines, request)

    def table_lines() -> Iterator[str]:
        with as_text(content, encoding) as file:
            yield from islice(_lines(file), n_titles, None)

    # That takes a pass over the file, so it waits for text on which dialects would differ.
    whole_file_dialect = cache(partial(find_dialect, dialect, table_lines))
    start = "".join(lines[n_titles:])
    if dialect.is_in_doubt(start, may_be_cut=True):
        dialect = whole_file_dialect()
    head = list(dialect.split(lines))

    def body(header: TableHeader) -> Iterator[pd.DataFrame]:
        with as_text(content, encoding) as file:
            yield from _Body(content.path, file, header, dialect, whole_file_dialect)

    @cache
    def size() -> int:
        n_rows = sum(dialect.separator in line for line in lines)
        estimate = content.size * n_rows // len("".join(lines).encode(encoding))
        most = LIMITS["cells"] // max(map(len, head))
        # An estimate is not enough to refuse a file on.
        if estimate > most and (n_lines := content.count_lines(most)) <= most:
            return n_lines
        return estimate

    return RawTable(head, body, size=size, separator=dialect.separator)
