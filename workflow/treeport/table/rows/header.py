"""Finds the header among a file's first rows."""

import csv
import re
from typing import NamedTuple

import numpy as np

from treeport.table.rows.raw_table import SEPARATORS, ReadRequest, TableHeader, TextRows
from treeport.table.text.names import header_key, name_key, tidy

_MOST_SUBHEADERS = 2
_FEW_ROWS = 10
_SURVEY_LABELS = {"response", "open-ended response"}
_UNNAMED = re.compile(r"\s*|Unnamed: \d+")  # the second as pandas saves the first
_ANSWERS = {"unknown", "missing", "none", "yes", "no", "true", "false"}  # never units
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"[\W\d]*\d[\W\de]*|[+-]?inf(inity)?")


class TableMatch(NamedTuple):
    """How much a sheet or a file looks like the table that is wanted."""

    n_wanted: int
    holds_values: bool
    is_long: bool


def column_names(header: TableHeader) -> list[str]:
    return [tidy(name) or f"column_{place + 1}" for place, name in enumerate(header.as_written)]


def n_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def separators_in(line: str, request: ReadRequest) -> str:
    """The separators between which a line has a wanted name. A title that uses one has none."""
    wanted = request.wanted if request.has_header else set()

    def shows_a_name(separator: str) -> bool:
        cells = next(csv.reader([line.strip("\r\n")[:100_000]], delimiter=separator), [])
        return len(cells) > 1 and any(header_key(cell).strip("\"'") in wanted for cell in cells)

    if request.trained_on is not None and {header_key(line).strip('"')} == wanted:
        return "\t"  # with one column, a comma below is a decimal one
    return "".join(filter(shows_a_name, SEPARATORS.strip(" ")))


