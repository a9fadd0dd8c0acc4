"""Learns from a table how its time columns are written, so that any table's can be read alike."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise, takewhile

import numpy as np

from treeport.cleaning.derivation import SourceTable
from treeport.cleaning.formulas.formula import Formula, check_formulas
from treeport.cleaning.formulas.inputs import Input
from treeport.dataset.rows.calendar_parts import WHOLE_PERIODS, Part, find_part, read_part
from treeport.dataset.rows.time_columns import TimeColumns
from treeport.dataset.rows.time_formats import (
    SECONDS_IN,
    CalendarDates,
    Digit,
    Numbers,
    TimeField,
    TimeFormat,
    Timestamps,
)
from treeport.dataset.rows.timestamps import time_of_day_beside
from treeport.errors import InputError, listed
from treeport.table.columns.column import DATE, NUMBER, Column
from treeport.table.columns.infer import TypedColumn, TypeInference
from treeport.table.columns.parser import Parser
from treeport.table.rows.cells import Cells
from treeport.table.values.dates import USUAL_FIRST_YEAR, first_year_shown
from treeport.trees.compiled import Array

# The first two or more parts of each make a date.
_CHAINS: tuple[tuple[Part, ...], ...] = (
    ("year", "month", "day", "hour", "minute"),
    ("year", "day of year", "hour", "minute"),
    ("year", "week"),
    ("year", "quarter"),
)


def parts_of_a_date(parts: Collection[Part | None]) -> tuple[Part, ...]:
    """Those of the parts that give the finest date, from the year down. Empty if none do."""
    chains = (tuple(takewhile(parts.__contains__, chain)) for chain in _CHAINS)
    dates = [chain for chain in chains if len(chain) > 1]
    return min(dates, key=lambda chain: SECONDS_IN.get(chain[-1], np.inf), default=())


@dataclass(frozen=True)
class Timeline:
    """Gives each row its time: seconds since 1970 for dates, and otherwise a plain number."""

    columns: TimeColumns
    formulas: tuple[Formula, ...]
    format: TimeFormat

    def read(self, cells: Cells, parser: Parser) -> Array:
        """NaN for a row that has no time, and for all if the table lacks a column."""
        if not set(self.columns.reads) <= set(cells.columns):
            return np.full(len(cells.rows), np.nan)
        source = SourceTable(cells.columns, parser)
        for formula in self.formulas:
            source.cells[formula.name] = formula.apply(source)
        return self.format.read(source)


class _Learner:
    def __init__(self, columns: TimeColumns, cells: Cells, parser: Parser) -> None:
        self._cells, self._parser = cells, parser
        self._inference = TypeInference(parser, np.arange(len(cells.rows)))
        self.source = SourceTable(cells.columns, parser)
        self.formulas: list[Formula] = []
        for name, (text, reads) in columns.formulas.items():
            typed = map(self._typed, reads)
            inputs = tuple(Input.learn(read.column, read.values, self.source) for read in typed)
            self.formulas.append(Formula(name, text, inputs))
            check_formulas(self.formulas)
            self.source.cells[name] = self.formulas[-1].apply(self.source)

    def _typed(self, name: str) -> TypedColumn:
        typed = self._inference.column(name, self.source.cells[name])
        self._parser.ask(name, typed.question)
        self.source.parsed[typed.column] = typed.values
        return typed

    def _year(self, name: str, is_padded: bool) -> TimeField:
        """Years that count 0, 1, 2 have no `first_year`, unlike 00, 01, 02."""
        field = TimeField(Column(name, NUMBER, whole=True), "year")
        years = field.read(self.source)
        short = years[years < 100].astype(np.int64)
        if not len(short):
            return field._replace(first_year=USUAL_FIRST_YEAR)
        is_count = not is_padded and short.min() < 2 and np.nanmax(years) < 50
        if is_count or (first_year := first_year_shown(short)) is None:
            return field
        known = field._replace(first_year=first_year).read(self.source)
        middle = int(np.nanmin(known) + np.nanmax(known)) // 2  # later years must stay later
        return field._replace(first_year=middle - 49)

    def _part(self, typed: TypedColumn, is_alone: bool) -> Part | None:
        cells = self.source.cells[typed.column.name]
        found = find_part(typed.column.name, cells, self._parser)
        if not found or typed.column.kind == DATE:
            return None
        if typed.column.has_levels or not is_alone:
            return found.part
        # On its own, a `day` may count on past 31, and a `year` past 99.
        is_lost = np.isnan(read_part(found.part, cells, self._parser)) & ~np.isnan(typed.values)
        return found.part if found.part in ("year", *WHOLE_PERIODS) and not is_lost.any() else None

    def _field(self, name: str, is_alone: bool) -> TimeField:
        typed = self._typed(name)
        if (part := self._part(typed, is_alone)) == "year":
            return self._year(name, typed.column.style == "digits")
        if part:
            return TimeField(Column(name, NUMBER, whole=True), part)
        if typed.column.has_levels:
            raise InputError(
                f"`split.time` needs dates or numbers, but {name!r} holds "
                f"{listed(typed.column.levels, 3)} in {self._parser.source}."
            )
        return TimeField(typed.column.in_utc)

    def _timestamps(self, date: TimeField, others: list[TimeField]) -> Timestamps:
        name = date.column.name
        if others or not date.column.whole or name not in self._cells.columns:
            return Timestamps(date, tuple(others))
        clock = time_of_day_beside(name, self._cells, self._inference)
        return Timestamps(date, (TimeField(clock.column),) if clock else ())

    def _numbers(self, fields: list[TimeField]) -> Numbers:
        digits = []
        for before, field in pairwise(fields):
            if not before.column.whole:
                raise InputError(
                    f"Of several columns under `split.time`, only the last can have fractions, but "
                    f"{before.column.name!r} has some. Name it alone, or name a formula."
                )
            values = field.read(self.source)
            known = values[~np.isnan(values)] if not np.isnan(values).all() else np.zeros(1)
            digits.append(Digit(field, known.min(), np.ceil(np.ptp(known)) + 1))
        return Numbers(fields[0], tuple(digits))

    def format(self, names: tuple[str, ...]) -> TimeFormat:
        fields = [self._field(name, len(names) == 1) for name in names]
        dates = [field for field in fields if field.column.kind == DATE]
        within_day = [
            field
            for field in fields
            if field.column.is_duration or field.part in ("hour", "minute")
        ]
        if len(dates) == 1 and len(within_day) == len(fields) - 1:
            return self._timestamps(dates[0], within_day)
        parts = {field.part: field for field in fields if field.part}
        if len(fields) == 1 and fields[0].part in WHOLE_PERIODS:
            return CalendarDates(parts)
        chain = parts_of_a_date(parts) if len(parts) == len(fields) else ()
        if (
            chain
            and parts["year"].first_year
            and set(parts) <= {*chain, "quarter", "month", "week"}
        ):
            return CalendarDates({part: parts[part] for part in chain})
        return self._numbers(fields)


def learn_timeline(columns: TimeColumns, cells: Cells, parser: Parser) -> tuple[Timeline, Array]:
    """The timeline, and the times of these rows."""
    learner = _Learner(columns, cells, parser)
    time_format = learner.format(columns.names)
    timeline = Timeline(columns, tuple(learner.formulas), time_format)
    return timeline, time_format.read(learner.source)
