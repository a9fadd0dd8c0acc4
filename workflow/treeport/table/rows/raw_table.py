"""What the readers of all formats have in common."""

import io
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, TypeVar

import pandas as pd

from treeport.config import ReadOptions
from treeport.errors import InputError
from treeport.limits import within_limit

SEPARATORS = ",;\t| "
HEAD_LINES = 200
# Of a very wide table only a few rows are looked at, so that it is judged as fast as any other.
_HEAD_CHARACTERS, _ROWS_BEYOND = 100_000, 3
_CELLS_IN_A_CHUNK = 2_000_000
TextRows = list[list[str]]
Row = TypeVar("Row", str, list[str])


class UnreadableFile(InputError):
    """A file that cannot be opened as a table at all."""


class FileContent(NamedTuple):
    """A table's bytes, which may lie inside a gzip or zip file."""

    path: Path
    open: Callable[[], IO[bytes]]
    size: int  # of a packed file, by what that claims
    is_packed: bool = False

    def count_lines(self, most: float = math.inf) -> int:
        """Counting stops once there are more than `most`."""
        n_lines = 0
        with self.open() as file:
            while n_lines <= most and (block := file.read(2**20)):
                n_lines += block.count(b"\n") or block.count(b"\r")
        return n_lines

    def seekable(self) -> IO[bytes]:
        """For readers that jump about, which is slow inside a packed file."""
        if not self.is_packed:
            return self.open()
        with self.open() as file:
            return io.BytesIO(file.read())


class ReadRequest(NamedTuple):
    """What is known of a table before it is opened. Names are given by their `header_key`."""

    options: ReadOptions
    wanted: set[str]
    has_header: bool
    # When predicting: each column of the model, with the `name_key` of its categories, if any.
    trained_on: Mapping[str, set[str]] | None = None


class TableHeader(NamedTuple):
    skip: int  # the rows before the data
    width: int  # of the longest of the first rows
    as_written: list[str]  # blank where a column has no name
    n_titles: int = 0  # the rows above it that hold something
    subheaders: tuple[int, ...] = ()  # the numbers of the rows below it that describe the columns


class RawTable(NamedTuple):
    """A file's cells before any of them is known to be the header."""

    head: TextRows  # the first rows, as text
    # Yields frames with columns 0, 1, ... Their index numbers the rows as a spreadsheet would.
    body: Callable[[TableHeader], Iterator[pd.DataFrame]]
    named: bool = False  # whether the format itself holds the names, as the only row of `head`
    size: Callable[[], int] = int  # a quick estimate of the rows, where one is to be had
    separator: str = ""
    notes: Callable[[TableHeader], list[str]] = lambda header: []  # what the reader chose or filled


def check_size(source: object, n_rows: int, n_columns: int) -> None:
    """For the whole table, or for as much of it as is known."""
    within_limit("columns", n_columns, str(source), "Leave some out of the file.")
    within_limit("cells", n_rows * n_columns, str(source), "Use a part of its rows at a time.")


def rows_in_a_chunk(width: int) -> int:
    return max(1, _CELLS_IN_A_CHUNK // width)


def numbered(frame: pd.DataFrame, first_row: int) -> pd.DataFrame:
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    return frame.set_axis(range(first_row, first_row + len(frame)))


def raw_table_of(frame: pd.DataFrame, notes: list[str] | None = None) -> RawTable:
    """For a format that names its columns and is read all at once."""
    return RawTable(
        [list(map(str, frame.columns))],
        lambda header: iter([numbered(frame, 1)]),
        named=True,
        size=lambda: len(frame),
        notes=lambda header: notes or [],
    )


@contextmanager
def decoding(path: Path, kind: str) -> Iterator[None]:
    """Damage makes a reader of a binary format raise anything. Rust's panic is no Exception."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())
        raise UnreadableFile(
            f"{path} cannot be read: it is damaged, or is not {kind} ({cause!r}). "
            "Save or copy it again."
        ) from None


def first_rows(rows: Iterator[Row]) -> list[Row]:
    head, room = [], _HEAD_CHARACTERS
    for row in islice(rows, HEAD_LINES):
        head.append(row)
        room -= len(row) if isinstance(row, str) else len("\t".join(row))
        if room < 0:
            return head + list(islice(rows, _ROWS_BEYOND))
    return head