def mostly_numbers(cells: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > 0.8 * len(cells)


def mostly_repeats(cells: list[str]) -> bool:
    return len(set(cells)) < 0.6 * len(cells)


def column_cells(rows: TextRows, place: int) -> list[str]:
    return [name_key(row[place]) for row in rows if place < len(row) and row[place].strip()]


def _is_data(row: list[str], below: TextRows, request: ReadRequest) -> bool:
    """Whether a nearly empty row at the top of a table without a header is no title."""
    if request.trained_on is not None or len(row) < 2:
        return len(row) > 1
    cells = {place: name_key(cell) for place, cell in enumerate(row) if cell.strip()}
    return bool(cells) and all(
        _NUMBER.fullmatch(cell) or cell in column_cells(below, place)
        for place, cell in cells.items()
    )


def find_header(head: TextRows, request: ReadRequest) -> TableHeader:
    """The first row with the most wanted names; failing that, the first that is not a title."""
    usual = float(np.median([n_filled(row) for row in head if n_filled(row)]))

    def fit(row: list[str]) -> tuple[int, bool]:
        could_be = request.has_header and (len(row) > 1 or usual < 2)
        n_wanted = len(request.wanted.intersection(map(header_key, row))) if could_be else 0
        spans_the_table = n_wanted > 0 and len(row) >= usual and bool(row[-1].strip())
        return n_wanted, n_filled(row) > usual / 2 or spans_the_table

    fits = list(map(fit, head))
    place = fits.index(max(fits))
    if not request.has_header:
        are_data = (_is_data(head[above], head[place:], request) for above in range(place))
        place = next((above for above, is_data in enumerate(are_data) if is_data), place)
    width = max(map(len, head[place:]))
    n_titles = sum(1 for row in head[:place] if n_filled(row))
    if not request.has_header:
        return TableHeader(place, width, [""] * width, n_titles)
    names, rows = head[place], [row for row in head[place + 1 : -1] if row]
    # R writes row names without a name for them.
    if len(rows) > 1 and all(len(row) == len(names) + 1 and row[-1] for row in rows):
        names = ["", *names]
    return TableHeader(place + 1, width, names, n_titles)


def match_of(head: TextRows, request: ReadRequest) -> TableMatch:
    """Notes may mention a column, but have no numbers or classes below the name."""
    if not any(map(n_filled, head)):
        return TableMatch(-1, False, False)
    header = find_header(head, request)
    keys, rows = list(map(header_key, header.as_written)), head[header.skip :]
    places = [place for place, key in enumerate(keys) if key in request.wanted]
    if len(places) > 1:
        return TableMatch(len(places), any(map(n_filled, rows)), True)
    columns = (column_cells(rows, place) for place in places or range(header.width))
    holds_values = any(mostly_numbers(cells) or mostly_repeats(cells) for cells in columns)
    is_long = sum(n_filled(row) > 1 for row in rows) >= _FEW_ROWS
    return TableMatch(len(places), holds_values, is_long)


def _labels_answers(
    row: list[str], below: TextRows, names: list[str], request: ReadRequest
) -> bool:
    """Whether this is a survey's second header row.

    A question with several options has a column for each, and only the first has a name. The row
    names the options there. Under other questions it has `Response`, and under an id nothing.
    """
    cells = list(map(name_key, row[: len(names)]))
    filled = [place for place, cell in enumerate(cells) if cell]
    unnamed = {place for place in filled if _UNNAMED.fullmatch(names[place])}
    options = {place for place in filled if place + 1 in unnamed or place in unnamed - {0}}
    n_labels, n_values, are_options = 0, 0, bool(options)
    for place in filled:
        cell, values = cells[place], set(column_cells(below, place))
        values |= (request.trained_on or {}).get(header_key(names[place]), set())
        is_value = cell in values or bool(_NUMBER.fullmatch(cell))
        if place in options:  # whose column repeats its name in the rows that chose it
            are_options &= not is_value or values <= {cell}
        elif cell in _SURVEY_LABELS and not is_value:
            n_labels += 1
        elif cell != name_key(names[place]):
            n_values += is_value  # such as a row number that was added later
            are_options = False
    return n_labels > n_values or are_options


def _describes_columns(
    row: list[str], below: TextRows, names: list[str], request: ReadRequest, missing: list[str]
) -> bool:
    """Whether no cell could be a value of its column, as with units or questions."""
    over_figures, over_categories, over_free_text = 0, list[str](), 0
    for place, (cell, name) in enumerate(zip(map(name_key, row), names, strict=False)):
        if cell in ("", name_key(name), *missing):
            continue
        others = [other for other in column_cells(below, place) if other not in missing]
        categories = (request.trained_on or {}).get(header_key(name), set())
        if cell in others or cell in categories | _ANSWERS or _NUMBER.fullmatch(cell):
            return False
        if sum(bool(_DIGIT.search(other)) for other in others) <= 0.8 * len(others):
            if categories or mostly_repeats(others):
                over_categories.append(cell)
            elif others:
                over_free_text += 1
        elif mostly_repeats(others) and not mostly_numbers(others) and not _DIGIT.search(cell):
            over_categories.append(cell)  # such as age bands
        elif not _DIGIT.search(cell) or (mostly_numbers(others) and not cell[0].isdigit()):
            over_figures += 1
        else:
            return False
    if over_figures:
        return len(names) > 1 and over_figures > over_free_text
    return len(over_categories) - len(set(over_categories)) >= 2


def with_subheaders(
    header: TableHeader, head: TextRows, request: ReadRequest, missing: list[str]
) -> TableHeader:
    """The header, extended over the rows below it that are no data."""
    places = [place for place in range(header.skip, len(head)) if n_filled(head[place])]
    rows = [head[place] for place in places]
    for count in range(min(_MOST_SUBHEADERS, len(rows) - 1), 0, -1):
        if all(
            (row is rows[0] and _labels_answers(row, rows[count:], header.as_written, request))
            or _describes_columns(row, rows[count:], header.as_written, request, missing)
            for row in rows[:count]
        ):
            subheaders = tuple(place + 1 for place in places[:count])
            return header._replace(skip=subheaders[-1], subheaders=subheaders)
    return header
