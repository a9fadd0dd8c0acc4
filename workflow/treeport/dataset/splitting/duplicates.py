"""Finds rows that repeat another, and tells copies from look-alikes in a coarse table."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.splitter import groups_of
from treeport.table.rows.cells import cell_codes, is_text
from treeport.table.text.column_names import counts_rows, hints_at_id, named_as_id, names_a_period
from treeport.table.values.dates import looks_like_dates
from treeport.trees.compiled import Array

_MOST_COLUMNS_SHUFFLED = 30
_MANY_REPEATS = 20


class Duplicates(NamedTuple):
    n_rows: int  # that repeat an earlier one
    groups: Array | None  # None if there are none, or chance explains them

    def originals(self, n_rows: int) -> Array:
        """The rows that are no copy of an earlier one."""
        if self.groups is None:
            return np.arange(n_rows)
        return np.sort(np.unique(self.groups, return_index=True)[1])


def record_numbers(columns: list[pa.Array], orders: list[Array]) -> Array:
    """A number for each row that only its repeats share. Each column is read in its own order."""
    n_rows = len(orders[0])
    rows, record = np.arange(n_rows), np.zeros(n_rows, np.int64)
    for column, order in zip(columns, orders, strict=True):
        record = pd.factorize(record * (n_rows + 1) + cell_codes(column.take(order[rows])))[0]
        # The next column looks only at the rows that still have a twin.
        twinned = np.bincount(record)[record] > 1
        rows, record = rows[twinned], record[twinned]
        if not len(rows):
            break
    numbers = np.arange(n_rows) + n_rows
    numbers[rows] = record
    return pd.factorize(numbers)[0]


def _n_repeats(records: Array) -> int:
    return len(records) - int(records.max()) - 1


def _are_coincidences(columns: list[pa.Array], records: Array) -> bool:
    """Whether chance alone makes a good part as many repeats."""
    shuffle, count = np.random.default_rng(0).permutation, _n_repeats(records)
    apart = [shuffle(len(records)) for _ in range(min(len(columns), _MOST_COLUMNS_SHUFFLED))]
    orders = [apart[index % len(apart)] for index in range(len(columns))]
    if _n_repeats(record_numbers(columns, orders)) >= count / 2:
        return True
    # Related columns coincide more often than that. So also take the distinct rows, and see how
    # many become twins when just one column is shuffled.
    distinct = np.unique(records, return_index=True)[1]
    for index in range(len(apart)):
        orders = [distinct] * len(columns)
        orders[index] = shuffle(distinct)
        if _n_repeats(record_numbers(columns, orders)) >= min(count / 3, len(distinct) / 10):
            return True
    return False


def _are_oversampled(columns: list[pa.Array], records: Array) -> Array:
    """For each record: whether it has far more rows than its values would lead one to expect.

    The usual row of a sparse table has common values, or comes with more than one outcome.
    """
    counts, distinct = np.bincount(records), np.unique(records, return_index=True)[1]
    expected = np.full(len(distinct), float(len(records)))
    for column in columns:
        codes = cell_codes(column.take(distinct)) + 1
        expected *= np.bincount(codes)[codes] / len(codes)
    alike = record_numbers(columns[:-1], [distinct] * (len(columns) - 1))
    usual = np.maximum(2 * expected, np.median(counts))
    return (counts >= _MANY_REPEATS * usual) & (np.bincount(alike)[alike] == 1)


def copied_rows(columns: list[pa.Array], records: Array) -> Array:
    """A record with very many rows is judged alone, since it would sway the test of the rest."""
    counts, copied = np.bincount(records), np.zeros(len(records), bool)
    if counts.max() >= _MANY_REPEATS:
        copied = _are_oversampled(columns, records)[records]
    rest = np.flatnonzero(~copied & (counts[records] <= max(len(records) / 10, 3)))
    renumbered = pd.factorize(records[rest])[0]
    if len(rest) and _n_repeats(renumbered):
        copied[rest] = not _are_coincidences([column.take(rest) for column in columns], renumbered)
    return copied


def _is_row_id(name: str, table: DataTable) -> bool:
    """Whether the column looks like a counter or a code, which a copy of a row gets anew."""
    if names_a_period(name) and not named_as_id(name):
        return False
    cells = table.cells
    head = cells.columns[name][:2000]
    numbers = table.parser.numbers(head)
    if len(head.unique()) < len(head):
        # Months and trials start again as the index of joined tables does. Only the name can tell.
        is_index = table.is_unnamed(name) or named_as_id(name) or name.casefold() == "index"
        return is_index and counts_rows(numbers, cells.rows[:2000])
    if hints_at_id(name):
        return True
    if not np.isnan(numbers).any():
        return bool(np.all(numbers % 1 == 0) and np.ptp(numbers) < 20 * len(cells.rows))
    has_words = not is_text(head) or pc.any(pc.match_substring(head, " ")).as_py()
    return bool(np.isnan(numbers).all()) and not has_words and not looks_like_dates(head)


def content_columns(table: DataTable) -> list[str]:
    """The columns that a copy shares with its row: all but identifiers and the target."""
    left_out = table.roles.target, table.roles.id
    names = (name for name in table.cells.columns if name not in left_out)
    return [name for name in names if not _is_row_id(name, table)]


def find_duplicates(table: DataTable) -> Duplicates:
    """Rows that are the same in all but their identifier. Dropped columns tell rows apart too."""
    cells, target = table.cells, table.roles.target
    columns = [cells.columns[name] for name in content_columns(table)]
    if not columns:
        return Duplicates(0, None)
    columns.append(cells.columns[target])
    records = record_numbers(columns, [np.arange(len(cells.rows))] * len(columns))
    count = _n_repeats(records)
    if not count or not (copied := copied_rows(columns, records)).any():
        return Duplicates(count, None)
    return Duplicates(count, groups_of(np.where(copied, records, -1)))
