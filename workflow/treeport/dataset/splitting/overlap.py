"""Finds the rows of a given test table that the training table has too."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import stats

from treeport.dataset.splitting.duplicates import copied_rows, record_numbers
from treeport.table.columns.spellings import DistinctCells
from treeport.trees.compiled import Array

_BY_CHANCE = 1e-3


class Overlap(NamedTuple):
    """Which test rows repeat another row. Each array has an entry for every test row."""

    has_twin: Array  # whether a training row is the same
    is_copy: Array  # and that is no coincidence
    repeats: Array  # a number that copies within the test table share; -1 for other rows


def twins_by_key(train: pa.Array, test: pa.Array) -> Array:
    """For each test row, the first training row that has its identifier, or -1."""

    def keys(cells: pa.Array) -> pa.Array:
        distinct = DistinctCells(cells)
        known = [key.lstrip("0") for key in distinct.keys]  # a spreadsheet drops leading zeros
        return pa.array([None, *known], pa.large_string()).take(distinct.of_row + 1)

    return np.asarray(pc.index_in(keys(test), keys(train), skip_nulls=True).fill_null(-1))


def _are_too_many(has_twin: Array, train_records: Array) -> bool:
    """A new row finds a twin among the training rows about as often as one of their own does."""
    n_twinned = np.count_nonzero(np.bincount(train_records)[train_records] > 1)
    expected, observed = (n_twinned + 1) / (len(train_records) + 2), has_twin.mean()
    if observed < 2 * expected and 1 - observed > (1 - expected) / 2:
        return False
    return bool(stats.binom.sf(has_twin.sum() - 1, len(has_twin), expected) < _BY_CHANCE)


def find_overlap(columns: list[Array], n_train: int, same_id: Array | None) -> Overlap:
    """`columns` hold the values of both tables, the training rows first and the target last.

    `same_id` is each test row's training row by its id, if the tables have one.
    """
    cells = [pa.array(values, from_pandas=True) for values in columns]
    records = record_numbers(cells, [np.arange(len(columns[0]))] * len(cells))
    train, test = records[:n_train], records[n_train:]
    has_twin, copied = np.isin(test, train), copied_rows(cells, records)[n_train:]
    is_copy = has_twin & (copied | _are_too_many(has_twin, train))
    if same_id is not None:
        is_same = (same_id >= 0) & (train[same_id] == test)
        # If most rows differ from their namesakes, each table just numbers its own rows.
        if is_same.sum() > np.count_nonzero(same_id >= 0) / 2:
            is_copy |= is_same
    return Overlap(has_twin, is_copy, np.where(copied, test, -1))
