"""The words for a scorecard's conditions. Of a term's lines, any value meets exactly one."""

import math
import re
from typing import NamedTuple

import numpy as np

from treeport.cleaning.cleaning import Cleaning
from treeport.explain.conditions import CategorySet, Condition, ValueRange
from treeport.table.columns.column import DATE, Column, Values
from treeport.trees.compiled import Array
from treeport.wording import joined

_MOST_WITH_NEW = 6  # categories; the line that takes new ones needs no long list
_LARGEST_WHOLE = 1e15
_EVERY_DIGIT = 17
# A category that could be taken for several, or for the words around it.
_NEEDS_QUOTES = re.compile(r'[,;"]|\s(or|and)\s|\(or\s|^(missing|new|any other.*|not\s.*)$')


class LineCondition(NamedTuple):
    """What a line asks of one column."""

    column: int  # in the model's `cleaning.columns`
    name: str
    values: Condition  # as the tree has them, after any filling
    label: str  # for a place that names the column already: "≤ 30 (or missing)", "red or blue"
    takes_missing: bool  # with a fill by group: unless the label names the row's group
    takes_new: bool  # a category that training never saw
    plain_label: str  # without what it says in brackets

    @property
    def text(self) -> str:
        return self.sentence(self.label)

    def sentence(self, label: str) -> str:
        is_comparison = isinstance(self.values, ValueRange) and label[0] in "≤≥>"
        return f"{self.name} {'' if is_comparison else 'is '}{label}"

    @property
    def is_by_exclusion(self) -> bool:
        return isinstance(self.values, CategorySet) and self.plain_label.startswith("not ")


def value_text(column: Column, value: float) -> str:
    """With every digit, and a category in quotes if it could be misread."""
    text = column.text(value, _EVERY_DIGIT)
    if column.has_levels and value < len(column.levels) and _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def _range_label(values: ValueRange) -> str:
    column, low, high = values.column, values.low, values.high
    ends = [abs(end) for end in (low, high) if math.isfinite(end)]
    if not ends:
        return "not missing"
    if column.whole and max(ends) < _LARGEST_WHOLE:
        step = column.step
        first, last = (np.floor(low / step) + 1) * step, np.floor(high / step) * step
        if last == 0 == column.extremes[0] or (first == 1 and column.extremes == (0, 1)):
            first = last = min(last, 1)  # a count or a flag has no values beyond these
        if math.isinf(first):
            return f"≤ {value_text(column, last)}"
        if math.isinf(last):
            return f"≥ {value_text(column, first)}"
        return " to ".join(value_text(column, end) for end in dict.fromkeys((first, last)))
    if column.kind == DATE:
        low, high = np.floor(low), np.floor(high)
    sides = ((">", low), ("≤", high))
    return " and ".join(
        f"{sign} {value_text(column, end)}" for sign, end in sides if math.isfinite(end)
    )


def is_between_lines(column: Column, values: Values) -> Array:
    """Which values the words for whole numbers leave out: fractions, and those beyond a flag's."""
    if not column.whole:
        return np.zeros(len(values), bool)
    is_beyond = (values < 0) & (column.extremes[0] == 0)
    is_beyond |= (values > 1) & (column.extremes == (0, 1))
    return is_beyond | (values % column.step > 0)


def _holds(values: Condition, known: Array) -> Array:
    if isinstance(values, ValueRange):
        return (values.low < known) & (known <= values.high)
    return values.levels[known.astype(np.intp)]


def _missing_words(cleaning: Cleaning, index: int, values: Condition) -> tuple[bool, str]:
    """Whether a missing value comes this way, as itself or as its fill, and the words for it."""
    fill = next((edit for edit in cleaning.edits if edit.column == index), None)
    if fill is None:
        return values.missing, "missing" * values.missing
    *of_groups, usually = _holds(values, np.array([*fill.values, fill.overall])).tolist()
    exceptions = [
        group for group, holds in zip(fill.groups, of_groups, strict=True) if holds != usually
    ]
    if fill.by is None or not exceptions:
        return usually, "missing" * usually
    by = cleaning.columns[fill.by]
    groups = joined([value_text(by, group) for group in exceptions], "or")
    return usually, f"missing {'unless' if usually else 'where'} {by.name} is {groups}"


def line_condition(cleaning: Cleaning, index: int, values: Condition) -> LineCondition:
    column = cleaning.columns[index]
    takes_missing, missing = _missing_words(cleaning, index, values)
    if isinstance(values, CategorySet):
        codes, takes_new = np.flatnonzero(values.levels).tolist(), values.new
        if takes_new and any(dummies.column == index for dummies in cleaning.dummies):
            excluded = [
                value_text(column, code) for code in np.flatnonzero(~values.levels).tolist()
            ]
            words = [f"not {joined(excluded, 'or')}", missing]
        elif takes_new and not 0 < len(codes) <= _MOST_WITH_NEW:
            words = ["any other value", missing]
        else:
            names = [value_text(column, code) for code in codes]
            words = [joined(names, "or") if names else "", "new" * takes_new, missing]
    else:
        takes_new = False
        words = [_range_label(values) * values.has_values, missing]
    first, *others = [word for word in words if word] or ["missing"]
    label = f"{first} (or {' or '.join(others)})" if others else first
    return LineCondition(index, column.name, values, label, takes_missing, takes_new, first)
