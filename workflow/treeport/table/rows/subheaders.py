"""Finds the rows below the header that describe the columns, such as units or survey options."""

import re

from treeport.table.rows.cells import missing_words
from treeport.table.rows.header import (
    NUMBER_LIKE,
    ReadRequest,
    TableHeader,
    TextRows,
    column_cells,
    mostly_numbers,
    mostly_repeats,
    n_filled,
)
from treeport.table.text.names import name_key

_MOST_SUBHEADERS = 2
_SURVEY_LABELS = {"response", "open-ended response"}
_UNNAMED = re.compile(r"\s*|Unnamed: \d+")  # the second as pandas saves the first
_ANSWERS = {"unknown", "missing", "none", "yes", "no", "true", "false"}  # never units
_DIGIT = re.compile(r"\d")


def _labels_answers(
    row: list[str], below: TextRows, names: list[str], request: ReadRequest
) -> bool:
    """Whether this is a survey's second header row.

    A question with several options has a column for each, and only the first has a name. The row
    names the options there. Under other questions it has `Response`, and under an id nothing.
    """
    cells = list(map(name_key, row[: len(names)]))
    filled = [index for index, cell in enumerate(cells) if cell]
    unnamed = {index for index in filled if _UNNAMED.fullmatch(names[index])}
    options = {index for index in filled if index + 1 in unnamed or index in unnamed - {0}}
    n_labels, n_values, are_options = 0, 0, bool(options)
    for index in filled:
        cell, values = cells[index], set(column_cells(below, index))
        values |= request.categories(names[index])
        is_value = cell in values or bool(NUMBER_LIKE.fullmatch(cell))
        if index in options:  # whose column repeats its name in the rows that chose it
            are_options &= not is_value or values <= {cell}
        elif cell in _SURVEY_LABELS and not is_value:
            n_labels += 1
        elif cell != name_key(names[index]):
            n_values += is_value  # such as a row number that was added later
            are_options = False
    return n_labels > n_values or are_options


def _describes_columns(
    row: list[str], below: TextRows, names: list[str], request: ReadRequest
) -> bool:
    """Whether no cell could be a value of its column, as with units or questions."""
    missing = missing_words(request.options)
    over_figures, over_categories, over_free_text = 0, list[str](), 0
    for index, (cell, name) in enumerate(zip(map(name_key, row), names, strict=False)):
        if cell in ("", name_key(name), *missing):
            continue
        others = [other for other in column_cells(below, index) if other not in missing]
        categories = request.categories(name)
        if cell in others or cell in categories | _ANSWERS or NUMBER_LIKE.fullmatch(cell):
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


def with_subheaders(header: TableHeader, head: TextRows, request: ReadRequest) -> TableHeader:
    """The header, extended over the rows below it that are no data."""
    indices = [index for index in range(header.skip, len(head)) if n_filled(head[index])]
    rows = [head[index] for index in indices]
    for count in range(min(_MOST_SUBHEADERS, len(rows) - 1), 0, -1):
        if all(
            (row is rows[0] and _labels_answers(row, rows[count:], header.as_written, request))
            or _describes_columns(row, rows[count:], header.as_written, request)
            for row in rows[:count]
        ):
            subheaders = tuple(index + 1 for index in indices[:count])
            return header._replace(skip=subheaders[-1], subheaders=subheaders)
    return header
