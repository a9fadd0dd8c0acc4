"""CSV and other separated text. Libraries find the dialect and split the lines."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import clevercsv
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from treeport.errors import InputError
from treeport.table.files import (
    SEPARATORS,
    Content,
    Grid,
    Header,
    Request,
    Rows,
    first_rows,
    numbered,
    rows_in_a_chunk,
)
from treeport.table.formats.encoding import as_text, encoding_of
from treeport.table.formats.short_rows import find_damaged
from treeport.table.header import separators_in
from treeport.table.names import tidy

_CHARACTERS_IN_A_CELL = 5  # a guess, to turn a chunk's cells into a length of text
_LONGEST_CELL = 2**31 - 1
_SAMPLE_LINES = 30


class _Dialect(NamedTuple):
    separator: str  # a space stands for any run of spaces and tabs
    quote: str = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str]) -> Any:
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
        )


def _is_aligned(lines: list[str]) -> bool:
    """Whether runs of spaces part every line alike, whatever tabs are among them."""
    widths = set(map(len, _Dialect(" ").split(lines)))
    return len(widths) == 1 and sum("  " in line.strip() for line in lines) > len(lines) / 2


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
    return _Dialect(separator, quote, "\\" if dialect and dialect.escapechar == "\\" else None)


def _lines(file: IO[str]) -> Iterator[str]:
    return (line.replace("\0", "") for line in file)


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
        while block := self.file.read(size) + self.file.readline():
            block = block.replace("\0", "")
            frame = self._regular(block)
            yield self._irregular(block) if frame is None else frame

    def _regular(self, block: str) -> pd.DataFrame | None:
        """Arrow is several times faster, but only for lines that each are one whole row."""
        separator, quote, escape = self.dialect
        if separator == " " or self.width == 1:
            return None
        if f" {quote}" in block and any(
            f"{before} {quote}" in f"\n{block}" for before in (separator, " ", "\n")
        ):
            return None
        names = list(map(str, range(self.width)))
        data = (block if block.endswith("\n") else block + "\n").encode()
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(data),
                arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
                arrow_csv.ParseOptions(
                    delimiter=separator, quote_char=quote, escape_char=escape or False
                ),
                arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) != data.count(b"\n") or "\n" in table[-1][-1].as_py():
            return None
        frame = numbered(table.to_pandas(types_mapper=pd.ArrowDtype), self.n_rows + 1)
        self.n_rows += len(frame)
        self.n_lines += len(frame)
        return frame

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
                rows[place] = (row + [""] * self.width)[: self.width]
        kept = pa.array([rows[place] for place in places], pa.list_(pa.large_string())).flatten()
        columns = {
            place: pd.arrays.ArrowExtensionArray(kept[place :: self.width])
            for place in range(self.width)
        }
        frame = pd.DataFrame(columns, index=pd.Index(places, dtype=int) + self.n_rows + 1)
        self.n_rows += len(rows)
        return frame

    def _split(self, block: str) -> tuple[Rows, list[int]]:
        """The rows, and the line in which each starts. The last may run on past the block."""
        rows: Rows = []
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
            rows.append(row)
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
        self, rows: Rows, places: list[int], lines: list[int], ends_abruptly: bool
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

    return Grid(list(dialect.split(lines)), body, size=size, separator=dialect.separator)
