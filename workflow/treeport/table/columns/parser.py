"""Turns cells into the engine's numbers, by their column's type and format."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec import structs

from treeport.config import ReadOptions
from treeport.errors import InputError, listed
from treeport.table.columns.column import BOOLEAN, DATE, NUMBER, Column, Values
from treeport.table.columns.spellings import DistinctCells, RowIndices
from treeport.table.rows.cells import Cells, cell_text, missing_words
from treeport.table.values.clocks import Clock, offset_text
from treeport.table.values.conventions import Convention, Evidence
from treeport.table.values.dates import Dates, dates_from_numbers, first_year_around, read_dates
from treeport.table.values.durations import read_durations
from treeport.table.values.numbers import evidence_of_marks, finite, read_numbers, shown_mark
from treeport.table.values.units import without_units
from treeport.trees.nodes import UNSEEN
from treeport.wording import joined

_ENOUGH_CELLS = 100  # that show the file's decimal mark
_MARKS = {".": "with a decimal point", ",": "with a decimal comma"}
_ORDERS = {True: "day first", False: "month first"}
_SET_MARK = 'Set `read.decimal` (or --decimal) to the decimal mark of this file, "." or ",".'
_SET_ORDER = "Set `read.day_first` (--day-first or --no-day-first), or write dates as 2024-01-31."


class Parser:
    """Parses the cells of one file, and counts new categories and cells that it cannot read."""

    def __init__(self, source: str, options: ReadOptions, usual_mark: str | None = None) -> None:
        self.source, self.options, self.missing = source, options, missing_words(options)
        self.mark: str | None = options.decimal
        self._usual_mark, self._separator = usual_mark, ""
        self._file_marks = Evidence[str]()
        self._marks = defaultdict[str, Convention[str]](Convention)
        self._orders = defaultdict[str, Convention[bool]](Convention)
        self._far_offsets: dict[str, str] = {}
        self.new_values: Counter[str] = Counter()
        self.strays: Counter[str] = Counter()
        self._counted: set[str] = set()  # in this chunk, which a formula may read again
        self._first_strays: dict[str, str] = {}

    def start_chunk(self, cells: Cells) -> None:
        """Call it before each chunk is read, so that the file's decimal mark is known."""
        self._separator, self._counted = cells.separator, set()
        shown = self._file_marks.shown[self.mark or ""]
        if not self.options.decimal and shown < _ENOUGH_CELLS:
            expected = self._expected_mark, self._doubts_points
            self._file_marks += evidence_of_marks(cells.columns.values(), *expected)
            self.mark = shown_mark(self._file_marks, *expected)
        for marks in self._marks.values():
            marks.next_chunk()
        for orders in self._orders.values():
            orders.next_chunk()

    def finish(self) -> None:
        """Refuses a file whose later chunks show that the earlier ones were misread."""
        for conventions, what, advice in (
            (self._marks, "decimal mark", _SET_MARK),
            (self._orders, "order of day and month", _SET_ORDER),
        ):
            for name, convention in conventions.items():
                if convention.has_changed:
                    self.ask(name, f"later rows show another {what} than earlier ones. {advice}")

    def for_rereading(self, *names: str) -> "Parser":
        """To read columns again, in the same order of day and month, without counting twice."""
        orders = (self._orders[name].way for name in names)
        order = next((order for order in orders if order is not None), None)
        options = self.options if order is None else structs.replace(self.options, day_first=order)
        return Parser(self.source, options, self.mark or self._usual_mark)

    @property
    def _expected_mark(self) -> str | None:
        # Semicolons hint at decimal commas, and commas at points. The training file's mark holds
        # unless this file hints at the other.
        hint = {";": ",", ",": "."}.get(self._separator)
        return self._usual_mark if hint in (None, self._usual_mark) else None

    @property
    def _doubts_points(self) -> bool:
        return self._separator == ";" and self._usual_mark != "."

    def numbers(self, column: pa.Array) -> Values:
        """The cells as plain numbers, for a look at a column that has no type yet."""
        return finite(self._numbers(Column("", NUMBER), column, Convention())[0])

    def _numbers(
        self, column: Column, cells: pa.Array, convention: Convention[str]
    ) -> tuple[Values, str | None]:
        """The values, and what to ask if they turn out to be needed."""
        given, doubts_points = self.options.decimal, self._doubts_points
        learned = None if column.decimal == self._usual_mark else column.decimal
        usual = given or learned or self.mark or self._expected_mark
        question = None

        def known(evidence: Evidence[str]) -> str | None:
            return given or shown_mark(evidence, usual, doubts_points) or usual

        def mark(chunk: Evidence[str]) -> str:
            nonlocal question
            settled = convention.settle(chunk, usual, lambda evidence: known(evidence) or ".")
            is_unclear = chunk.doubtful and (doubts_points or "," in chunk.doubtful)
            if is_unclear and not known(convention.evidence):
                question = f"{chunk.doubtful!r} can be read in two ways. {_SET_MARK}"
            return settled or "."

        expects_points = usual == "." or not (usual or doubts_points)
        return read_numbers(without_units(cells, column.units), mark, expects_points), question

    def _dates(self, column: Column, cells: pa.Array, first_year: int | None) -> Dates:
        usual = column.day_first if self.options.day_first is None else self.options.day_first

        def order(evidence: Evidence[bool]) -> bool | None:
            shown = evidence.way(usual)
            return usual if shown is None else shown

        convention = self._orders[column.name]
        return read_dates(cells, lambda chunk: convention.settle(chunk, usual, order), first_year)

    def ask(self, name: str, question: str | None) -> None:
        if question:
            raise InputError(f"In column {name!r} of {self.source}, {question}")

    def _on_clock(self, column: Column, dates: Dates, cells: pa.Array) -> Values:
        clock = column.clock
        if far := clock.far_offsets(dates.offsets):
            self._far_offsets[column.name] = (
                f"{column.name} has times at {offset_text(far[0])}, and training had "
                f"{joined(list(map(offset_text, clock.offsets)), most=4)}. Hours are read as "
                "written, so give each row in its local time."
            )
        return clock.show(dates.values, dates.offsets, cells.type)

    def read(self, column: Column, cells: pa.Array) -> tuple[Values, str | None]:
        """A column of numbers or dates, with its missing codes and infinities still in it."""
        if column.is_duration:
            return read_durations(cells, column.style), None
        if column.kind != DATE:
            return self._numbers(column, cells, self._marks[column.name])
        dates = self._dates(column, cells, column.first_year)
        values = self._on_clock(column, dates, cells)
        if column.style:
            from_numbers = dates_from_numbers(self.numbers(cells), column.style)
            values = np.where(np.isnan(values), from_numbers, values)
        return values, dates.question

    def learn(
        self, column: Column, cells: pa.Array, train: RowIndices
    ) -> tuple[Column, Values, str | None]:
        """Like `read`, but it also learns the column's format, by which new rows will be read."""
        if column.kind != DATE:
            values, question = self.read(column, cells)
            marks = self._marks[column.name]
            has_marks = marks.evidence.shown or marks.evidence.n_doubtful
            if has_marks and "," in (marks.way, self.mark):
                column = replace(column, decimal="," if marks.way == "," else ".")
            return column, values, question
        dates = self._dates(column, cells, None)
        if np.isnan(dates.values[train]).all():
            return column, dates.values, dates.question
        first_year = first_year_around(dates.values[train])
        column = replace(
            column,
            day_first=self._orders[column.name].way,
            clock=Clock.of(cells, dates.offsets[train]),
            first_year=first_year,
        )
        if dates.has_short_years and not dates.are_in_century(first_year):
            return column, self.read(column, cells)[0], dates.question
        return column, self._on_clock(column, dates, cells), dates.question

    def values(self, column: Column, cells: pa.Array) -> Values:
        if column.has_levels:
            distinct = DistinctCells(cells, column.missing_codes)
            values = distinct.values(column)
            self.new_values[column.name] += int(np.count_nonzero(values == UNSEEN))
            return values
        values, question = self.read(column, cells)
        if column.kind != DATE and column.whole and np.isnan(values).sum() > cells.null_count:
            truths = DistinctCells(cells).values(Column("", BOOLEAN, ("false", "true")))
            values = np.where(np.isnan(values) & (truths != UNSEEN), truths, values)
        self.ask(column.name, question)
        count = int(np.count_nonzero(np.isnan(values))) - cells.null_count
        if count and column.name not in self._counted:
            self._counted.add(column.name)
            self.strays[column.name] += count
            first = np.argmax(np.isnan(values) & np.asarray(cells.is_valid()))
            self._first_strays.setdefault(column.name, cell_text(cells[first].as_py()))
        return column.settled(values)

    def notes_on(self, name: str) -> list[str]:
        """On a column whose cells are not all written as expected."""
        notes = self._marks[name].note(name, _MARKS), self._orders[name].note(name, _ORDERS)
        return list(filter(None, [*notes, self._far_offsets.get(name)]))

    def warnings(self) -> list[str]:
        source, mark, usual, notes = self.source, self.mark, self._usual_mark, []
        if mark and usual and mark != usual and not self.options.decimal:
            notes = [f"{source} is read {_MARKS[mark]}, as its numbers show, unlike in training."]
        for name in {**self._marks, **self._orders}:
            notes += (f"{source}: {note}" for note in self.notes_on(name))
        for counts, what, examples in (
            (self.new_values, "categories that training never saw", {}),
            (self.strays, "cells that are no number or date, taken as missing", self._first_strays),
        ):
            columns = ", ".join(
                f"{count:,} in {name}" + (f" ({listed([examples[name]])})" if examples else "")
                for name, count in counts.items()
                if count
            )
            notes += [f"{source} has {what}: {columns}."] * bool(columns)
        return notes
