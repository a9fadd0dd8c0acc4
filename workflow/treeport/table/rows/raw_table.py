"""A file's raw cells, as the reader of every format returns them."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

import pandas as pd

from treeport.limits import within_limit
from treeport.table.rows.header import TableHeader, TextRows

HEAD_LINES = 200
# Of a very wide table only a few rows are looked at, so that it is judged as fast as any other.
_HEAD_CHARACTERS, _ROWS_BEYOND = 100_000, 3
_CELLS_IN_A_CHUNK = 2_000_000
Row = TypeVar("Row", str, list[str])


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


def first_rows(rows: Iterator[Row]) -> list[Row]:
    head, room = [], _HEAD_CHARACTERS
    for row in islice(rows, HEAD_LINES):
        head.append(row)
        room -= len(row) if isinstance(row, str) else len("\t".join(row))
        if room < 0:
            return head + list(islice(rows, _ROWS_BEYOND))
    return head
