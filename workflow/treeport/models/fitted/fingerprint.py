"""One number for a set of rows, by which a model recognises the table that it learned from.

It is a sum of hashes. So the order of the rows does not matter, and no row can be read from it.
"""

from collections.abc import Sequence

import numpy as np
from pandas.util import hash_array

from treeport.dataset.dataset import Dataset
from treeport.table.columns.column import Column
from treeport.trees.compiled import Array


def _with_column(hashes: Array, values: Array) -> Array:
    canonical = np.where(np.isnan(values), np.nan, values + 0.0)  # one NaN, and one zero
    return hash_array(hashes ^ canonical.view(np.uint64))


def row_hashes(columns: Sequence[Column], values: Array) -> Array:
    """Categories that training never saw all count as the same one."""
    hashes = np.ones(len(values), np.uint64)
    for column, own in zip(columns, values.T, strict=True):
        known = np.minimum(own, len(column.levels)) if column.has_levels else own
        hashes = _with_column(hashes, known)
    return hashes


def fingerprint(hashes: Array, target: Array) -> str:
    return f"{_with_column(hashes, target).sum():016x}"


def fingerprint_of(dataset: Dataset, n_rows: int) -> str:
    """Of a dataset's first rows."""
    hashes = row_hashes(dataset.cleaning.columns, dataset.values[:n_rows])
    return fingerprint(hashes, dataset.target[:n_rows])
