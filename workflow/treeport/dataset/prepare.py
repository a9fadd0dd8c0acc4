"""From a config to a dataset: reads the table, splits it, then types and checks its columns."""

import numpy as np
import pyarrow as pa

from treeport.config import Config
from treeport.dataset.dataset import Dataset
from treeport.dataset.features.features import Features
from treeport.dataset.features.later_dates import LaterDates
from treeport.dataset.profile import make_profile
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.rows.weights import scaled_to_mean_one
from treeport.dataset.splitter import groups_of
from treeport.dataset.splitting.given_test import GivenTest
from treeport.dataset.splitting.panels import combined
from treeport.dataset.splitting.split import split_rows
from treeport.dataset.subgroups import find_subgroups
from treeport.progress import portion
from treeport.table.columns.infer import TypedColumn
from treeport.table.columns.spellings import value_codes
from treeport.trees.compiled import Array


class Preparation:
    """The table, its split and its features, from which the `Dataset` is assembled."""

    def __init__(self, config: Config, threads: int = 1) -> None:
        with portion(0.0, 0.55):
            self.table = DataTable(config)
        with portion(0.55, 0.7):
            self.split = split_rows(self.table, threads)
        with portion(0.7, 0.9):
            self.features = Features(self.table, self.split.train, threads)
            self._later_dates = LaterDates(
                self.table, self.features, self.split.train, self.split.splitter, threads
            )
        self._names = [column.name for column in self.features.cleaning.columns]
        self._given = None
        for name in self.table.roles.subgroups:
            self.table.parser.ask(name, self.features.typed[name].question)
        if config.test is not None:
            needed = list(dict.fromkeys([*self._names, *self.table.roles.subgroups]))
            with portion(0.9, 1.0):
                self._given = GivenTest(self.table, self.features, needed)

    def cells(self, name: str, side: str) -> pa.Array:
        """A column of the file, for the `train` or the `test` rows. Blank if those lack it."""
        if side == "test" and self._given:
            blank = pa.nulls(len(self._given.target), pa.string())
            return self._given.cells.columns.get(name, blank)
        return self.table.cells.columns[name].take(getattr(self.split, side))

    def _of_test_rows(self, name: str) -> TypedColumn:
        if self._given:
            return self._given.typed[name]
        typed = self.features.typed[name]
        return typed._replace(values=typed.values[self.split.test])

    def _subjects(self, order: Array) -> Array | None:
        """`order` lists the table's own rows as the dataset has them."""
        columns = []
        for name in self.split.relation.subject_columns:
            codes = value_codes(self.table.cells.columns[name])
            tested = self._given.codes_beside(name, codes) if self._given else codes[:0]
            columns.append(np.append(codes[order], tested))
        return groups_of(combined(columns)) if columns else None

    def dataset(self) -> Dataset:
        table, split, given = self.table, self.split, self._given
        order, n_train = np.concatenate([split.train, split.test]), len(split.train)
        target, weights = table.target.values[order], table.weights[order]
        splitter = split.splitter.take(order)
        if given:
            target, weights = np.append(target, given.target), np.append(weights, given.weights)
            splitter = given.joined_splitter(splitter)
        values, later_levels = np.empty((len(target), len(self._names))), []
        for index, name in enumerate(self._names):
            tested = self._of_test_rows(name)
            values[:n_train, index] = self.features.typed[name].values[split.train]
            values[n_train:, index] = tested.values
            later_levels.append(list(tested.later_levels))
        subgroups = map(self._of_test_rows, table.roles.subgroups)
        return Dataset(
            cleaning=self.features.cleaning,
            values=values,
            target=target,
            weights=scaled_to_mean_one(weights, n_train),
            n_train=n_train,
            splitter=splitter._replace(subjects=self._subjects(order)),
            later_levels=later_levels,
            profile=make_profile(table, split, self.features, given),
            subgroups=[find_subgroups(by.column, by.later_levels, by.values) for by in subgroups],
            word_sources=self.features.word_sources(),
            refit=self._later_dates.for_refit(self._names, values[n_train:]),
            labelled=given.labelled if given else None,
        )
