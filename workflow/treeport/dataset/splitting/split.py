"""Sets the test rows aside, before anything is learned."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.rows.roles import Roles
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.dataset.splitter import Splitter, groups_of
from treeport.dataset.splitting.duplicates import Duplicates, find_duplicates
from treeport.dataset.splitting.panels import PanelSearch
from treeport.dataset.splitting.relation import Relation
from treeport.dataset.splitting.relation_search import find_relation
from treeport.errors import InputError
from treeport.table.columns.spellings import value_codes
from treeport.table.rows.cells import Cells
from treeport.trees.compiled import Array


class TrainTestSplit(NamedTuple):
    """The training and test rows, and what was found out in choosing them."""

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


def groups_to_keep(roles: Roles, cells: Cells, copies: Array | None) -> Array | None:
    """Groups that keep together both the copies of a row and the rows of a subject."""
    copies = None if roles.time else copies  # a copy has its twin's time, but maybe another id
    if roles.group not in cells.columns:
        return copies
    subjects = groups_of(value_codes(cells.columns[roles.group]))
    if copies is None:
        return subjects
    links = sparse.coo_array((np.ones(len(subjects)), (subjects, subjects.max() + 1 + copies)))
    links.resize(links.shape[1], links.shape[1])
    return connected_components(links, directed=False)[1][subjects]


def split_rows(table: DataTable, threads: int) -> TrainTestSplit:
    duplicates = find_duplicates(table)
    relation = find_relation(table, duplicates.originals(len(table.cells.rows)), threads)
    if relation.found:
        table.split_by(
            relation.group, TimeColumns(relation.time_columns) if relation.time else None
        )
        duplicates = find_duplicates(table) if relation.time else duplicates  # rows may have gone
    if table.timeline and table.times is not None:
        search = PanelSearch(table, duplicates.originals(len(table.times)))
        relation = replace(
            relation,
            times_are_dates=table.timeline.format.are_dates,
            subject_columns=search.subject_over(table.times),
        )
    roles, settings = table.roles, table.config.split
    groups = groups_to_keep(roles, table.cells, duplicates.groups)
    splitter = Splitter(len(table.cells.rows), table.classes, groups, table.times)
    order = np.arange(splitter.n_rows)
    if roles.order_by:
        first_seen = pd.factorize(value_codes(table.cells.columns[roles.order_by]))[0]
        order = np.argsort(first_seen, kind="stable")
    if table.config.test is None:
        ordered = (splitter if settings.stratify else splitter._replace(classes=None)).take(order)
        sides = ordered.holdout(settings.test_size, table.config.seed)
        train, test = (order[side] for side in sides)
    elif table.times is None:  # in the order that a split gives, on which the search's folds rely
        train, test = np.random.RandomState(table.config.seed).permutation(len(order)), order[:0]
    else:
        train, test = np.argsort(table.times, kind="stable"), order[:0]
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
