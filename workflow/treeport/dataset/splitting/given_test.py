"""The labelled table that `test` names, read as a finished model reads new rows.

Everything about the training table is decided before this file is opened.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from treeport.cleaning.cleaning import needed_for
from treeport.cleaning.derivation import SourceTable
from treeport.dataset.features.features import Features
from treeport.dataset.rows.data_table import DataTable
from treeport.dataset.rows.set_aside import lacking_warning
from treeport.dataset.rows.weights import read_weights, weightless_warning
from treeport.dataset.rows.wild_targets import refuse_wild_values
from treeport.dataset.splitter import Splitter, groups_of
from treeport.dataset.splitting.duplicates import content_columns
from treeport.dataset.splitting.labelled_rows import LabelledRows
from treeport.dataset.splitting.overlap import find_overlap, twins_by_key
from treeport.dataset.splitting.relation import GivenTestCounts
from treeport.dataset.splitting.split import groups_to_keep
from treeport.errors import InputError, listed
from treeport.table.columns.column import Column
from treeport.table.columns.infer import TypedColumn
from treeport.table.columns.parser import Parser
from treeport.table.columns.spellings import DistinctCells, levels_of, value_codes
from treeport.table.read import TableFile
from treeport.table.text.names import find_column, find_label, header_key, name_key
from treeport.table.values.numbers import LARGEST
from treeport.trees.compiled import Array
from treeport.trees.nodes import UNSEEN
from treeport.wording import percent, plural


def _with_later_levels(column: Column, cells: pa.Array) -> TypedColumn:
    """Categories that training lacks get the codes after its own, as they do in a split."""
    distinct = DistinctCells(cells, column.missing_codes)
    new = np.flatnonzero(distinct.values(column) == UNSEEN)
    later = levels_of(distinct.spellings(new, column.key))
    values = distinct.values(replace(column, levels=column.levels + later))
    return TypedColumn(column, values, later_levels=later)


class GivenTest:
    """The rows of that table that count in the scores. They must have the `needed` columns."""

    def __init__(self, table: DataTable, features: Features, needed: Sequence[str]) -> None:
        self._train, self._features, self._path = table, features, table.config.tables["test"]
        self._derived = needed_for(list(features.derived.values()), needed)
        self.warnings: list[str] = []
        self.doubts: list[str] = []  # warnings that the scores may be too good
        self._read(needed)
        n_rows = len(self.cells.rows)
        self.weights, self._repeats = np.ones(n_rows), np.full(n_rows, -1)
        self.target = self._read_target()
        self.n_without_target = self._drop_unlabelled()
        if table.roles.weight:
            self._weigh(table.roles.weight)
        n_copies, n_look_alikes = self._drop_copies()
        n_related = self._drop_known_groups()
        self.labelled: LabelledRows | None = None
        n_new, new_proportion = self._set_new_classes_aside()
        self.counts = GivenTestCounts(
            n_rows, n_copies, n_related, n_new, new_proportion, n_look_alikes
        )
        self.typed = self._parse(needed)
        self.doubts += self._time_warnings()

    def _read(self, needed: Sequence[str]) -> None:
        config, roles = self._train.config, self._train.roles
        options = config.read.for_another_table()
        reads = [name for derivation in self._derived for name in derivation.reads]
        asked = [roles.weight, roles.group if config.split.group is not None else None]
        names = dict.fromkeys([roles.target, *needed, *reads, *filter(None, asked)])
        required = [name for name in names if name not in self._features.derived]
        trained_on = {
            header_key(name): set(map(name_key, typed.column.levels))
            for name, typed in self._features.typed.items()
            if name in required
        }
        table = TableFile(self._path, options, required, config.header, trained_on)
        cells, columns = table.read(), {}
        for name in self._train.cells.columns:
            try:
                spelt = find_column(name, list(cells.columns), "`test` needs the", self._path)
                columns[name] = cells.columns[spelt]
            except InputError:
                if name in required:
                    raise
        self.cells = cells._replace(columns=columns)
        self.notes = [f"In the test table: {note}" for note in table.notes]
        self.warnings += [f"In the test table: {warning}" for warning in table.warnings]
        self._parser = Parser(self._path, options, self._train.parser.mark)
        self._parser.start_chunk(self.cells)

    def _drop(self, unwanted: Array, refusal: str) -> int:
        """Returns their number. `refusal` says what is wrong if no row is left."""
        if unwanted.all():
            raise InputError(f"No row of {self._path} is left to test on: {refusal}")
        kept = np.flatnonzero(~unwanted)
        self.cells, self.target = self.cells.take(kept), self.target[kept]
        self.weights, self._repeats = self.weights[kept], self._repeats[kept]
        return int(unwanted.sum())

    def _read_target(self) -> Array:
        """A class that training lacks is numbered after those that it has."""
        column = self._train.target.column
        cells = self.cells.columns[column.name]
        if not column.has_levels:
            values = self._parser.values(column, cells)
            if np.any(np.abs(values) == LARGEST):
                raise InputError(f"{column.name!r} holds infinity in {self._path}. Replace it.")
            trained = self._train.target.values
            refuse_wild_values(column.name, values, self.cells.rows, self._parser, trained)
            return values
        typed = _with_later_levels(column, cells)
        self._labels = (*column.levels, *typed.later_levels)
        for code, label in enumerate(typed.later_levels, len(column.levels)):
            with suppress(InputError):  # one table may say yes where the other says 1
                typed.values[typed.values == code] = find_label(label, column.levels, "test")
        return typed.values

    def _drop_unlabelled(self) -> int:
        name, lacking = self._train.roles.target, np.isnan(self.target)
        if lacking.any():
            self.warnings.append(f"In the test table: {lacking_warning(name, self.cells, lacking)}")
        return self._drop(lacking, f"none has a {name}. Name such a table under `predict`.")

    def _weigh(self, name: str) -> None:
        self.weights = read_weights(name, self.cells, self._parser)
        if not self.weights.all():
            warning = weightless_warning(name, self.cells.rows[self.weights == 0])
            self.warnings.append(f"In the test table: {warning}")
            self._drop(self.weights == 0, f"none has a {name} above 0.")

    def _as_in_training(self, name: str) -> Array:
        column, cells = self._features.typed[name].column, self.cells.columns[name]
        if column.has_levels:
            return _with_later_levels(column, cells).values
        return column.settled(self._parser.read(column, cells)[0])

    def _same_in_training(self, name: str | None) -> Array | None:
        if name is None or name not in self.cells.columns:
            return None
        return twins_by_key(self._train.cells.columns[name], self.cells.columns[name])

    def _drop_copies(self) -> tuple[int, int]:
        """Returns their number, and that of the rows which equal a training row by coincidence."""
        train, typed = self._train, self._features.typed
        names = [name for name in content_columns(train) if name in self.cells.columns]
        if not names:
            return 0, 0
        columns = [np.append(typed[name].values, self._as_in_training(name)) for name in names]
        columns.append(np.append(train.target.values, self.target))
        same_id = self._same_in_training(train.roles.id)
        overlap = find_overlap(columns, len(train.target.values), same_id)
        self._repeats = overlap.repeats
        n_copies = self._drop(
            overlap.is_copy,
            "the training table has them all. Name other rows, or remove `test` to use a split.",
        )
        if n_copies:
            self.warnings.append(
                f"Test rows that are copies of training rows count in no score: {n_copies:,}."
            )
        return n_copies, int(overlap.has_twin.sum()) - n_copies

    def _drop_known_groups(self) -> int:
        group = self._train.roles.group
        if (twins := self._same_in_training(group)) is None:
            if group:
                self.doubts.append(
                    f"The test table has no {group}, so it may share groups with the training rows."
                )
            return 0
        advice = (
            f"If the model is meant for the same {group} values that it learns from, set "
            "`split: {independent: true}`."
        )
        count = self._drop(twins >= 0, f"the training table has each one's {group} too. {advice}")
        if count:
            self.warnings.append(
                f"Test rows whose {group} is in the training table count in no score: {count:,}. "
                f"{advice}"
            )
        return count

    def _set_new_classes_aside(self) -> tuple[int, float]:
        """Returns the number of their rows, and their proportion by weight."""
        known = self._train.target.column.levels
        if not known or not (is_new := self.target >= len(known)).any():
            return 0, 0.0
        labels = listed((self._labels[int(code)] for code in np.unique(self.target[is_new])), 5)
        if is_new.mean() > 0.5:
            raise InputError(
                f"Most rows of {self._path} have a class that the training table lacks ({labels}). "
                f"Spell the classes as it does: {listed(known, 5)}."
            )
        proportion = float(np.average(is_new, weights=self.weights))
        self.doubts.append(
            f"No model can predict {labels}, which only the test table has. Such rows "
            f"({is_new.sum():,}) count as wrong in the accuracy, which therefore cannot pass "
            f"{percent(1 - proportion)}. They are left out of the other scores."
        )
        self.labelled = LabelledRows(~is_new, self._splitter(), self.weights / self.weights.max())
        return self._drop(is_new, "none has a class of the training table."), proportion

    def _parse(self, names: Sequence[str]) -> dict[str, TypedColumn]:
        source, typed = SourceTable(self.cells.columns, self._parser), {}
        for derivation in self._derived:
            source.cells[derivation.name] = derivation.apply(source)
        for name in names:
            column = self._features.typed[name].column
            typed[name] = TypedColumn(column, source.values(column))
            if column.has_levels:
                typed[name] = _with_later_levels(column, source.cells[name])
        self._parser.source = "The test table"  # results hold no path
        self.warnings += self._parser.warnings()
        return typed

    @property
    def times(self) -> Array:
        """NaN for a row that has none, and for all if the table lacks the column."""
        if timeline := self._train.timeline:
            return timeline.read(self.cells, self._parser)
        return np.full(len(self.target), np.nan)

    def _time_warnings(self) -> Iterator[str]:
        time, trained = self._train.roles.time, self._train.times
        if time and trained is not None and (count := int(np.sum(self.times < trained.max()))):
            yield (
                f"{plural(count, 'test row is', 'test rows are')} earlier by {time.title} than the "
                "latest training row, so the scores may be higher than later rows will give."
            )

    def codes_beside(self, name: str, trained: Array) -> Array:
        """A column's codes: those of the `trained` rows where cells match, and else new ones."""
        if (twins := self._same_in_training(name)) is None:
            return np.full(len(self.target), -1)
        own = value_codes(self.cells.columns[name])
        new = np.where(own < 0, -1, trained.max() + 1 + own)
        return np.where(twins < 0, new, trained[twins])

    def _splitter(self) -> Splitter:
        """Rows that have no time follow the training rows, in the table's order."""
        n_rows, times = len(self.target), self._train.times
        if times is not None:
            own = self.times
            times = np.where(np.isnan(own), times.max() + 1 + np.arange(n_rows), own)
        groups = groups_to_keep(self._train.roles, self.cells, groups_of(self._repeats))
        has_groups = groups is not None and groups.max() + 1 < n_rows
        return Splitter(n_rows, None, groups if has_groups else None, times)

    def joined_splitter(self, train: Splitter) -> Splitter:
        """For the training rows and then these. Each part keeps its own groups and times."""
        test = self._splitter()
        both = Splitter(train.n_rows + test.n_rows)
        if train.classes is not None:
            both = both._replace(classes=np.append(train.classes, self.target.astype(np.intp)))
        if train.times is not None and test.times is not None:
            both = both._replace(times=np.append(train.times, test.times))
        if not any(are_grouped := [train.groups is not None, test.groups is not None]):
            return both
        first = np.arange(train.n_rows) if train.groups is None else train.groups
        second = np.arange(test.n_rows) if test.groups is None else test.groups
        return both._replace(
            groups=np.append(first, first.max() + 1 + second),
            is_grouped=np.repeat(are_grouped, [train.n_rows, test.n_rows]),
        )
