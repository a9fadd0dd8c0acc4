"""CSV and other separated text. Libraries find the dialect and split the lines."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv as arrow_csv

from treeport.errors import InputError
from treeport.table.files import (
    SEPARATORS,
    Content,
    Grid,
    Header,
    Request,
    first_rows,
    numbered,
    rows_in_a_chunk,
)
from treeport.table.formats.encoding import as_text, encoding_of
from treeport.table.formats.short_rows import SplitLines, find_damaged
from treeport.table.header import separators_in
from treeport.table.names import tidy

_CHARACTERS_IN_A_CELL = 5  # a guess, to turn a chunk's cells into a length of text
_LONGEST_CELL = 2**31 - 1
_SAMPLE_LINES = 30
_NEWLINE, _SPACE, _TAB = b"\n \t"


class _Dialect(NamedTuple):
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str], strict: bool = False) -> Any:
        """A `csv.reader`, whose type has no public name."""
        csv.field_size_limit(_LONGEST_CELL)
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def _is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces part every line alike, whatever tabs are among them."""
    widths = set(map(len, _Dialect(" ").split(lines)))
    return len(widths) == 1 and sum("  " in line.strip() for line in lines) > len(lines) / 2


def _is_well_formed(lines: list[str], dialect: _Dialect) -> bool:
    try:
        return len(set(map(len, dialect.split(lines, strict=True)))) == 1
    except csv.Error:
        return False


def _find_dialect(lines: list[str], request: Request) -> _Dialect:
    # A title or note above the header has a dialect of its own.
    found = ((number, separators_in(line, request)) for number, line in enumerate(lines))
    start, possible = next(((number, own) for number, own in found if own), (0, SEPARATORS))
    filled = [line for line in lines[start : start + _SAMPLE_LINES] if line.strip()]
    sample = "".join(filled)
    dialect = clevercsv.Detector().detect(sample, delimiters=possible) if sample else None
    separator = (dialect and dialect.delimiter) or possible[0]
    if separator == "\t" and _is_aligned(filled):
        separator = " "
    # Apostrophes are common in text, so they are quotes only if the first cell is within them too.
    quote = "'" if dialect and dialect.quotechar == "'" == sample[0] else '"'
    plain = _Dialect(separator, quote)
    is_escaped = dialect and dialect.escapechar == "\\" and not _is_well_formed(filled, plain)
    return plain._replace(escape="\\") if is_escaped else plain


def _lines(file: IO[str]) -> Iterator[str]:
    return (line.replace("\0", "") for line in file)


def _is_quoted(data: NDArray[np.uint8], quote: str) -> NDArray[np.bool_]:
    return np.logical_xor.accumulate(data == ord(quote))


def _has_stray_quotes(data: NDArray[np.uint8], dialect: _Dialect) -> bool:
    """Such as an inch mark, after which counting quotes no longer tells what is quoted."""
    opening = np.flatnonzero(data == ord(dialect.quote))[::2]
    may_precede = f"\n{dialect.quote}{dialect.separator}".encode()
    return not np.isin(data[opening - 1], list(may_precede)).all()


def _single_spaced(data: NDArray[np.uint8], quote: str) -> NDArray[np.uint8]:
    """Lines with one space between their cells, and none at their ends."""
    data = np.where(data == _TAB, np.uint8(_SPACE), data)
    is_gap = (data == _SPACE) & ~_is_quoted(data, quote)
    kept = ~(is_gap & np.roll(is_gap | (data == _NEWLINE), 1))
    data, is_gap = data[kept], is_gap[kept]
    return data[~(is_gap & np.roll(data == _NEWLINE, -1))]


