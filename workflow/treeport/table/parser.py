"""Turns cells into the engine's numbers, under the meaning that their column has."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from treeport.errors import InputError
from treeport.table.cells import Cells, missing_words
from treeport.table.columns import BOOLEAN, DATE, Column, Values
from treeport.table.dates import dates_from_numbers, read_dates
from treeport.table.durations import read_durations
from treeport.table.numbers import decimal_mark, finite, read_numbers
from treeport.table.spellings import Distinct
from treeport.table.units import without_units
from treeport.trees.nodes import UNSEEN


class Parser:
    """Reads the cells of one file, and keeps count of those that it could not place."""

    def __init__(self, source: str, options: dict[str, Any], usual_mark: str | None = None) -> None:
        self.source, self.options, self.missing = source, options, missing_words(options)
        self.mark: str | None = options.get("decimal")
        self._usual_mark, self._separator = usual_mark, ""
        self._day_first: dict[str, bool | None] = {}
        self.new_values: Counter[str] = Counter()
        self.strays: Counter[str] = Counter()

    def look_at(self, cells: Cells) -> None:
        self.mark = self.mark or decimal_mark(cells.columns.values())
        self._separator = cells.separator

    def numbers(self, column: pa.Array) -> Values:
        """The cells as plain numbers, for a look at a column that has no type yet."""
        return finite(self._numbers(column)[0])

    def _numbers(self, column: pa.Array) -> tuple[Values, str | None]:
        """The values, and what to ask if they turn out to be needed."""
        # Semicolons hint at decimal commas, and commas at points. The training file's mark holds
        # unless this file hints at the other.
        hint, usual = {";": ",", ",": "."}.get(self._separator), self._usual_mark
        mark = self.mark or (usual if hint in (None, usual) else None)
        doubt_points = hint == "," and usual != "."
        values, unclear = read_numbers(column, mark, "decimal" in self.options, doubt_points)
        advice = 'Set `read.decimal` (or --decimal) to the decimal mark of this file, "." or ",".'
        return values, unclear and f"{unclear!r} can be read in two ways. {advice}"

    def _dates(
        self, name: str, column: pa.Array, usual: bool | None = None
    ) -> tuple[Values, str | None]:
        assumed = self._day_first.get(name, self.options.get("day_first", usual))
        values, shown, question = read_dates(column, assumed)
        if shown is not None and self._day_first.get(name) not in (None, shown):
            return (
                values,
                "later rows show another order of day and month. Write dates as 2024-01-31.",
            )
        self._day_first[name] = assumed if shown is None else shown
        return values, question

    def day_first(self, name: str) -> bool | None:
        return self._day_first.get(name)

    def ask(self, name: str, question: str | None) -> None:
        if question:
            raise InputError(f"In column {name!r} of {self.source}, {question}")

    def read(self, column: Column, cells: pa.Array) -> tuple[Values, str | None]:
        """A column of numbers or dates, with its missing codes and infinities still in it."""
        if column.is_duration:
            return read_durations(cells, column.style), None
        if column.kind != DATE:
            return self._numbers(without_units(cells, column.units))
        values, question = self._dates(column.name, cells, column.day_first)
        if column.style:
            from_numbers = dates_from_numbers(self.numbers(cells), column.style)
            values = np.where(np.isnan(values), from_numbers, values)
        return values, question

    def values(self, column: Column, cells: pa.Array) -> Values:
        if column.has_levels:
            distinct = Distinct(cells)
            distinct.leave_out(set(column.missing_codes))
            values = distinct.values(column)
            self.new_values[column.name] += int(np.count_nonzero(values == UNSEEN))
            return values
        values, question = self.read(column, cells)
        if column.kind != DATE and column.whole and np.isnan(values).sum() > cells.null_count:
            truths = Distinct(cells).values(Column("", BOOLEAN, ("false", "true")))
            values = np.where(np.isnan(values) & (truths != UNSEEN), truths, values)
        self.ask(column.name, question)
        self.strays[column.name] += int(np.count_nonzero(np.isnan(values))) - cells.null_count
        return column.settled(values)

    def warnings(self) -> list[str]:
        notes = []
        for counts, what in (
            (self.new_values, "categories that training never saw"),
            (self.strays, "cells that are no number or date, taken as missing"),
        ):
            found = ", ".join(f"{count:,} in {name}" for name, count in counts.items() if count)
            notes += [f"{self.source} has {what}: {found}."] * bool(found)
        return notes
