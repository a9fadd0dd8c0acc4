"""Sets the test rows aside, before anything is learned."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from treeport.errors import InputError
from treeport.estimators.folds import Layout
from treeport.evaluate.identifiers import counts_rows, hints_at_id
from treeport.table.columns import Parser, identities
from treeport.table.read import Cells
from treeport.trees.compiled import Array

# Repeats are natural if columns shuffled apart still give this share of them.
_NATURAL = 0.5


class Duplicates(NamedTuple):
    count: int  # rows that repeat an earlier one
    groups: Array | None  # None if there are none, or they are natural


def _record_numbers(columns: list[pa.Array], shuffle: np.random.Generator | None = None) -> Array:
    """A number for each row that only its exact repeats share."""
    n_rows = len(columns[0])
    rows, record = np.arange(n_rows), np.zeros(n_rows, np.int64)
    for column in columns:  # each looks only at the rows that still have a twin
        taken = rows if shuffle is None else shuffle.choice(n_rows, len(rows), replace=False)
        codes = np.asarray(column.take(taken).dictionary_encode(null_encoding="encode").indices)
        record = pd.factorize(record * n_rows + codes)[0]
        twinned = np.bincount(record)[record] > 1
        rows, record = rows[twinned], record[twinned]
        if not len(rows):
            break
    numbers = np.arange(n_rows) + n_rows
    numbers[rows] = record
    return pd.factorize(numbers)[0]


def _names_rows(name: str, cells: Cells, parser: Parser) -> bool:
    column = cells.columns[name]
    if hints_at_id(name):
        return len(column.unique()) == len(column)
    return counts_rows(parser.numbers(column[:1000])[0], cells.rows[:1000])


def find_duplicates(cells: Cells, target: str, id_column: str | None, parser: Parser) -> Duplicates:
    """Rows that are the same in all but their identifier. Dropped columns tell rows apart too."""
    names = [name for name in cells.columns if name not in (target, id_column)]
    columns = [cells.columns[name] for name in names if not _names_rows(name, cells, parser)]
    if not columns:
        return Duplicates(0, None)
    columns.append(cells.columns[target])
    records = _record_numbers(columns)
    count = len(records) - int(records.max()) - 1
    if not count:
        return Duplicates(0, None)
    by_chance = len(records) - _record_numbers(columns, np.random.default_rng(0)).max() - 1
    natural = by_chance >= _NATURAL * count or np.bincount(records).max() > max(
        len(records) / 10, 3
    )
    return Duplicates(count, None if natural else records)


def group_numbers(column: pa.Array) -> Array:
    """A row with no group is a group of its own."""
    groups = identities(column)
    return np.where(groups < 0, len(groups) + np.arange(len(groups)), groups)


def split_rows(
    layout: Layout, settings: dict[str, Any], order_by: pa.Array | None, seed: int
) -> tuple[Array, Array]:
    order = np.arange(layout.n_rows)
    if order_by is not None:
        order = np.argsort(pd.factorize(identities(order_by))[0], kind="stable")
    layout = layout.take(order)
    layout = layout if settings["stratify"] else layout._replace(classes=None)
    train, test = layout.holdout(settings["test_size"], seed)
    if len(train) < 3:
        raise InputError(
            f"Only {len(train)} of the {layout.n_rows} rows would be left to train on. "
            "Bring more rows, or lower `split.test_size`."
        )
    return order[train], order[test]