class _Body:
    """The rows below the header, a block of text at a time."""

    def __init__(self, path: Path, file: IO[str], dialect: _Dialect, header: Header) -> None:
        self.path, self.file, self.dialect, self.width = path, file, dialect, header.width
        named = [place + 1 for place, name in enumerate(header.as_written) if name.strip()]
        self.n_cells = max(named, default=header.width)
        above = dialect.split(_lines(file))
        self.n_rows = len(list(islice(above, header.skip)))
        self.n_lines: int = above.line_num

    def __iter__(self) -> Iterator[pd.DataFrame]:
        size = rows_in_a_chunk(self.width) * self.width * _CHARACTERS_IN_A_CELL
        while block := self._block(size):
            frame = self._regular(block)
            yield self._irregular(block) if frame is None else frame

    def _block(self, size: int) -> str:
        """Whole lines and, where a few more lines close a quote, whole rows."""
        parts = [self.file.read(size), self.file.readline()]
        n_quotes = sum(part.count(self.dialect.quote) for part in parts)
        while n_quotes % 2 and len(parts) < _SAMPLE_LINES:
            parts.append(self.file.readline())
            n_quotes += parts[-1].count(self.dialect.quote)
        return "".join(parts).replace("\0", "")

    def _regular(self, block: str) -> pd.DataFrame | None:
        """Arrow is several times faster, but only where every row has all its cells."""
        separator, quote, escape = self.dialect
        data = np.frombuffer((block if block.endswith("\n") else block + "\n").encode(), np.uint8)
        if separator == " ":
            data = _single_spaced(data, quote)
            if _has_stray_quotes(data, self.dialect):
                return None
        elif f" {quote}" in block and re.search(rf"(?m)(^|[{separator}]) +{quote}", block):
            return None  # Arrow would keep quotes that follow a space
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
        if not len(table) or "\n" in table[-1][-1].as_py():  # its quote may be open
            return None
        # Arrow does not say which rows it skipped as blank.
        ends = line_ends = np.flatnonzero(data == _NEWLINE)
        places = np.arange(len(ends))
        if len(table) != len(ends):
            if _has_stray_quotes(data, self.dialect):
                return None
            ends = ends[~_is_quoted(data, quote)[ends]]
            places = np.flatnonzero(np.diff(ends, prepend=-1) > 1)
            if len(table) != len(places) or self._may_hold_rows(table):
                return None
        frame = numbered(table.to_pandas(types_mapper=pd.ArrowDtype), 0)
        frame.index = places + self.n_rows + 1
        self.n_rows += len(ends)
        self.n_lines += len(line_ends)
        return frame

    def _may_hold_rows(self, table: pa.Table) -> bool:
        broken = (column.filter(pc.match_substring(column, "\n")) for column in table.columns)
        return any(self._holds_rows(cell) for cells in broken for cell in cells.to_pylist())

    def _irregular(self, block: str) -> pd.DataFrame:
        rows, lines = self._split(block)
        # In a table of one column, a blank line is how a missing value looks.
        places = [
            place
            for place, row in enumerate(rows)
            if len(row) > 1 or self.width == 1 or tidy("".join(row))
        ]
        if self.n_cells > 1:
            self._refuse_short(rows, places, lines, not block.endswith("\n"))
        for place in places:
            if len(row := rows[place]) != self.width:
                if "".join(row[self.width :]).strip():
                    raise InputError(
                        f"{self.path} has more cells in line {lines[place]} than in its header. "
                        "Check it for a stray separator or an unclosed quote."
                    )
                rows[place] = (row + ("",) * self.width)[: self.width]
        cells = list(chain.from_iterable(rows[place] for place in places))
        kept = pa.array(cells, pa.large_string())
        columns = {
            place: pd.arrays.ArrowExtensionArray(kept[place :: self.width])
            for place in range(self.width)
        }
        frame = pd.DataFrame(columns, index=pd.Index(places, dtype=int) + self.n_rows + 1)
        self.n_rows += len(rows)
        return frame

    def _split(self, block: str) -> tuple[SplitLines, list[int]]:
        """The rows, and the line in which each starts. The last may run on past the block."""
        rows: SplitLines = []
        starts = [self.n_lines + 1]

        def unclosed() -> InputError:
            row = self.n_rows + len(rows) + 1
            return InputError(
                f"{self.path} has an unclosed quote in row {row}. Close it, or remove it."
            )

        def rest_of_file() -> Iterator[str]:
            yield from _lines(self.file)
            raise unclosed()

        lines = io.StringIO(block).readlines()
        reader = self.dialect.split(chain(lines, rest_of_file()))
        for row in reader:
            following = self.n_lines + reader.line_num + 1
            if following > starts[-1] + 1 and any(map(self._holds_rows, row)):
                raise unclosed()
            rows.append(tuple(row))
            starts.append(following)
            if reader.line_num >= len(lines):
                break
        self.n_lines += reader.line_num
        return rows, starts

    def _holds_rows(self, cell: str) -> bool:
        """Between two stray quotes in one column lie whole rows, which would pass for one cell."""
        separator, in_a_row = self.dialect.separator, max(self.width - 1, 1)
        return separator != " " and cell.count(separator) == cell.count("\n") * in_a_row > 1

    def _refuse_short(
        self, rows: SplitLines, places: list[int], lines: list[int], ends_abruptly: bool
    ) -> None:
        if (place := find_damaged(rows, places, self.n_cells, ends_abruptly)) is not None:
            raise InputError(
                f"{self.path} has only {len(rows[place])} of {self.n_cells} cells in line "
                f"{lines[place]}, which may have been cut short. Complete it, or remove it."
            )


def read_text(content: Content, request: Request) -> Grid:
    encoding = encoding_of(content, request)
    with as_text(content, encoding) as file:
        lines = first_rows(_lines(file))
    dialect = _find_dialect(lines, request)

    def body(header: Header) -> Iterator[pd.DataFrame]:
        with as_text(content, encoding) as file:
            yield from _Body(content.path, file, dialect, header)

    def size() -> int:
        n_rows = sum(dialect.separator in line for line in lines)
        return content.path.stat().st_size * n_rows // len("".join(lines).encode(encoding))

    head = list(dialect.split(lines))
    return Grid(head, body, size=size, packing=content.packing, separator=dialect.separator)
