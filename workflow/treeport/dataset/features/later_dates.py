"""Suits the columns to dates later than any in training. No test row's outcome is looked at."""

from collections.abc import Mapping

import numpy as np

from treeport.cleaning.date_parts import DatePart
from treeport.config import monotone_constraints
from treeport.dataset.features.expansion import is_event_date
from treeport.dataset.features.features import Features
from treeport.dataset.features.raw_dates import RawDates
from treeport.dataset.features.refit_columns import RefitColumns
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.splitter import Splitter
from treeport.table.columns.association import Outcomes
from treeport.trees.compiled import Array


class LaterDates:
    """Takes the raw date from the features where it does harm, and plans the refit's columns."""

    def __init__(
        self, table: DataTable, features: Features, train: Array, splitter: Splitter, threads: int
    ) -> None:
        self._table, self._train, self._threads = table, train, threads
        self._outcomes = Outcomes(table.target.values, table.target.column.has_levels)
        self._known = {*features.typed, *table.cells.columns}
        self._used = {name: features.typed[name] for name in features.used}
        self._raw: RawDates | None = None
        self._dates, self._droppable = list[str](), list[str]()
        by_position = any(isinstance(way, list) for way in monotone_constraints(table.config))
        if by_position or not (table.config.clean.expand and self._used):
            return
        roles, constrained = table.roles, features.constrained()
        free = [name for name in self._used if name not in {*constrained, *features.leaks}]
        self._dates = [name for name in free if is_event_date(self._used[name].column)]
        if splitter.times is None:
            return
        raw = RawDates(self._used, train, splitter, self._outcomes, table.weights)
        # Within its first cycle a part counts time too, but it will start again.
        spared = {*roles.keep, *features.derived}
        names = [name for name in raw.names if name in free and name not in spared]
        if reason := raw.reason_to_drop(names, self._parts({}), threads):
            features.leave_out(names, reason)
        else:
            self._raw, self._droppable = raw, names

    def _parts(self, later: Mapping[str, Array]) -> list[DatePart]:
        """The parts for a model that learns from the training rows and these further dates."""
        parts: list[DatePart] = []
        for name in self._dates:
            column, values = self._used[name].column, self._used[name].values
            seen = np.append(values[self._train], later.get(name, []))
            parts += DatePart.learn(column, values, self._train, self._outcomes, seen)
        return [part for part in parts if part.name not in self._table.roles.drop]

    def for_refit(self, names: list[str], tested: Array) -> RefitColumns:
        """`tested` has the test rows' values in these columns, of which only the dates are read."""
        before, parts = self._parts({}), self._parts(dict(zip(names, tested.T, strict=True)))
        new = tuple(part for part in parts if part not in before and part.name not in self._known)
        if new and self._raw and self._raw.reason_to_drop(self._droppable, parts, self._threads):
            return RefitColumns(new, tuple(self._droppable))
        return RefitColumns(new)
