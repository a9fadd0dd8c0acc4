"""Reads a config's table, and keeps the rows that can be learned from or tested on."""

import copy

import numpy as np

from treeport.config import Config
from treeport.dataset.rows.roles import find_roles
from treeport.dataset.rows.target import Target, read_target
from treeport.dataset.rows.timestamps import read_timestamps
from treeport.dataset.rows.weights import read_weights, weightless_warning
from treeport.errors import InputError, listed
from treeport.table.columns.parser import Parser
from treeport.table.read import TOTALS, TableFile, about_rows
from treeport.table.rows.totals import ends_in_its_sum
from treeport.trees.compiled import Array


class DataTable:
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

        target = self._target_without_totals()
        self.warnings += filter(None, [target.warning])
        self.target, self.n_without_target = target, int(np.isnan(target.values).sum())
        self.times: Array | None = None
        self.weights = np.ones(len(target.values))
        self._set_aside(np.isnan(target.values), roles.target)
        if roles.weight:
            self._weigh(roles.weight)
        self.relate(roles.group, roles.time)

    def relate(self, group: str | None, time: str | None) -> None:
        """Take these columns as the split's. A row without a time cannot be placed."""
        self.roles = self.roles._replace(group=group, time=time)
        if time:
            self.times = self._read_times(time)
            self._set_aside(np.isnan(self.times), time)

    def is_unnamed(self, name: str) -> bool:
        """Whether the header is blank there, as pandas leaves it over its index."""
        return bool(self.config.header) and not self.as_written.get(name, name).strip()

    def take(self, places: Array) -> "DataTable":
        some = copy.copy(self)
        some._keep(places)
        return some

    def _keep(self, places: Array) -> None:
        self.cells = self.cells.take(places)
        self.target = self.target._replace(values=self.target.values[places])
        self.weights = self.weights[places]
        self.times = None if self.times is None else self.times[places]

    def _weigh(self, name: str) -> None:
        self.weights = read_weights(name, self.cells, self.parser)
        if not self.weights.all():
            self.warnings.append(weightless_warning(name, self.cells.rows[self.weights == 0]))
            self._keep(np.flatnonzero(self.weights))

    def _target_without_totals(self) -> Target:
        def read() -> Target:
            name, task = self.roles.target, self.config.task
            return read_target(name, self.cells, self.parser, task)

        target = read()
        known = np.flatnonzero(~np.isnan(target.values))
        if target.column.has_levels or not ends_in_its_sum(target.values[known]):
            return target
        self.warnings.append(about_rows(TOTALS, [int(self.cells.rows[known[-1]])]))
        self.cells = self.cells.take(np.delete(np.arange(len(target.values)), known[-1]))
        return read()

    def _set_aside(self, lacking: Array, name: str) -> None:
        if lacking.any():
            rows = listed(self.cells.rows[lacking].tolist(), 5)
            words = listed(self.cells.missing_as.get(name, ()))
            hint = f" If {words} is a real value, list it under read.not_missing." * bool(words)
            what = f"Rows with no value for {name} were set aside"
            self.warnings.append(f"{what}: {lacking.sum():,} (row {rows}).{hint}")
            self._keep(np.flatnonzero(~lacking))

    def _read_times(self, name: str) -> Array:
        typed = read_timestamps(name, self.cells, self.parser)
        self.parser.ask(name, typed.question)
        if typed.column.has_levels:
            examples = listed(typed.column.levels, 3)
            raise InputError(f"`split.time` needs dates or numbers, but {name!r} holds {examples}.")
        return typed.values
