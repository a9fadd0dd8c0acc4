"""Finds the header among a file's first rows."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treeport.config import ReadOptions
from treeport.table.text.names import header_key, name_key, tidy

TextRows = list[list[str]]
_FEW_ROWS = 10
NUMBER_LIKE = re.compile(r"[\W\d]*\d[\W\de]*|[+-]?inf(inity)?")


class ReadRequest(NamedTuple):
    """What is known of a table before it is opened. Names are given by their `header_key`."""

    options: ReadOptions
    wanted: set[str]
    has_header: bool
    # When predicting: each column of the model, with the `name_key` of its categories, if any.
    trained_on: Mapping[str, set[str]] | None = None

    def categories(self, name: str) -> set[str]:
        return (self.trained_on or {}).get(header_key(name), set())


class TableHeader(NamedTuple):
    """The names of the columns, and where the data starts."""

    skip: int  # the rows before the data
    width: int  # of the longest of the first rows
    as_written: list[str]  # blank where a column has no name
    n_titles: int = 0  # the rows above it that hold something
    subheaders: tuple[int, ...] = ()  # the numbers of the rows below it that describe the columns


class TableMatch(NamedTuple):
    """How much a sheet or a file looks like the table that is wanted."""

    n_wanted: int
    holds_values: bool
    is_long: bool


def column_names(header: TableHeader) -> list[str]:
    return [tidy(name) or f"column_{index + 1}" for index, name in enumerate(header.as_written)]


def n_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def mostly_numbers(cells: list[str]) -> bool:
    return sum(bool(NUMBER_LIKE.fullmatch(cell)) for cell in cells) > 0.8 * len(cells)


def mostly_repeats(cells: list[str]) -> bool:
    return len(set(cells)) < 0.6 * len(cells)


def column_cells(rows: TextRows, index: int) -> list[str]:
    return [name_key(row[index]) for row in rows if index < len(row) and row[index].strip()]


def _is_data(row: list[str], below: TextRows, request: ReadRequest) -> bool:
    """Whether a nearly empty row at the top of a table without a header is no title."""
    if request.trained_on is not None or len(row) < 2:
        return len(row) > 1
    cells = {index: name_key(cell) for index, cell in enumerate(row) if cell.strip()}
    return bool(cells) and all(
        NUMBER_LIKE.fullmatch(cell) or cell in column_cells(below, index)
        for index, cell in cells.items()
    )


def find_header(head: TextRows, request: ReadRequest) -> TableHeader:
    """The first row with the most wanted names; failing that, the first that is not a title."""
    usual = float(np.median([n_filled(row) for row in head if n_filled(row)]))

    def rank(row: list[str]) -> tuple[int, bool]:
        could_be = request.has_header and (len(row) > 1 or usual < 2)
        n_wanted = len(request.wanted.intersection(map(header_key, row))) if could_be else 0
        spans_the_table = n_wanted > 0 and len(row) >= usual and bool(row[-1].strip())
        return n_wanted, n_filled(row) > usual / 2 or spans_the_table

    index = head.index(max(head, key=rank))
    if not request.has_header:
        are_data = (_is_data(head[above], head[index:], request) for above in range(index))
        index = next((above for above, is_data in enumerate(are_data) if is_data), index)
    width = max(map(len, head[index:]))
    n_titles = sum(1 for row in head[:index] if n_filled(row))
    if not request.has_header:
        return TableHeader(index, width, [""] * width, n_titles)
    names, rows = head[index], [row for row in head[index + 1 : -1] if row]
    # R writes row names without a name for them.
    if len(rows) > 1 and all(len(row) == len(names) + 1 and row[-1] for row in rows):
        names = ["", *names]
    return TableHeader(index + 1, width, names, n_titles)


def match_of(head: TextRows, request: ReadRequest) -> TableMatch:
    """A sheet of notes may mention a column, but has no numbers or classes below the name."""
    if not any(map(n_filled, head)):
        return TableMatch(-1, False, False)
    header = find_header(head, request)
    keys, rows = list(map(header_key, header.as_written)), head[header.skip :]
    indices = [index for index, key in enumerate(keys) if key in request.wanted]
    if len(indices) > 1:
        return TableMatch(len(indices), any(map(n_filled, rows)), True)
    columns = (column_cells(rows, index) for index in indices or range(header.width))
    holds_values = any(mostly_numbers(cells) or mostly_repeats(cells) for cells in columns)
    is_long = sum(n_filled(row) > 1 for row in rows) >= _FEW_ROWS
    return TableMatch(len(indices), holds_values, is_long)
