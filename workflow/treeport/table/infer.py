"""Decides from the training rows whether a column holds numbers, dates, booleans or categories."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from treeport.errors import listed
from treeport.table.columns import (
    BOOLEAN,
    CATEGORY,
    DATE,
    NUMBER,
    Column,
    ColumnKind,
    Distinct,
    Parser,
    Values,
)
from treeport.table.dates import DAY, looks_like_dates
from treeport.table.files import cell_text
from treeport.table.names import TRUTH_PAIRS, truth_key, value_key

_FEW_VALUES = 10


class Typed(NamedTuple):
    column: Column
    values: Values  # for every row, not just the training rows
    warning: str = ""
    question: str | None = None  # what must be answered before the column can be used
    later_levels: tuple[str, ...] = ()  # those that only test rows have; their codes come last


def _only_a_few_stray(values: Values, strays: pa.Array) -> bool:
    n_read = int(np.count_nonzero(~np.isnan(values)))
    proportion = len(strays) / max(len(strays) + n_read, 1)
    if proportion <= 0.02 or (len(strays) == 1 and n_read >= 4):
        return True
    if proportion > 0.1 and (proportion > 0.9 or len(strays.unique()) > _FEW_VALUES):
        return False
    # In 0, 1, 2, 3+ the odd one is a level like the others. Among many numbers it is a slip.
    return len(np.unique(values[~np.isnan(values)])) > _FEW_VALUES


def _examples(cells: pa.Array) -> str:
    return listed(sorted(map(cell_text, cells.unique()[:50].to_pylist())), 3)


def _categories(name: str, cells: pa.Array, train: NDArray[np.intp]) -> Typed:
    distinct = Distinct(cells)
    column = Column(name, CATEGORY, distinct.levels(train))
    if len(column.levels) <= 6:
        keys = set(map(value_key, column.levels))
        if any(pair <= keys for pair in TRUTH_PAIRS) and len(set(map(truth_key, keys))) == 2:
            column = Column(name, BOOLEAN, distinct.levels(train, truth_key))
    everywhere = distinct.levels(np.arange(len(cells)), column.key)
    later = tuple(level for level in everywhere if column.key(level) not in column.codes)
    values = distinct.values(replace(column, levels=column.levels + later))
    return Typed(
        replace(column, has_missing=bool(np.isnan(values[train]).any())), values, later_levels=later
    )


def infer_column(
    name: str, cells: pa.Array, train: NDArray[np.intp], parser: Parser, forced: str | None = None
) -> Typed:
    if forced == CATEGORY:
        return _categories(name, cells, train)
    is_date = forced is None and looks_like_dates(cells.take(train[:2000]))
    values, question = parser.dates(name, cells) if is_date else parser.numbers(cells)
    noun = "date" if is_date else "number"
    is_stray = np.isnan(values) & np.asarray(cells.is_valid())
    own, own_strays = values[train], cells.take(train[is_stray[train]])
    if forced is None and not _only_a_few_stray(own, own_strays):
        typed = _categories(name, cells, train)
        if np.count_nonzero(~np.isnan(own)) < len(own_strays):
            return typed
        warning = (
            f"{name} mixes {noun}s with text ({_examples(own_strays)}), so it is taken "
            "as categories."
        )
        return typed._replace(
            warning=warning + " Listing it under clean.numeric would change that." * (not is_date)
        )
    missing = np.isnan(own)
    units = own[~missing] / (DAY if is_date else 1)
    whole = bool(np.all(units == np.floor(units)))
    kind: ColumnKind = DATE if is_date else NUMBER
    column = Column(name, kind, (), whole, parser.day_first(name), bool(missing.any()))
    strays = cells.filter(is_stray)
    warning = (
        f"{name} holds {noun}s, but {len(strays):,} of its cells do not ({_examples(strays)})."
    )
    warning = f"{warning} Those count as missing." * bool(len(strays))
    return Typed(column, values, warning, question)
