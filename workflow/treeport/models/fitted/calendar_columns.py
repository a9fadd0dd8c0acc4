"""Finds the columns that track time, which the drift check skips since they always change."""

import re

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.cleaning.date_parts import PART_NAMES
from treeport.table.columns.column import DATE, Column
from treeport.table.text.names import header_key
from treeport.trees.compiled import Array

_CALENDAR_NAME = re.compile(r"year|quarter|season|month|week|weekday|day|dayof(week|month|year)")
_YEAR_IN_NAME = re.compile(r"year|yr")
_CALENDAR_WORDS = {
    name.lower()[:length] for names in PART_NAMES.values() for name in names for length in (3, None)
}
_IN_STEP = 0.98  # a correlation with time that counters have, and measurements hardly


def _is_part_of_a_date(column: Column, known: Array) -> bool:
    name = header_key(column.name)
    if _CALENDAR_NAME.fullmatch(name):
        return True
    if column.has_levels:
        return all(level.lower() in _CALENDAR_WORDS for level in column.levels)
    return bool(_YEAR_IN_NAME.search(name) and np.all((known > 1800) & (known < 2200)))


def _counts_time(in_order: Array) -> bool:
    known = in_order[~np.isnan(in_order)]
    if len(known) < 3 or known[0] >= known[-1]:
        return False
    if np.all(known[1:] >= known[:-1]):
        return True
    with np.errstate(all="ignore"):
        return bool(np.corrcoef(known, np.arange(len(known)))[0, 1] > _IN_STEP)


def calendar_columns(
    cleaning: Cleaning, values: Array, time_columns: list[str], orders: list[Array]
) -> set[int]:
    """The indexes of dates, their parts, counters, and columns derived from any of them.

    Each of the `orders` lists the rows from the earliest to the latest.
    """
    typed_inputs = [column for derivation in cleaning.derived for column in derivation.typed_inputs]
    names = set(time_columns)
    names |= {column.name for column in (*cleaning.columns, *typed_inputs) if column.kind == DATE}
    for column, numbers in zip(cleaning.columns, values.T, strict=True):
        is_counter = not column.has_levels and any(_counts_time(numbers[order]) for order in orders)
        if is_counter or _is_part_of_a_date(column, numbers[~np.isnan(numbers)]):
            names.add(column.name)
    for derivation in cleaning.derived:
        if names.intersection(derivation.reads):
            names.add(derivation.name)
    return {index for index, column in enumerate(cleaning.columns) if column.name in names}
