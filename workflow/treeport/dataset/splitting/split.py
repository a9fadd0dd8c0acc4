"""Sets the test rows aside, before anything is learned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.splitter import Splitter, groups_of
from treeport.dataset.splitting.duplicates import Duplicates, find_duplicates
from treeport.dataset.splitting.relation import Relation, find_relation
from treeport.errors import InputError
from treeport.table.columns.spellings import value_codes
from treeport.trees.compiled import Array


class TrainTestSplit(NamedTuple):
    train: Array
    test: Array  # empty if the config names a table to test on
    splitter: Splitter  # of all the rows, in the file's order
    duplicates: Duplicates
    relation: Relation

    def warnings(self, wanted: float) -> Iterator[str]:
        n_rows = self.splitter.n_rows
        if self.duplicates.groups is not None:
            yield (
                f"{self.duplicates.n_rows:,} rows repeat another row. "
                "Each stays with its twin, in the split and in the folds."
            )
        if unused := n_rows - len(self.train) - len(self.test):
            yield f"{unused:,} earlier rows of groups that are tested on were set aside."
        proportion = len(self.test) / n_rows
        if len(self.test) and n_rows >= 40 and not wanted / 2 < proportion < (1 + 2 * wanted) / 3:
            yield (
                f"{proportion:.0%} of the rows are test rows in place of {wanted:.0%}, since whole "
                "groups or moments stay together."
            )


def joined_groups(first: Array, second: Array) -> Array:
    """Groups that keep whole those of both."""
    links = sparse.coo_array((np.ones(len(first)), (first, first.max() + 1 + second)))
    links.resize(links.shape[1], links.shape[1])
    return connected_components(links, directed=False)[1][first]


def _splitter(table: DataTable, duplicates: Duplicates) -> Splitter:
    roles, target = table.roles, table.target
    groups = None if roles.time else duplicates.groups  # a copy has its twin's time
    if roles.group:  # but it may have been given another identifier
        subjects = groups_of(value_codes(table.cells.columns[roles.group]))
        groups = subjects if groups is None else joined_groups(subjects, groups)
    classes = target.values.astype(np.intp) if target.column.has_levels else None
    return Splitter(len(target.values), classes, groups, table.times)


def _all_for_training(splitter: Splitter, seed: int) -> Array:
    """In the order that a split leaves them in, on which the search's folds rely."""
    if splitter.times is not None:
        return np.argsort(splitter.times, kind="stable")
    return np.random.RandomState(seed).permutation(splitter.n_rows)


def split_rows(table: DataTable, threads: int) -> TrainTestSplit:
    duplicates = find_duplicates(table)
    relation = find_relation(table, duplicates.originals(len(table.cells.rows)), threads)
    if relation.found:
        table.relate(relation.group, relation.time)
        duplicates = find_duplicates(table) if relation.time else duplicates  # rows may have gone
    roles, settings, splitter = table.roles, table.config.split, _splitter(table, duplicates)
    order = np.arange(splitter.n_rows)
    if roles.order_by:
        first_seen = pd.factorize(value_codes(table.cells.columns[roles.order_by]))[0]
        order = np.argsort(first_seen, kind="stable")
    ordered = (splitter if settings.stratify else splitter._replace(classes=None)).take(order)
    if table.config.test is not None:
        train, test = _all_for_training(splitter, table.config.seed), order[:0]
    else:
        sides = ordered.holdout(settings.test_size, table.config.seed)
        train, test = (order[side] for side in sides)
    if len(train) < 3:
        raise InputError(
            f"Only {len(train)} of the {splitter.n_rows} rows would be left to train on. "
            "Bring more rows, or lower `split.test_size`."
        )
    if np.ptp(table.target.values[train]) == 0:
        raise InputError(
            f"All training rows have the same {roles.target}, so nothing can be learned. "
            "Bring more rows, or change `split`."
        )
    return TrainTestSplit(train, test, splitter, duplicates, relation)
