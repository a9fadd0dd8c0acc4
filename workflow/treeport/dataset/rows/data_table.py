"""Reads a config's table, and keeps the rows that can be learned from or tested on."""

import copy

import numpy as np

from treeport.config import Config
from treeport.dataset.rows.roles import find_roles
from treeport.dataset.rows.set_aside import lacking_warning
from treeport.dataset.rows.target import read_target
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.dataset.rows.timeline import Timeline, learn_timeline
from treeport.dataset.rows.weights import read_weights, weightless_warning
from treeport.errors import InputError
from treeport.table.columns.infer import TypedColumn
from treeport.table.columns.parser import Parser
from treeport.table.read import TOTALS, TableFile, about_rows
from treeport.table.rows.totals import ends_in_its_sum
from treeport.trees.compiled import Array
from treeport.wording import joined


class DataTable:
    """The table that `data` names, without the rows that lack a target, a weight or a time."""

    def __init__(self, config: Config) -> None:
        self.config = config
        table = TableFile(config.data, config.read, [config.target], config.header)
        find_roles(config, table.names)  # a misspelt column should not wait for a large file
        self.cells = table.read()
        self.notes, self.warnings = table.notes, table.warnings
        self.as_written = dict(zip(table.names, table.header.as_written, strict=True))
        self.roles = roles = find_roles(config, list(self.cells.columns))
        self.parser = Parser(config.data, config.read)
        self.parser.start_chunk(self.cells)

        self.target, self.task_reason = self._read_target()
        self.warnings += filter(None, [self.target.warning])
        lacking = np.isnan(self.target.values)
        self.n_without_target, self.weights = int(lacking.sum()), np.ones(len(lacking))
        self.timeline: Timeline | None = None
        self.times: Array | None = None
        self._set_aside(lacking, roles.target)
        if roles.weight:
            self._weigh(roles.weight)
        self.split_by(roles.group, roles.time)

    @property
    def classes(self) -> Array | None:
        return self.target.values.astype(np.intp) if self.target.column.has_levels else None

    def split_by(self, group: str | None, time: TimeColumns | None) -> None:
        """Use these as `split.group` and `split.time`. Rows without a time are set aside."""
        self.roles = self.roles._replace(group=group, time=time)
        if time:
            self.timeline, self.times = learn_timeline(time, self.cells, self.parser)
            if (lacking := np.isnan(self.times)).all():
                raise InputError(f"`split.time` names {time.title}, but no row has such a time.")
            self._set_aside(lacking, joined(time.names, "or"))

    def is_unnamed(self, name: str) -> bool:
        """Whether the header is blank there, as pandas leaves it over its index."""
        return bool(self.config.header) and not self.as_written.get(name, name).strip()

    def take(self, indices: Array) -> "DataTable":
        subset = copy.copy(self)
        subset._keep(indices)
        return subset

    def _keep(self, indices: Array) -> None:
        self.cells = self.cells.take(indices)
        self.target = self.target._replace(values=self.target.values[indices])
        self.weights = self.weights[indices]
        self.times = None if self.times is None else self.times[indices]

    def _weigh(self, name: str) -> None:
        self.weights = read_weights(name, self.cells, self.parser)
        if not self.weights.all():
            self.warnings.append(weightless_warning(name, self.cells.rows[self.weights == 0]))
            self._keep(np.flatnonzero(self.weights))

    def _read_target(self) -> tuple[TypedColumn, str]:
        """A last number that is the sum of the others is a total, and its row is dropped."""
        name, task = self.roles.target, self.config.task
        target, reason = read_target(name, self.cells, self.parser, task)
        known = np.flatnonzero(~np.isnan(target.values))
        if target.column.has_levels or not ends_in_its_sum(target.values[known]):
            return target, reason
        self.warnings.append(about_rows(TOTALS, [int(self.cells.rows[known[-1]])]))
        self.cells = self.cells.take(np.delete(np.arange(len(target.values)), known[-1]))
        return read_target(name, self.cells, self.parser, task)

    def _set_aside(self, lacking: Array, name: str) -> None:
        if lacking.any():
            self.warnings.append(lacking_warning(name, self.cells, lacking))
            self._keep(np.flatnonzero(~lacking))
