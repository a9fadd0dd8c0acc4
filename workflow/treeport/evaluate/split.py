"""Sets the test rows aside, before anything is learned."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from treeport.errors import InputError
from treeport.estimators.folds import Layout
from treeport.evaluate.duplicates import Duplicates, find_duplicates
from treeport.evaluate.rows import UsableRows
from treeport.table.columns import identities
from treeport.trees.compiled import Array


class Split(NamedTuple):
    train: Array
    test: Array
    layout: Layout  # of all the rows, in the file's order
    duplicates: Duplicates

    def warnings(self, wanted: float) -> Iterator[str]:
        n_rows = self.layout.n_rows
        if self.duplicates.groups is not None:
            yield (
                f"{self.duplicates.n_rows:,} rows repeat another row. "
                "Each stays with its twin, in the split and in the folds."
            )
        if unused := n_rows - len(self.train) - len(self.test):
            yield f"{unused:,} earlier rows of groups that are tested on were set aside."
        share = len(self.test) / n_rows
        if n_rows >= 40 and not wanted / 2 < share < (1 + 2 * wanted) / 3:
            yield (
                f"{share:.0%} of the rows are test rows in place of {wanted:.0%}, since whole "
                "groups or moments stay together."
            )


def _layout(rows: UsableRows, duplicates: Duplicates) -> Layout:
    roles, target = rows.roles, rows.target
    # A repeat has its twin's group and time, so either of those keeps the two together.
    groups = None if roles.time else duplicates.groups
    if roles.group:  # a row with no group is a group of its own
        given = identities(rows.cells.columns[roles.group])
        groups = np.where(given < 0, len(given) + np.arange(len(given)), given)
    classes = target.values.astype(np.intp) if target.column.has_levels else None
    return Layout(len(target.values), classes, groups, rows.times)


def split_rows(rows: UsableRows) -> Split:
    roles, settings = rows.roles, rows.config["split"]
    duplicates = find_duplicates(rows.cells, roles.target, roles.id, rows.parser)
    layout = _layout(rows, duplicates)
    order = np.arange(layout.n_rows)
    if roles.order_by:
        first_seen = pd.factorize(identities(rows.cells.columns[roles.order_by]))[0]
        order = np.argsort(first_seen, kind="stable")
    ordered = (layout if settings["stratify"] else layout._replace(classes=None)).take(order)
    train, test = (
        order[side] for side in ordered.holdout(settings["test_size"], rows.config["seed"])
    )
    if len(train) < 3:
        raise InputError(
            f"Only {len(train)} of the {layout.n_rows} rows would be left to train on. "
            "Bring more rows, or lower `split.test_size`."
        )
    if np.ptp(rows.target.values[train]) == 0:
        raise InputError(
            f"All training rows have the same {roles.target}, so nothing can be learned. "
            "Bring more rows, or change `split`."
        )
    return Split(train, test, layout, duplicates)
