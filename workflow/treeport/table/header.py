"""Finds the header among a file's first rows."""

import csv
from typing import NamedTuple

import numpy as np

from treeport.table.files import SEPARATORS, Rows
from treeport.table.names import header_key, tidy


class Header(NamedTuple):
    skip: int  # the rows before the data
    width: int  # of the longest of the first rows
    as_written: list[str]  # blank where a column has no name

    @property
    def names(self) -> list[str]:
        return [tidy(name) or f"column_{place + 1}" for place, name in enumerate(self.as_written)]


def n_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def separators_in(line: str, wanted: set[str], may_stand_alone: bool) -> str:
    """The separators between which a line has a wanted name. A title that uses one has none."""

    def shows_a_name(separator: str) -> bool:
        cells = next(csv.reader([line.strip("\r\n")[:100_000]], delimiter=separator), [])
        return len(cells) > 1 and any(header_key(cell).strip("\"'") in wanted for cell in cells)

    if may_stand_alone and {header_key(line).strip('"')} == wanted:
        return "\t"  # with one column, a comma below is a decimal one
    return "".join(filter(shows_a_name, SEPARATORS.strip(" ")))


def find_header(head: Rows, wanted: set[str], has_header: bool) -> Header:
    """The first row with the most wanted names; failing that, the first that is not a title."""
    usual = float(np.median([n_filled(row) for row in head if n_filled(row)]))

    def fit(row: list[str]) -> tuple[int, bool]:
        could_be = has_header and (n_filled(row) > 1 or usual < 2)
        return len(wanted.intersection(map(header_key, row))) * could_be, n_filled(row) > usual / 2

    fits = list(map(fit, head))
    place = fits.index(max(fits))
    width = max(map(len, head[place:]))
    if not has_header:
        return Header(place, width, [""] * width)
    names, rows = head[place], [row for row in head[place + 1 : -1] if row]
    # R writes row names without a name for them.
    is_short = len(rows) > 1 and all(len(row) == len(names) + 1 and row[-1] for row in rows)
    return Header(place + 1, width, [""] * is_short + names)
